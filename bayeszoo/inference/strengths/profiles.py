"""Constrained maxima, profile likelihoods and support intervals."""

import functools
import math

import numpy as np
from scipy import optimize, special

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import ModelWarning, emit_warning
from bayeszoo.inference.strengths.derivatives import Constraint, Point
from bayeszoo.inference.strengths.layout import FACTORS, MULTIPLIER, STRENGTHS
from bayeszoo.inference.strengths.maximum import RESTARTS, VALUE_TOLERANCE, Maximum

_SEARCH_BOUND = 30.0  # on the log or logit scale; larger values are treated as infinite
_GROUP_GAP = 100.0  # in log strength, between a group and one that it beat
_SMALL_TERM_COUNT = 1000  # up to this, every search uses restarts
_MIN_SUPPORT = -1e6  # replaces -inf, which root finding cannot use

# Player indices: () is the log multiplier, (i,) a strength's logit, and (i, j) a log ratio.
type Target = tuple[int, ...]


class Profiler:
    """Maximizes the likelihood under constraints. `u` is a target's value on its link scale."""

    def __init__(self, maximum: Maximum) -> None:
        self._optimizer, self._point = maximum.optimizer, maximum.point
        self.unconstrained, p = maximum.optimizer.unconstrained, maximum.point.p
        # The log strengths at the maximum, or near the supremum.
        if maximum.optimizer.terms.is_ordered:
            self._logs = np.log(maximum.rating + 1e-300) + _GROUP_GAP * maximum.group
        else:
            self._logs = np.log(p + 1e-300)
        self._leaders = np.argsort(-self._logs)[: 10 if len(p) <= 50 else 2]
        # The start avoids the boundary, where the gradient in logs vanishes.
        self._start = np.append(np.log(p + 1e-4 / len(p)), self._point.x[FACTORS].clip(-3, 3))

    def find_maximum(
        self,
        constraint: Constraint,
        restarts: int = 0,
        start: Floats | None = None,
        try_leaders: bool = False,
        log_multiplier: float | None = None,
    ) -> Point:
        """With `try_leaders`, also start with each of the strongest players dominant."""
        if start is None:
            start = self._start
            try_leaders = try_leaders or not self._optimizer.is_concave
            if len(self._optimizer.objective.power) <= _SMALL_TERM_COUNT:
                restarts = RESTARTS
        if log_multiplier is not None:
            start = start.copy()
            start[MULTIPLIER] = log_multiplier
            constraint = constraint._replace(is_estimated=constraint.is_estimated * [0, 1])
        best = self._optimizer.find_maximum(constraint, start, restarts)
        for leader in self._leaders if try_leaders else []:
            x = start.copy()
            x[constraint.group[leader]] = start[STRENGTHS].max() + 3
            candidate = self._optimizer.find_maximum(constraint, x, 0)
            if candidate.value > best.value + VALUE_TOLERANCE:
                best = candidate
        if not best.has_converged and math.isfinite(best.value):
            message = "A constrained search did not converge, so its support may be too low."
            emit_warning(message, ModelWarning)
        return best

    def maximize_at(self, target: Target, u: float, restarts: int = 0) -> Point:
        """Return the maximum at which `target` equals `u`; for a strength of 0 or 1, the limit."""
        if not target:
            return self.find_maximum(self.unconstrained, restarts, log_multiplier=u)
        if len(target) == 2:
            return self.find_maximum(
                self.unconstrained.set_ratios([*target], special.expit([u, -u]))
            )
        if math.isinf(u):
            bounds = np.copysign([_SEARCH_BOUND - 5, _SEARCH_BOUND], u)
            inner, outer = (self.maximize_at(target, bound, restarts) for bound in bounds)
            if not outer.value > inner.value - 1e-3:  # the profile is still falling
                outer.value = -math.inf
            return outer
        constraint = self.unconstrained.set_strengths([*target], [special.expit(u)])
        # Below the estimate the problem is not concave: any other player can take the remainder.
        return self.find_maximum(constraint, restarts, try_leaders=u < self.find_peak(target))

    def compute_support(self, point: Point) -> float:
        return -math.inf if math.isnan(point.value) else min(point.value - self._point.value, 0.0)

    def compute_profile(self, target: Target, u: float) -> float:
        return self.compute_support(self.maximize_at(target, u))

    def find_peak(self, target: Target) -> float:
        """Return the value of `target` at the maximum, clipped to the search range."""
        logs = self._logs
        if not target:
            u = self._point.x[MULTIPLIER]
        elif len(target) == 1:
            u = logs[target[0]] - np.logaddexp.reduce(np.delete(logs, target[0]))
        else:
            u = logs[target[0]] - logs[target[1]]
        return float(np.clip(u, -_SEARCH_BOUND, _SEARCH_BOUND))

    def find_interval(self, target: Target, units: float) -> tuple[float, float]:
        """Return the support interval. A bound beyond the search range is infinite."""

        @functools.cache
        def compute_margin(u: float) -> float:
            return max(self.compute_profile(target, u), _MIN_SUPPORT) + units

        def find_bound(sign: int) -> float:
            inner, step = self.find_peak(target), 0.5
            while sign * inner < _SEARCH_BOUND:
                outer = sign * min(sign * inner + step, _SEARCH_BOUND)
                if compute_margin(outer) <= 0:
                    # At the peak this means that the maximum is out of range or imprecise.
                    if compute_margin(inner) <= 0:
                        return inner
                    return optimize.brentq(compute_margin, inner, outer, xtol=1e-9)
                inner, step = outer, min(2 * step, 8)
            return sign * math.inf

        return find_bound(-1), find_bound(1)

    def compute_triangle(self, players: list[int], size: int) -> Floats:
        """Return rows of two strengths and their support, on a triangular grid."""
        rows, grid = [], np.linspace(1e-5, 1 - 1e-5, size)
        for a in grid:
            start = None
            for b in grid[a + grid < 1 - 1e-9]:
                constraint = self.unconstrained.set_strengths(players, [a, b])
                point = self.find_maximum(constraint, start=start, try_leaders=len(self._logs) > 4)
                start = np.append(np.log(point.work.group_strength + 1e-3), point.x[FACTORS])
                rows.append((a, b, self.compute_support(point)))
        return np.array(rows)
