"""R-hat, effective sample size and divergences, and the convergence status derived from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Bools, select_evenly_spaced
from bayeszoo.core.formatting import format_count, format_list
from bayeszoo.core.lazy_types import PyMCModel
from bayeszoo.diagnostics.scalars import list_entry_names, stack_entries

MIN_DRAWS = 4  # per chain; below this ArviZ returns NaN

# R-hat squared is about 1 + 2 / (ESS per chain), so these two limits are equally strict.
_MAX_R_HAT, _MIN_ESS_PER_CHAIN = 1.02, 50
_MAX_ENTRIES = 8  # diagnosed for each variable, which keeps a long vector cheap
_MIN_CHANGE_RATE = 0.01  # a chain that changes less often, and under 50 times, counts as constant
_SCREENING_BLOCKS = 8  # per chain
# Screening thins the draws, but not below these counts in all and per chain.
_MIN_SCREENED_VALUES, _MIN_SCREENED_DRAWS = 10**7, 128


def _compute_ess(draws: Array, method: str) -> float:
    """Return the ESS of a (chain, draw) array, or NaN if it is constant or too short."""
    from arviz_stats.base import array_stats

    low, high = float(draws.min()), float(draws.max())
    if not low < high or draws.shape[1] < MIN_DRAWS:
        return np.nan
    return float(array_stats.ess((draws - low) / (high - low), method=method))


def compute_bulk_ess(draws: Array) -> float:
    return _compute_ess(draws, "bulk")


def compute_mean_ess(draws: Array) -> float:
    """Return the ESS of the mean, at most `draws.size`: a larger estimate is usually noise."""
    return float(np.minimum(_compute_ess(draws, "mean"), draws.size))


def compute_r_hat(draws: Array) -> float:
    """Return the rank-normalized R-hat. The halves of a single chain count as two chains."""
    from arviz_stats.base import array_stats

    if len(draws) == 1:
        draws = draws[0, draws.shape[1] % 2 :].reshape(2, -1)
    if draws.min() == draws.max() or draws.shape[1] < MIN_DRAWS:
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(array_stats.rhat(draws.astype(float)))


def select_least_converged(draws: Array, count: int) -> Array:
    """Return the indices of the `count` entries whose block means differ most."""
    if len(draws) <= count:
        return np.arange(len(draws))
    thinning = min(draws.size // _MIN_SCREENED_VALUES, draws.shape[2] // _MIN_SCREENED_DRAWS)
    draws = draws[:, :, :: max(thinning, 1)]
    blocks = np.array_split(draws, min(_SCREENING_BLOCKS, draws.shape[2]), axis=2)
    between = np.concatenate([block.mean(axis=2) for block in blocks], axis=1).var(axis=1)
    return np.argsort(-between / np.maximum(draws.var(axis=(1, 2)), 1e-300))[:count]


@dataclass(frozen=True)
class Convergence:
    """`failures` are diagnostics beyond their limits; `unknowns` say why some are undefined."""

    failures: list[str]
    unknowns: list[str]

    @property
    def status(self) -> Literal["converged", "not converged", "not assessable"]:
        if self.failures:
            return "not converged"
        return "not assessable" if self.unknowns else "converged"

    @property
    def problems(self) -> list[str]:
        return self.failures + self.unknowns

    def __str__(self) -> str:
        causes = "; ".join(self.problems)
        match self.status:
            case "not converged":
                return (
                    f"The chains have not converged: {causes}. Increase draws and tune, or use "
                    "another method."
                )
            case "not assessable":
                return f"Convergence is not assessable: {causes}."
            case "converged":
                return (
                    f"The chains have converged: R-hat is at most {_MAX_R_HAT}, and the effective "
                    f"sample size is at least {_MIN_ESS_PER_CHAIN} per chain."
                )


def assess_convergence(
    idata: xr.DataTree,
    get_monitored: Callable[[xr.Dataset], xr.Dataset],
    build_pymc_model: Callable[[], PyMCModel],
) -> Convergence:
    """Assess a fit. R-hat and ESS are computed on `get_monitored(posterior)`."""
    posterior, failures = idata.children["posterior"].to_dataset(), _describe_divergences(idata)
    continuous = [variable for variable in posterior.values() if variable.dtype.kind == "f"]
    if non_finite := [v.name for v in continuous if not np.isfinite(v.to_numpy()).all()]:
        cause = f"some draws of {format_list(non_finite)} are NaN or infinite"
        return Convergence(failures, [cause])
    min_draws = MIN_DRAWS * (2 if posterior.sizes["chain"] == 1 else 1)
    if (draw_count := posterior.sizes["draw"]) < min_draws:
        cause = f"R-hat needs at least {min_draws} draws per chain, got {draw_count}"
        return Convergence(failures, [cause])

    unknowns = []
    constant = {v.name: mask for v in continuous if (mask := _find_constant_entries(v)).any()}
    if constant:
        model = build_pymc_model()
        discrete = [model.values_to_rvs[value] for value in model.discrete_value_vars]
        exempt = {variable.name for variable in (*model.deterministics, *discrete)}
        names = [
            list_entry_names(posterior[name])[index]
            for name, mask in constant.items()
            if name not in exempt
            for index in np.flatnonzero(mask)[:_MAX_ENTRIES]
        ]
        unknowns += [f"a chain is constant in {format_list(names)}, or nearly"] if names else []

    entries: dict[str, Array] = {}
    for variable in get_monitored(posterior).values():
        names, draws = list_entry_names(variable), stack_entries(variable)
        entries |= {names[i]: draws[i] for i in select_least_converged(draws, _MAX_ENTRIES)}
    r_hat, ess = (
        pd.Series(map(compute, entries.values()), list(entries), float).dropna()
        for compute in (compute_r_hat, compute_bulk_ess)
    )
    if r_hat.empty or ess.empty:
        return Convergence(failures, unknowns or ["every monitored variable is constant"])
    if r_hat.max() > _MAX_R_HAT:
        failures.append(f"R-hat is {r_hat.max():.3g} for {r_hat.idxmax()}")
    if ess.min() < _MIN_ESS_PER_CHAIN * posterior.sizes["chain"]:
        failures.append(f"the effective sample size is {ess.min():.0f} for {ess.idxmin()}")
    return Convergence(failures, unknowns)


def _describe_divergences(idata: xr.DataTree) -> list[str]:
    stats = idata.children.get("sample_stats")
    count = int(stats["diverging"].sum()) if stats is not None and "diverging" in stats else 0
    return [f"NUTS had {format_count(count, 'divergence')}"] if count else []


def _find_constant_entries(variable: xr.DataArray) -> Bools:
    """Mark the entries that are constant, or nearly, within any chain."""
    draws = stack_entries(variable)
    length = draws.shape[2]
    thinned = draws[..., select_evenly_spaced(length, 2 * _MIN_ESS_PER_CHAIN)]
    # Cheap, and excludes nearly all: 100 draws of a chain with under 50 changes have a repeat.
    is_constant = (thinned[..., 1:] == thinned[..., :-1]).any(axis=(1, 2))
    change_counts = np.count_nonzero(np.diff(draws[is_constant]), axis=2).min(axis=1)
    is_constant[is_constant] = change_counts < min(_MIN_CHANGE_RATE * length, _MIN_ESS_PER_CHAIN)
    if variable.ndim > 3:  # triangular and correlation matrices have structural zeros and ones
        is_constant[is_constant] = ~np.isin(draws[is_constant], (0, 1)).all(axis=(1, 2))
    return is_constant
