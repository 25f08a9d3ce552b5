"""Inference from the likelihood alone: the maximum, tests and profiles."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from bayeszoo.core.arrays import Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.validation import (
    create_argument_error,
    validate_bool,
    validate_choice,
    validate_integer,
    validate_positive,
    validate_range,
)
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.strengths.derivatives import Point
from bayeszoo.inference.strengths.layout import FACTOR_INDICES
from bayeszoo.inference.strengths.maximum import VALUE_TOLERANCE, Maximum, Optimizer
from bayeszoo.inference.strengths.profiles import Profiler, Target
from bayeszoo.inference.strengths.terms import Terms
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.strengths.players import (
    MAX_PLAYERS,
    find_players,
    get_indices,
    validate_strengths,
)
from bayeszoo.models.strengths.summaries import LikelihoodRatioTest

_TEST_RESTARTS, _MAX_GRID_SIZE = 3, 300
_PROFILE_SIZE, _PROFILE_UNITS, _PROFILE_BOUND = 40, 4, 10  # a default profile's points and range
_COLUMN_PREFIXES = "", "multiplier*", "draw_factor*", "multiplier*draw_factor*"
# By the length of a target: its link function and the inverse.
_LINKS: Any = (np.log, np.exp), (special.logit, special.expit), (np.asarray, np.asarray)


class Likelihood:
    """`Terms` with named players. It validates arguments, labels results and caches the maximum."""

    def __init__(self, players: pd.Index, terms: Terms) -> None:
        if len(players) > MAX_PLAYERS:
            hint = "Fit each league separately, or drop the players with the fewest results."
            raise create_argument_error("players", f"at most {MAX_PLAYERS:,}", len(players), hint)
        self.players, self.terms = players.rename("player"), terms

    def __mul__(self, other: Likelihood) -> Likelihood:
        players = self.players.append(other.players).unique()
        first, second = (
            part.terms.reindex_players(get_indices(players, part.players), len(players))
            for part in (self, other)
        )
        terms = first + second
        if terms.drawn_count and 0 in terms.fixed_thetas:
            raise InputError("Only one added model has draws. Use one table, or set draw_factor.")
        return Likelihood(players, terms)

    def check_player_count(self) -> None:
        if len(self.players) < 2:
            raise InputError(f"The model needs at least two players, got {len(self.players)}.")

    @cached_property
    def _optimizer(self) -> Optimizer:
        self.check_player_count()
        return Optimizer(self.terms)

    @cached_property
    def maximum(self) -> Maximum:
        return Maximum(self._optimizer)

    @cached_property
    def _profiler(self) -> Profiler:
        if not self.maximum.has_converged:
            raise InputError("Tests and profiles need the maximum, but mle() did not converge.")
        return Profiler(self.maximum)

    def list_terms(self) -> list[tuple[dict[Any, float], float]]:
        matrix, power, column_power, _ = self.terms.merged
        names = [
            f"{prefix}{format_label(name)}" if prefix else name
            for name in self.players.tolist()
            for prefix in _COLUMN_PREFIXES
        ]
        terms = [({names[c]: 1.0}, column_power[c].item()) for c in np.flatnonzero(column_power)]
        rows = matrix.tolil()
        for columns, weights, exponent in zip(rows.rows, rows.data, power.tolist(), strict=True):
            terms.append(({names[c]: w for c, w in zip(columns, weights, strict=True)}, exponent))
        return terms

    def compute_log(self, strengths: Any, *factors: float | None) -> float:
        logs = []
        for name, value in zip(FACTOR_INDICES, factors, strict=True):
            if (value is None) == (name in self.terms.factors):
                raise create_argument_error(name, "given if and only if it is estimated", value)
            logs.append(0.0 if value is None else math.log(validate_positive(name, value)))
        with np.errstate(all="ignore"):
            x = np.append(np.log(validate_strengths(self.players, strengths)), logs)
        return Point(self._optimizer.objective, self._optimizer.unconstrained, x).value

    def compute_win_probability(
        self, first: Any, second: Any, draws: Draws | None, at_home: bool
    ) -> float:
        """Average over `draws`, or evaluate at the maximum if they are None."""
        sides = find_players(self.players, first), find_players(self.players, second)
        if validate_bool("at_home", at_home) and "multiplier" not in self.terms.factors:
            raise InputError("at_home=True requires a model that estimates the multiplier.")
        if draws is None:
            if not self.maximum.can_compare(np.concatenate(sides)):
                raise InputError("mle() does not identify first against second. Pass idata.")
            draws = self.terms.split_parameters(self.maximum.parameters[None])
        a, b = (draws["strength"][:, side].sum(axis=1) for side in sides)
        a *= draws["multiplier"] if at_home else 1
        return float(np.mean(a / (a + draws.get("draw_factor", 1) * self.terms.fixed_theta * b)))

    def test_equal(self, players: Any) -> LikelihoodRatioTest:
        indices = np.arange(len(self.players))
        if players is not None:
            indices = np.unique(find_players(self.players, players))
        if len(indices) < 2:
            raise create_argument_error("players", "at least two distinct players", players)
        return self._test_ratios(indices, 1, _TEST_RESTARTS)

    def test_values(self, strengths: Any) -> LikelihoodRatioTest:
        ratios = validate_strengths(self.players, strengths)
        return self._test_ratios(np.arange(len(ratios)), ratios, 0)

    def test_value(self, player: Any, value: float, alternative: str) -> LikelihoodRatioTest:
        target = self.parse_target(player)
        validate_choice("alternative", alternative, ("two-sided", "greater", "less"))
        if len(target) > 1:
            raise create_argument_error("player", "one player or 'multiplier'", player)
        value = (
            validate_range("value", value, 0, 1) if target else validate_positive("value", value)
        )
        u = float(_LINKS[len(target)][0](value))
        sign = 1 if self._profiler.find_peak(target) > u else -1
        side = {"greater": sign, "less": -sign, "two-sided": int(math.isinf(u))}[alternative]
        test = self._build_test(self._profiler.maximize_at(target, u, _TEST_RESTARTS), 1, side)
        return test._replace(p_value=1.0) if math.isinf(u) and not test.support else test

    def _test_ratios(self, indices: Ints, ratios: Any, restarts: int) -> LikelihoodRatioTest:
        constraint = self._profiler.unconstrained.set_ratios(indices, ratios)
        return self._build_test(self._profiler.find_maximum(constraint, restarts), len(indices) - 1)

    def _build_test(self, point: Point, df: int, side: int = 0) -> LikelihoodRatioTest:
        """`side` is 0 if two-sided, 1 if the estimate is in the alternative, and otherwise -1."""
        loss = -self._profiler.compute_support(point)
        loss = 0.0 if loss < VALUE_TOLERANCE else loss
        deviance = 2 * loss
        p_value = special.ndtr(-side * deviance**0.5) if side else special.chdtrc(df, deviance)
        null_strengths = pd.Series(point.p / point.p.sum(), self.players)
        return LikelihoodRatioTest(float(p_value), loss, df, null_strengths)

    def find_interval(self, what: Any, units: float) -> tuple[float, float]:
        target = self.parse_target(what)
        bounds = self._profiler.find_interval(target, validate_positive("units", units))
        return tuple(_LINKS[len(target)][1](bounds).tolist())

    def compute_profile(self, what: Any, values: Any) -> FloatSeries:
        target = self.parse_target(what)
        link, inverse_link = _LINKS[len(target)]
        if values is None:
            bounds = self._profiler.find_interval(target, _PROFILE_UNITS)
            low, high = inverse_link(np.clip(bounds, -_PROFILE_BOUND, _PROFILE_BOUND))
            values = (np.linspace if target else np.geomspace)(low, high, _PROFILE_SIZE)
        values = validate_numbers("values", values).ravel()
        with np.errstate(all="ignore"):
            unbounded = link(values)
        if np.isnan(unbounded).any():
            requirement = "between 0 and 1" if target else "nonnegative"
            raise create_argument_error("values", requirement, values.tolist())
        is_ratio = len(target) == 2
        label = "log({} / {})".format(*map(format_label, what)) if is_ratio else format_label(what)
        support = [self._profiler.compute_profile(target, u) for u in unbounded]
        return pd.Series(support, pd.Index(values, name=label), name="support")

    def compute_triangle(self, first: Hashable, second: Hashable, size: int) -> pd.DataFrame:
        target = self.parse_target((first, second))
        if len(self.players) < 3:
            raise InputError(f"profile_pair needs at least three players, got {len(self.players)}.")
        size = validate_integer("size", size, 3, _MAX_GRID_SIZE)
        rows = self._profiler.compute_triangle([*target], size)
        return pd.DataFrame(rows, columns=[first, second, "support"])

    def parse_target(self, what: Any) -> Target:
        if isinstance(what, str) and what == "multiplier" and what in self.terms.factors:
            return ()
        indices = find_players(self.players, what)
        if len(indices) > 2 or len(set(indices)) < len(indices):
            raise create_argument_error("what", "a player, two distinct ones or 'multiplier'", what)
        return tuple(indices.tolist())
