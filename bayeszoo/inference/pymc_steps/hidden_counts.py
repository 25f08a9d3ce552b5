"""The distribution of hidden counts in a user's PyMC model, and its Metropolis step."""

from typing import Any, ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters, factln
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.pytensorf import normalize_rng_param
from pymc.step_methods.compound import Competence
from pytensor.tensor.random.utils import normalize_size_param

from bayeszoo.core.errors import InputError
from bayeszoo.inference.censored.bounds import CellBounds
from bayeszoo.inference.censored.rows import RowWorkspace, draw_hidden_cells
from bayeszoo.inference.pymc_steps.conditional_step import ConditionalStep
from bayeszoo.inference.pymc_steps.variables import Point, StepResult


def compute_xlogy(count: Any, p: Any) -> Any:
    """Return count * log(p). The value and its gradient are 0 where count is 0."""
    return count * pt.log(pt.switch(pt.eq(count, 0), 1.0, p))


class _HiddenCountsRV(SymbolicRandomVariable):
    name = "hidden_counts"
    extended_signature = "[rng],[size],(r,k),(r),(c),(c),(c),(c),(c)->[rng],(c)"

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any = None, rng: Any = None) -> Any:
        p, remainder, row, category, *_ = parameters
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        # Forward draws split each remainder among its cells, and ignore the bounds.
        shares = pt.full_like(p, 1e-300)[row, category].inc(p[row, category])
        shares /= shares.sum(axis=1, keepdims=True)
        next_rng, counts = pt.random.multinomial(remainder, shares, rng=rng, return_next_rng=True)
        inputs = [rng, size, *parameters]
        return cls(inputs=inputs, outputs=[next_rng, counts[row, category]])(*inputs)


class HiddenCounts(pm.Discrete):
    """The multinomial split of each row's remainder, with zero density outside the bounds."""

    rv_type = _HiddenCountsRV
    rv_op = _HiddenCountsRV.rv_op

    @classmethod
    def dist(cls, p: Any, bounds: CellBounds, **kwargs: Any) -> Any:
        uniform_p = np.ones(len(bounds.visible_counts))
        start = draw_hidden_cells(bounds, uniform_p, np.random.default_rng(0))
        constants = bounds.remainder, bounds.row, bounds.category, bounds.lower, bounds.upper, start
        return super().dist([p, *map(pt.as_tensor, constants)], **kwargs)

    def support_point(rv: Any, size: Any, *parameters: Any) -> Any:
        return parameters[-1]

    def logp(
        value: Any, p: Any, remainder: Any, row: Any, category: Any, lower: Any, upper: Any, _: Any
    ) -> Any:
        cell_p, zeros = p[row, category], pt.zeros(remainder.shape)
        cells = compute_xlogy(value, cell_p) - factln(value)
        rows = factln(remainder) - compute_xlogy(remainder, zeros[row].inc(cell_p))
        has_totals = pt.eq(zeros[row].inc(value), remainder).all()
        is_valid = has_totals & ((lower <= value) & (value <= upper)).all()
        return check_parameters(pt.switch(is_valid, cells.sum() + rows.sum(), -np.inf), p >= 0)


class RowMetropolis(ConditionalStep):
    """Proposes each row's hidden cells from their multinomial conditional, within their bounds.

    The proposal is always accepted unless other terms of the model use the hidden counts. Then
    those terms form the Metropolis-Hastings ratio of each row.
    """

    name = "row_metropolis"
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"rows_accepted": (float, [])}

    def compile_functions(self, point: Point) -> None:
        p, *constants = self.get_parameters()
        remainder, row, category, lower, upper, _ = (x.eval() for x in constants)
        row_starts = np.searchsorted(row, np.arange(len(remainder) + 1))
        fields = (np.zeros(0), row_starts, remainder, category, lower, upper)
        self.bounds = CellBounds(*(np.array(field, np.int64) for field in fields))
        self.compute_p, self.workspace = (
            self.compile_graph(p),
            RowWorkspace.from_bounds(self.bounds),
        )
        terms = [logp.sum() for logp in self.get_dependent_terms().values()]
        self.dependent_logp: Any = self.compile_graph(pt.sum(terms)) if terms else None

    def step(self, point: Point) -> StepResult:
        if not np.isfinite(p := self.compute_p(point)).all():
            raise InputError(f"Cannot draw {self.variable!r}: p is not finite, got {p}.")
        proposal = draw_hidden_cells(self.bounds, p, self.rng, self.workspace)
        if self.dependent_logp is None:
            return point | {self.variable: proposal}, [{"rows_accepted": 1.0}]
        point, accepted = self.accept_by_rows(
            point, proposal, self.bounds.row, self._compute_dependent_logp
        )
        return point, [{"rows_accepted": accepted}]

    def _compute_dependent_logp(self, point: Point) -> float:
        logp = float(self.dependent_logp(point))
        if logp == -np.inf and len(self.bounds.list_free_rows()) > 1:
            raise InputError(
                f"Cannot draw {self.variable!r} row by row: another term has zero density at some "
                "of its values, as a column total does, so the chain may be reducible. Put bounds "
                "in the table, and make other constraints soft."
            )
        return logp

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        is_hidden_counts = isinstance(var.owner.op, _HiddenCountsRV)
        return Competence.IDEAL if is_hidden_counts else Competence.INCOMPATIBLE
