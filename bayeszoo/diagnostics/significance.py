"""Significance tests of draws against a reference, in Monte Carlo standard errors.

The empirical constants were set with benchmarks/check_errors.py.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import special

from bayeszoo.core.arrays import Array, select_evenly_spaced
from bayeszoo.diagnostics.convergence import compute_mean_ess
from bayeszoo.diagnostics.reference import Reference
from bayeszoo.diagnostics.scalars import list_entry_names, stack_entries
from bayeszoo.diagnostics.statistics import (
    DRAWS_PER_ESS,
    MIN_VARIANCE,
    Kind,
    Marginal,
    Statistic,
    create_correlation,
    select_screening_draws,
)

SIGNIFICANCE_LEVEL = 0.001  # the probability of any false alarm in one check
MIN_ESS = 50  # for a pass; the ESS then has about 10 degrees of freedom

# Each kind's share of the level, which its tests divide equally (Bonferroni).
_LEVEL_SHARES = {
    "mean": 0.2,
    "spread": 0.25,
    "quantile": 0.15,
    "probability": 0.2,
    "dependence": 0.2,
}
# These bound the running time: every test costs an ESS of the draws and one of the reference.
_DEVIANT_ENTRY_COUNT, _SPACED_ENTRY_COUNT, _MAX_PAIRS = 40, 20, 24
# A binary feature has sd sqrt(p (1 - p)). Below p = 0.07, products of two are too rare to test.
_MIN_FEATURE_SD = 0.25
# An autocorrelation time t summed over 2.5 t lags has relative variance 10 / ESS, as has a
# chi-square with ESS / 5 degrees of freedom.
_ESS_PER_DEGREE_OF_FREEDOM = 5
_KNOWN_ESS_DEGREES_OF_FREEDOM = 1e6  # for an ESS that is assumed, and not estimated
_VISITS_PER_ESS_MULTIPLE = 4  # empirical: see `_estimate_statistic`
_STUCK_ESS = MIN_ESS / 2  # below this, one slow entry can bias fast ones that seem to mix
# A constant chain at a value of probability p has deviance -2 ESS log(p). At an ESS of 400 that
# reaches the critical value, about 4 squared, at p = 0.98.
_MAX_ASSUMED_ESS = 400
_ASSUMED_ESS_DIVISOR = 4  # empirical: a rare event mixes more slowly than any entry's mean
_OFF_BY_ONE_TOLERANCE = 0.15
# Batch means of a chain are correlated. With 16 per chain, that doubles their F ratio in four
# chains whose ESS is MIN_ESS.
_BATCH_COUNT, _MAX_F_INFLATION = 16, 2


@dataclass(frozen=True, kw_only=True)
class Significance:
    """The result of one test. Its first fields are the index and columns of `Check.table`."""

    quantity: str
    variable: str
    kind: Kind
    expected: float
    observed: float
    z: float
    limit: float
    p_value: float
    ess: float
    failed: bool
    chains_disagree: bool
    standard_error: float  # in sds of the statistic
    entry: EntrySummary | None  # None for a test of dependence


@dataclass(frozen=True)
class EntrySummary:
    """The draws of one scalar entry, as a verdict describes them."""

    ess: float  # NaN if the entry is constant in the reference or in every chain
    sd: float
    is_frozen: bool  # whether every chain is constant
    is_point_mass: bool  # whether the entry is discrete, and constant in the reference
    hint: str  # a likely cause of a failure


class _Entry:
    """The draws under test of one scalar entry, with shape (chain, draw)."""

    def __init__(self, marginal: Marginal, draws: Array) -> None:
        self.marginal, self.draws = marginal, draws
        scores = marginal.standardize(draws) if marginal.varies else draws
        ess, is_frozen = compute_mean_ess(scores), not np.ptp(draws, axis=1).any()
        self.ess = compute_mean_ess(draws) if np.isnan(ess) else ess  # every score may be clipped
        is_shifted = abs(abs(draws.mean() - marginal.mean) - 1) < _OFF_BY_ONE_TOLERANCE
        hint = ""
        if is_frozen and marginal.varies:
            hint = " Every chain is constant."
        elif is_shifted and marginal.is_discrete and not marginal.is_binary:
            hint = f" Its mean is {draws.mean():.1f}, not {marginal.mean:.1f}: is it off by one?"
        ess = self.ess if marginal.varies and not is_frozen else np.nan
        sd, is_point_mass = marginal.sd * scores.std(), marginal.is_discrete and not marginal.varies
        self.summary = EntrySummary(ess, float(sd), is_frozen, is_point_mass, hint)


@dataclass(frozen=True)
class _Estimate:
    """The value of a statistic in the draws under test."""

    statistic: Statistic
    variable: str
    mean: float
    ess: float  # NaN if it is undefined
    test_count: float  # of this kind, including those that screening omitted
    entry: _Entry | None = None
    homogeneity_p_value: float = 1.0


def run_tests(reference: Reference, quantities: xr.Dataset) -> list[Significance]:
    """Test draws of the reference's quantities. Entries that are NaN are omitted."""
    entries, entry_count = _select_entries(reference, quantities)
    counts = Counter(s.kind for entry in entries for s in entry.marginal.statistics)
    estimates = [
        _estimate_statistic(statistic, entry, counts[statistic.kind] * entry_count / len(entries))
        for entry in entries
        for statistic in entry.marginal.statistics
    ]
    estimates += _estimate_correlations(reference, [e for e in entries if e.marginal.varies])
    min_ess = np.fmin.reduce([entry.summary.ess for entry in entries], initial=np.nan)
    return [_test_estimate(estimate, min_ess, entries[0].draws.size) for estimate in estimates]


def _select_entries(reference: Reference, quantities: xr.Dataset) -> tuple[list[_Entry], int]:
    """Return the entries to test, and the number from which they were selected."""
    candidates = []
    for name, variable in quantities.items():
        draws, expected = stack_entries(variable), stack_entries(reference.draws[name])
        candidates += [
            ((name, index), entry_name, draws[index], expected[index])
            for index, entry_name in enumerate(list_entry_names(variable))
            if not np.isnan(draws[index, 0, 0])
        ]
    if (count := len(candidates)) > _DEVIANT_ENTRY_COUNT + _SPACED_ENTRY_COUNT:
        order = np.argsort([_compute_deviation(*candidate[2:]) for candidate in candidates])
        spaced = select_evenly_spaced(count, _SPACED_ENTRY_COUNT)
        # Screening sees only means and sds, so it must not exclude a whole variable.
        most_deviant = {candidates[i][0][0]: i for i in order}
        indices = np.unique([*order[-_DEVIANT_ENTRY_COUNT:], *spaced, *most_deviant.values()])
        candidates = [candidates[i] for i in indices]
    entries, marginals = [], reference.cache.marginals
    for key, entry_name, draws, expected in candidates:
        if key not in marginals:
            marginals[key] = Marginal(entry_name, expected, reference.is_exact)
        entries.append(_Entry(marginals[key], draws))
    return entries, count


def _compute_deviation(draws: Array, expected: Array) -> float:
    """Return the larger error of the mean and of the sd, in sds of the reference."""
    expected = select_screening_draws(expected)
    sd = math.hypot(expected.std(), 0.1 * draws.std(), 1e-300)  # the reference may be constant
    return max(abs(draws.mean() - expected.mean()), abs(draws.std() - expected.std())) / sd


def _estimate_statistic(statistic: Statistic, entry: _Entry, test_count: float) -> _Estimate:
    values = statistic.function(entry.draws)
    mean, ess = values.mean(), compute_mean_ess(values)
    if entry.summary.is_frozen:
        # Constant chains at different values can pool to the correct mean, so test the worst.
        mean, ess = max(values[:, 0], key=lambda value: abs(value - statistic.mean)), np.nan
    elif statistic.is_indicator:
        # A few visits to an event underestimate their duration, so the ESS is bounded by that of
        # the entry, times a factor that grows with the number of visits.
        visits = np.count_nonzero(values[:, 1:] != values[:, :-1]) / 2
        bound = entry.ess * (1 + visits / _VISITS_PER_ESS_MULTIPLE)
        ess = 1 / (np.nan_to_num(1 / ess) + 1 / bound)
    elif np.isnan(ess):
        ess = entry.ess
    p_value = _test_homogeneity(values)
    return _Estimate(statistic, entry.marginal.name, float(mean), ess, test_count, entry, p_value)


def _test_homogeneity(values: Array) -> float:
    """Return the p-value of an analysis of variance of the chains' batch means.

    Chains that disagree reduce the ESS, and with it the power of the test of their pooled mean.
    """
    chain_count = max(len(values), 2)  # the halves of a single chain count as two chains
    length = values.size // chain_count
    batch_count = min(length, _BATCH_COUNT)
    chains = values.ravel()[: chain_count * length].reshape(chain_count, length)
    means = chains[:, length % batch_count :].reshape(chain_count, batch_count, -1).mean(axis=2)
    within = means.var(axis=1, ddof=1).mean() + MIN_VARIANCE
    f_ratio = batch_count * means.mean(axis=1).var(ddof=1) / within
    return special.fdtrc(chain_count - 1, means.size - chain_count, f_ratio / _MAX_F_INFLATION)


def _estimate_correlations(reference: Reference, entries: list[_Entry]) -> Iterator[_Estimate]:
    """Yield the rank correlations that deviate most from the reference's."""
    if len(entries) < 2:
        return
    marginals, shape = [entry.marginal for entry in entries], (2 * len(entries), -1)
    x = np.reshape([m.compute_features(select_screening_draws(m.draws)) for m in marginals], shape)
    y = np.reshape([entry.marginal.compute_features(entry.draws) for entry in entries], shape)
    expected, observed = x @ x.T / x.shape[1], y @ y.T / y.shape[1]
    sd = np.sqrt(x**2 @ (x**2).T / x.shape[1] - expected**2 + 1e-3)  # a product may be constant
    is_testable = np.ravel([m.feature_moments[1] for m in marginals]) > _MIN_FEATURE_SD
    owner = np.arange(len(x)) // 2
    pairs = np.argwhere((owner[:, None] < owner) & is_testable & is_testable[:, None])
    deviations = (np.abs(observed - expected) / sd)[*pairs.T]
    correlations = reference.cache.correlations
    for i, j in pairs[np.argsort(-deviations)[:_MAX_PAIRS]].tolist():
        first, second = entries[i // 2], entries[j // 2]
        key = (first.marginal, i % 2), (second.marginal, j % 2)
        if key not in correlations:
            correlations[key] = create_correlation(*key, reference.is_exact)
        if (statistic := correlations[key]).variance > MIN_VARIANCE:
            values = statistic.function(first.draws, second.draws)
            name = f"{first.marginal.name} and {second.marginal.name}"
            yield _Estimate(statistic, name, values.mean(), compute_mean_ess(values), len(pairs))


def _adjust_ess(ess: float, min_ess: float, draw_count: int) -> float:
    """Reduce an ESS for the slowest entry, whose ESS is `min_ess`, or NaN if none moves."""
    if np.isnan(ess):
        bound = np.maximum(min_ess / _ASSUMED_ESS_DIVISOR, MIN_ESS)
        ess = np.fmin(min(draw_count / DRAWS_PER_ESS, _MAX_ASSUMED_ESS), bound)
    if min_ess < _STUCK_ESS or np.isnan(min_ess):
        return np.fmin(ess, min_ess)
    # An autocorrelation has standard error 1 / sqrt(draw_count), so the slowest entry can explain
    # twice that share of the variance undetected. Above MIN_ESS the effect decays (empirical).
    share = 2 / math.sqrt(draw_count) * min(1, (MIN_ESS / min_ess) ** 3)
    return 1 / (1 / ess + share / min_ess)


def _test_estimate(estimate: _Estimate, min_ess: float, draw_count: int) -> Significance:
    statistic, entry = estimate.statistic, estimate.entry
    ess = _adjust_ess(estimate.ess, min_ess, draw_count)
    nu = (
        _KNOWN_ESS_DEGREES_OF_FREEDOM
        if np.isnan(estimate.ess)
        else ess / _ESS_PER_DEGREE_OF_FREEDOM
    )
    multiplicity = estimate.test_count / _LEVEL_SHARES[statistic.kind]
    z = statistic.compute_z(estimate.mean, ess)
    limit = -special.stdtrit(nu, SIGNIFICANCE_LEVEL / 2 / multiplicity)
    expected, observed = (
        entry.marginal.convert_to_units(statistic, value) if entry else value
        for value in (statistic.mean, estimate.mean)
    )
    return Significance(
        quantity=statistic.description,
        variable=estimate.variable,
        kind=statistic.kind,
        expected=expected,
        observed=observed,
        z=z,
        limit=limit,
        p_value=min(2 * special.stdtr(nu, -abs(z)) * multiplicity, 1.0),
        ess=ess,
        failed=bool(abs(z) > limit),
        chains_disagree=estimate.homogeneity_p_value * multiplicity < SIGNIFICANCE_LEVEL,
        standard_error=math.sqrt(1 / ess + 1 / statistic.ess),
        entry=entry.summary if entry else None,
    )
