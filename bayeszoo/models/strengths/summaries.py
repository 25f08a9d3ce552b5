"""Labeled results: maximum likelihood estimates, tests and rank probabilities."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.formatting import format_list
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.strengths.layout import FACTOR_INDICES, STRENGTHS
from bayeszoo.inference.strengths.maximum import Maximum


class LikelihoodRatioTest(NamedTuple):
    """The result of a likelihood-ratio test.

    Attributes
    ----------
    p_value : float
        The asymptotic p-value.
    support : float
        The maximum log likelihood minus its maximum under the null hypothesis.
    df : int
        The degrees of freedom.
    null_strengths : pandas.Series
        The maximum likelihood strengths under the null hypothesis.
    """

    p_value: float
    support: float
    df: int
    null_strengths: FloatSeries

    def __repr__(self) -> str:
        loss = f"support lost {self.support:.6g} on {self.df} df"
        return f"Likelihood-ratio test: {loss}, p-value {self.p_value:.6g}"


class StrengthEstimate:
    """The maximum likelihood estimate, as returned by `Hyperdirichlet.mle`.

    Attributes
    ----------
    strengths : pandas.Series
        The strengths. Without a unique maximum, their limit, with NaN where it is not
        identified.
    multiplier, draw_factor : float or None
        Each factor's estimate, or None if the model does not estimate it.
    loglik : float
        The maximum of the log likelihood, or its supremum.
    converged : bool
        Whether the optimizer converged.
    unique : bool
        Whether the maximum is attained, at a single point.
    certain : bool
        Whether the optimizer converged on a concave problem, so that the maximum is global.
    """

    def __init__(self, maximum: Maximum, players: pd.Index) -> None:
        self._maximum, self._players = maximum, players
        self._size_order = np.argsort(-np.bincount(maximum.group), kind="stable")
        self.loglik, self.converged = maximum.point.value, maximum.has_converged
        self.certain = self.converged and maximum.optimizer.is_concave
        self.unique = self.caveat is None
        # Beaten groups tend to zero. The shares of several unbeaten groups are not identified.
        rating = maximum.rating if maximum.is_unbeaten.sum() == 1 else np.nan
        limit = np.where(maximum.is_unbeaten[maximum.group], rating, 0.0)
        limit[maximum.is_unidentified] = np.nan
        self.strengths = pd.Series(limit, players, name="strength")
        self._factors: dict[str, float] = {}
        for name, index in maximum.optimizer.terms.factors.items():
            log = maximum.point.x[index]
            self._factors[name] = math.exp(log * math.inf if maximum.is_divergent[index] else log)
        self.multiplier, self.draw_factor = map(self._factors.get, FACTOR_INDICES)

    @property
    def groups(self) -> list[list[object]]:
        """The lists of players whose strength ratios are finite, the largest list first."""
        return [self._players[self._maximum.group == group].tolist() for group in self._size_order]

    @property
    def ratings(self) -> pd.DataFrame:
        """A DataFrame of each player's `group`, and `strength` normalized within that group."""
        group = self._size_order.argsort()[self._maximum.group]
        table = pd.DataFrame({"group": group, "strength": self._maximum.rating}, self._players)
        return table.sort_values(["group", "strength"], ascending=[True, False])

    @property
    def standard_errors(self) -> FloatSeries:
        """A Series of the ratings' and factors' delta-method errors; NaN for a zero strength."""
        errors, factors = self._maximum.standard_errors, self._maximum.optimizer.terms.factors
        values = [*errors[STRENGTHS], *errors[list(factors.values())]]
        return pd.Series(values, [*self._players, *factors], name="standard error")

    @cached_property
    def caveat(self) -> str | None:
        """The reason that the maximum is not `unique`, or None."""
        maximum, players = self._maximum, self._players
        if not self.converged:
            return "The optimizer did not converge, and the likelihood may be unbounded."
        if (group_count := len(maximum.is_unbeaten)) > 1:
            return (
                f"There is no unique maximum: the players form {group_count:,} groups, and "
                f"{self._describe_minor_groups()}. Use .ratings within groups, or fit()."
            )
        if maximum.is_unidentified.any():
            unidentified = format_list(players[maximum.is_unidentified])
            return f"There is no unique maximum: the data cannot separate {unidentified}."
        if maximum.is_divergent.any():
            names = [name for name, index in FACTOR_INDICES.items() if maximum.is_divergent[index]]
            return f"There is no maximum: the estimate of {format_list(names)} diverges."
        return None

    def _describe_minor_groups(self) -> str:
        """Describe every group but the largest, or all of them if the largest size is tied."""
        group, sizes = self._maximum.group, np.bincount(self._maximum.group)
        is_minor = (sizes[group] < sizes.max()) | (np.sum(sizes == sizes.max()) > 1)
        is_unbeaten = self._maximum.is_unbeaten[group]
        parts = []
        if len(unbeaten := self._players[is_minor & is_unbeaten]):
            parts.append(f"no other group beat the groups of {format_list(unbeaten)}")
        if len(beaten := self._players[is_minor & ~is_unbeaten]):
            parts.append(f"the groups of {format_list(beaten)} beat no group that beat them")
        return "; ".join(parts)

    def __repr__(self) -> str:
        kind = "Supremum"
        if self.unique:
            kind = "Maximum" if self.certain else "Best maximum found"
        factors = "".join(f", {name} {value:.6g}" for name, value in self._factors.items())
        lines = [f"{kind}: log likelihood {self.loglik:,.6f}{factors}", self.caveat]
        table = self.ratings
        if len(self._maximum.is_unbeaten) == 1:
            table = table.drop(columns="group")
        else:
            lines.append("These strengths sum to one within each group:")
        return "\n".join([*filter(None, lines), table.to_string(max_rows=12)])


def tabulate_ranks(players: pd.Index, strength: Floats) -> pd.DataFrame:
    order, size = np.argsort(-strength, axis=1), len(players)
    check_memory_limit(2 * size**2, "The rank probabilities", "Use the draws of fewer players.")
    counts = np.bincount((order * size + np.arange(size)).ravel(), minlength=size**2)
    ranks = pd.RangeIndex(1, size + 1, name="rank")
    return pd.DataFrame(counts.reshape(size, size) / len(order), players, ranks)
