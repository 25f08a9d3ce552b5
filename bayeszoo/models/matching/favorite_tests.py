"""Labeled results of the test that a person is everyone's first choice."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.formatting import format_label
from bayeszoo.core.lazy_types import Figure
from bayeszoo.inference.matching.likelihood_ratio import (
    NullDistribution,
)
from bayeszoo.models.matching.group import Group


@dataclass(frozen=True, repr=False)
class FavoriteTest:
    """The result of `Matchmaking.test_favourite` for one person.

    Attributes
    ----------
    name : hashable
        The person.
    statistic : float
        The log likelihood ratio.
    p_value : float
        The exact p-value, or its upper bound if the exact convolution is too large.
    bounds : (float, float)
        Rigorous lower and upper bounds on the p-value.
    null_distribution : NullDistribution
        The statistic's `values` and `pmf` under the null hypothesis.
    simulated_p_value, standard_error : float or None
        The Monte Carlo estimate and its standard error, if `simulations` was positive.
    """

    name: Hashable
    statistic: float
    p_value: float
    bounds: tuple[float, float]
    null_distribution: NullDistribution = field(compare=False)
    simulated_p_value: float | None = None
    standard_error: float | None = None

    def __repr__(self) -> str:
        low, high = (f"{end:.4g}" for end in self.bounds)
        text = f"p-value {high}" if low == high else f"p-value between {low} and {high}"
        if self.simulated_p_value is not None:
            error = f"standard error {self.standard_error:.2g}"
            text += f" (simulated: {self.simulated_p_value:.4g}, {error})"
        question = f"Is {format_label(self.name)} everyone's first choice?"
        return f"{question} Log ratio {self.statistic:.4f}, {text}"

    def plot(self) -> Figure:
        """Plot the statistic's null distribution and its observed value.

        Returns
        -------
        matplotlib.figure.Figure
            A histogram in which the upper tail is highlighted.
        """
        from bayeszoo.models.matching.plotting import plot_null_distribution

        return plot_null_distribution(
            self.null_distribution, self.statistic, self.p_value, self.name
        )


def _compute_columns(group: Group, simulations: int, rng: np.random.Generator) -> dict[str, Floats]:
    tests = group.tests
    low, high = tests.null_distribution.compute_tail_bounds(tests.statistics)
    columns = {"statistic": tests.statistics, "p_value": high, "p_value_at_least": low}
    if simulations:
        columns["simulated_p_value"] = p = tests.simulate_p_values(simulations, rng)
        columns["standard_error"] = np.sqrt(np.maximum(p * (1 - p), 1 / simulations) / simulations)
    return columns


def run_test(group: Group, index: int, simulations: int, rng: np.random.Generator) -> FavoriteTest:
    columns = _compute_columns(group, simulations, rng).values()
    statistic, high, low, *simulated = (float(column[index]) for column in columns)
    distribution = group.tests.null_distribution
    return FavoriteTest(group.names[index], statistic, high, (low, high), distribution, *simulated)


def tabulate_tests(group: Group, simulations: int, rng: np.random.Generator) -> pd.DataFrame:
    columns = {"group": group.label, **_compute_columns(group, simulations, rng)}
    return pd.DataFrame(columns, pd.Index(list(group.names), name="person"))
