"""The posterior predictive check that the rows share one p."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats, Ints, select_evenly_spaced
from bayeszoo.core.formatting import format_list
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.inference.conjugate.dirichlet import MIN_PROBABILITY
from bayeszoo.models.censored.table import CensoredTable

_MIN_DRAWS = 20  # for a usable standard deviation of a statistic
_MAX_CHECKED_CELLS, _BATCH_CELLS = 2_000_000, 1_000_000  # draws * cells; limit time and memory
_MIN_EXCESS_SDS = 3


class PredictiveCheck(NamedTuple):
    """Statistics of the completed table, and of tables replicated from the same draws.

    `deviance` detects any difference between rows. `drift`, the sum of products of adjacent rows'
    residuals, detects a p that varies smoothly by row, against which the deviance has low power.

    Attributes
    ----------
    observed, replicated : pandas.DataFrame
        A column per statistic, and a row per draw. `drift` needs three rows or more.
    by_row : pandas.Series
        Each row's mean excess of observed over replicated deviance, in descending order.
    """

    observed: pd.DataFrame
    replicated: pd.DataFrame
    by_row: FloatSeries

    @property
    def p_values(self) -> FloatSeries:
        """Each statistic's posterior predictive p-value, as a Series."""
        return (self.replicated >= self.observed - 1e-9).mean()  # rounding must not break ties

    @property
    def p_value(self) -> float:
        """The smallest of `p_values` with a Bonferroni correction, as a float."""
        return min(1.0, len(self.p_values) * float(self.p_values.min()))

    @property
    def failed_statistics(self) -> list[str]:
        """The list of statistics whose mean excess is over three standard deviations."""
        excess = self.observed - self.replicated
        is_excessive = excess.mean() > _MIN_EXCESS_SDS * excess.std() + 1e-6  # above rounding error
        return list(excess.columns[is_excessive]) if len(excess) >= _MIN_DRAWS else []

    def __repr__(self) -> str:
        return f"Predictive check of one shared p: {self._format_statistics(self.observed.columns)}"

    def _format_statistics(self, names: Iterable[str]) -> str:
        return "; ".join(
            f"{name} {self.observed[name].mean():,.1f} against {self.replicated[name].mean():,.1f} "
            f"in replicated tables (p-value {self.p_values[name]:.3f})"
            for name in names
        )

    def format_warning(self) -> str | None:
        """Describe the failed statistics.

        Returns
        -------
        str or None
            The text of the ModelWarning, or None if no statistic failed.
        """
        if not (names := self.failed_statistics):
            return None
        statistics = self._format_statistics(names)
        if len(self.by_row) == 1:
            return f"The prior is far from the data: {statistics}."
        cause = "Adjacent rows are correlated, as in a time series or a sorted table."
        if "deviance" in names:
            cause = f"Rows {format_list(self.by_row.index[:3])} have the largest excess deviance."
        return (
            f"The rows do not share one p, so the credible intervals are too narrow: {statistics}. "
            f"{cause} bz.CensoredCounts can give each row its own p."
        )


def run_predictive_check(
    table: CensoredTable, p: Floats, hidden: Ints, max_draws: int, rng: np.random.Generator
) -> PredictiveCheck:
    draw_count = int(np.clip(_MAX_CHECKED_CELLS // table.lower.size, _MIN_DRAWS, max_draws))
    draws, deviance, drift = select_evenly_spaced(len(p), draw_count), [], []
    batch_count = min(len(draws), 1 + len(draws) * table.lower.size // _BATCH_CELLS)
    for batch in np.array_split(draws, batch_count):
        tables = np.empty((2, len(batch), *table.lower.shape))  # completed, then replicated
        tables[0], tables[1] = table.lower, rng.multinomial(table.totals, p[batch, None])
        tables[0][:, table.hidden] = hidden[batch]
        expected = np.maximum(table.totals[:, None] * p[batch, None], MIN_PROBABILITY)
        deviance.append(2 * (tables * np.log(np.maximum(tables, 0.5) / expected)).sum(axis=3))
        residual = (tables - expected) / np.sqrt(expected + 1)  # down-weights rare categories
        drift.append((residual[:, :, 1:] * residual[:, :, :-1]).sum(axis=(2, 3)))
    by_row = np.concatenate(deviance, axis=1)
    statistics = {"deviance": by_row.sum(axis=2)}
    if len(table.rows) > 2:
        statistics["drift"] = np.concatenate(drift, axis=1)
    observed, replicated = (pd.DataFrame({k: v[i] for k, v in statistics.items()}) for i in (0, 1))
    excess = pd.Series((by_row[0] - by_row[1]).mean(axis=0), table.rows, name="excess deviance")
    return PredictiveCheck(observed, replicated, excess.sort_values(ascending=False))
