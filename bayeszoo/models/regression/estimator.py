"""The penalized estimate: at one penalty, along a path, and by cross-validation."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import ConvergenceWarning, InputError, emit_warning
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_positive
from bayeszoo.inference.regression.cross_validation import CrossValidator
from bayeszoo.inference.regression.design import Design, compute_penalty_term
from bayeszoo.inference.regression.solver import Solver
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.measurements import validate_new_points
from bayeszoo.models.regression.validation import validate_penalty

DEFAULT_TOLERANCE = 1e-9
_MIN_TOLERANCE = 1e-13  # the rounding error of a gradient
_PATH_LENGTH = 100


class Solution(pd.Series):
    """A Series of coefficients in the data's units, which `ElasticNet.solve` returns.

    Attributes
    ----------
    intercept : float
        The intercept, or 0 if the model has none.
    penalty : float
        The penalty of this solution.
    gamma : float
        |beta|_1 + |beta|^2 of the standardized coefficients.
    standardized : pandas.Series
        The coefficients on the scale where the penalty applies.
    violation : float
        The maximum violation of the optimality conditions, in the units of `tolerance`.
    """

    _metadata = ["_name", "intercept", "penalty", "gamma", "standardized", "violation"]  # noqa: RUF012
    intercept: float
    penalty: float
    gamma: float
    standardized: FloatSeries
    violation: float

    def predict(self, x: Any) -> FloatSeries:
        """Predict the response.

        Parameters
        ----------
        x : array_like or DataFrame
            Rows of covariates. Named columns are matched by name.

        Returns
        -------
        pandas.Series
            A prediction for each row.
        """
        frame = validate_new_points(x, self.index)
        return pd.Series(self.intercept + frame.to_numpy() @ self.to_numpy(), frame.index)


class RegularizationPath(pd.DataFrame):
    """A DataFrame of coefficients in the data's units, indexed by penalty.

    Attributes
    ----------
    intercept : pandas.Series
        The intercept for each penalty.
    gamma : pandas.Series
        |beta|_1 + |beta|^2 of the standardized coefficients, for each penalty.
    standardized : pandas.DataFrame
        The coefficients on the scale where the penalty applies.
    violation : float
        The maximum violation of the optimality conditions, in the units of `tolerance`.
    """

    _metadata = ["intercept", "gamma", "standardized", "violation"]  # noqa: RUF012
    intercept: FloatSeries
    gamma: FloatSeries
    standardized: pd.DataFrame
    violation: float


class Estimator:
    """Labeled estimates for a design. `penalty` is cross-validated unless it is fixed."""

    def __init__(self, design: Design, features: pd.Index, penalty: float | None) -> None:
        self.design, self.features = design, features
        self.is_cross_validated = penalty is None
        if penalty is not None:
            self.penalty = penalty

    @cached_property
    def penalty(self) -> float:
        errors = self.validation_errors["error"]
        return float(errors.index[int(errors.argmin())])

    @cached_property
    def validation_errors(self) -> pd.DataFrame:
        return self.cross_validate(None, folds=10)

    @cached_property
    def solution(self) -> Solution:
        return self.solve(self.penalty, DEFAULT_TOLERANCE)

    def solve(self, penalty: float, tolerance: float) -> Solution:
        path = self.compute_path(penalty, tolerance)
        solution = Solution(path.to_numpy()[0], self.features, name="beta")
        solution.intercept, solution.gamma = path.intercept.item(), path.gamma.item()
        solution.penalty, solution.violation = penalty, path.violation
        solution.standardized = path.standardized.iloc[0].rename("beta")
        return solution

    def compute_path(self, penalties: Any, tolerance: float) -> RegularizationPath:
        design, values = self.design, self._resolve_penalties(penalties)
        tolerance = max(validate_positive("tolerance", tolerance), _MIN_TOLERANCE)
        count = design.feature_count
        check_memory_limit(2 * len(values) * count, "The path", "Use fewer penalties.")
        if not values.all() and (rank := design.compute_rank()) < count:
            raise InputError(
                f"With penalty=0 the estimate is not unique: x has {count:,} columns and rank "
                f"{rank:,}. Use a positive penalty."
            )
        solver = Solver(design)
        beta = solver.solve_path(values, tolerance)
        if solver.violation > tolerance:
            emit_warning(
                f"The optimality conditions are violated by {solver.violation:.2g}, above "
                f"{tolerance=:g}. The columns of x are nearly collinear: use a larger penalty.",
                ConvergenceWarning,
            )
        index, coefficients = pd.Index(values, name="penalty"), beta / design.scale
        path = RegularizationPath(coefficients, index, self.features, copy=False)
        path.intercept = pd.Series(design.compute_intercepts(coefficients), index, name="intercept")
        path.gamma = pd.Series(compute_penalty_term(beta), index, name="gamma")
        path.standardized = pd.DataFrame(beta, index, self.features, copy=False)
        path.violation = solver.violation
        return path

    def cross_validate(self, penalties: Any, folds: int) -> pd.DataFrame:
        values, (n, p) = self._resolve_penalties(penalties), self.design.x.shape
        if n < 4:
            raise InputError(f"Cross-validation needs at least 4 rows, got {n}. Pass penalty.")
        folds = min(validate_integer("folds", folds, 2), n)
        check_memory_limit(folds * p * min(n, p), "The folds", "Reduce folds, or pass penalty.")
        validator = CrossValidator(self.design, folds)
        evaluate = validator.search_penalties if penalties is None else validator.evaluate_penalties
        table = evaluate(values)
        index = pd.Index(table[:, 0], name="penalty")
        return pd.DataFrame(table[:, 1:], index, ["error", "standard_error"])

    def find_penalty(self, gamma: float) -> float:
        """Return the Lagrange multiplier of the bound `gamma`, which is 0 if it is inactive."""
        solver = Solver(self.design)
        max_penalty, min_penalty = self.design.build_penalty_grid(2)

        def compute_excess(log_penalty: float) -> float:
            beta = solver.solve_path(np.array([math.exp(log_penalty)]), 1e-12)
            return compute_penalty_term(beta).item() - gamma

        upper = math.log(2 * max_penalty)
        while compute_excess(upper - 1) < 0:
            if (upper := upper - 1) < math.log(1e-8 * min_penalty):
                return 0.0
        # The margins keep the signs at the ends from depending on the solver's warm start.
        root = scipy.optimize.brentq(compute_excess, upper - 1.01, upper + 0.01, xtol=1e-12)
        return math.exp(root)

    def _resolve_penalties(self, penalties: Any) -> Floats:
        if penalties is None:
            return self.design.build_penalty_grid(_PATH_LENGTH)
        values = validate_numbers("penalties", penalties, validate_penalty).ravel()
        if not len(values):
            raise create_argument_error("penalties", "nonempty", penalties)
        return values
