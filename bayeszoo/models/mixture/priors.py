"""Validation of the mixture's priors, and defaults that are scaled to the data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core import validation
from bayeszoo.core.arrays import Floats, select_evenly_spaced
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.limits import MAX_MAGNITUDE, MAX_SCALE_RATIO
from bayeszoo.core.validation import create_argument_error
from bayeszoo.inference.conjugate.normal_inverse_wishart import NormalPrior
from bayeszoo.inference.mcmc.chains import initialize_chains
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.mixture.gibbs import MixtureKernel
from bayeszoo.inference.mixture.parameters import Prior
from bayeszoo.inference.mixture.points import Points
from bayeszoo.models.arguments import validate_numbers

MAX_PRIOR_DISTANCE = 1e6  # in sds; its square leaves 4 of float64's 16 digits for the scatter
_WARNING_DISTANCE = 4  # in sds
_MAX_CONCENTRATION = 1e6  # each weight then has a relative prior sd below 0.1%
_PILOT_SIZE, _MIN_CLUSTER_SIZE = 2000, 5
_EXTRA_NU = 4.0  # nu - d: the least integer for which a covariance has a finite prior variance


@dataclass(frozen=True)
class Priors:
    """The priors in the data's units. The arrays have one value per feature."""

    components: int
    concentration: float
    mean: Floats
    sd: Floats  # infinite for the flat prior
    unit: Floats  # the known sigma, or s0
    nu: float  # 0 if sigma is known
    is_shared: bool

    @property
    def is_flat(self) -> bool:
        return bool(np.isinf(self.sd[0]))

    @property
    def standardized(self) -> Prior:
        """The prior of `(x - mean) / unit`."""
        covariance_count = 1 if self.is_shared else self.components if self.nu else 0
        normal = NormalPrior((self.unit / self.sd) ** 2, self.nu, covariance_count)
        return Prior(np.full(self.components, self.concentration), normal)

    def as_arguments(self) -> dict[str, Any]:
        mean_prior = "flat" if self.is_flat else (_to_argument(self.mean), _to_argument(self.sd))
        common = {"concentration": self.concentration, "mean_prior": mean_prior}
        if not self.nu:
            return common | {"sigma": _to_argument(self.unit)}
        sigma = "shared" if self.is_shared else None
        return common | {"sigma": sigma, "variance_prior": (self.nu, _to_argument(self.unit**2))}


def _to_argument(values: Floats) -> float | list[float]:
    return values.tolist() if np.ptp(values) else float(values[0])


def _validate_vector(name: str, value: Any, d: int, validate: Callable[..., float]) -> Floats:
    if (numbers := validate_numbers(name, value, validate)).size not in (1, d):
        raise create_argument_error(name, f"one number, or one for each of the {d} columns", value)
    return np.resize(numbers, d)


def _find_pilot_clusters(x: Floats, sd: Floats, count: int) -> list[Floats]:
    """Cluster `x` by a seeded search, under a vague prior on mu and with s0 = sd / (6 count)."""
    normal = NormalPrior(np.full(len(sd), 1e-3), len(sd) + _EXTRA_NU, count)
    points = Points.from_array((x - x.mean(axis=0)) / sd * 6 * count, count)
    kernel = MixtureKernel(Prior(np.ones(count), normal), points)
    (chain,) = initialize_chains(kernel, Run.from_arguments(chains=1, random_seed=0))
    return [x[chain.state.z == k] for k in range(count)]


def _estimate_noise_variance(x: Floats, component_count: int) -> Floats:
    """Return each feature's geometric mean variance within pilot clusters.

    It is capped at 6 times the least variance in any cluster given the other features, so that the
    prior does not dominate the posterior of a narrow cluster.
    """
    x = x[select_evenly_spaced(len(x), _PILOT_SIZE)]
    x, span, d = x[np.lexsort(x.T)], np.ptp(x, axis=0), x.shape[1]  # independent of the row order
    if (min_span := span.min(where=span > 0, initial=1)) < 1 / MAX_MAGNITUDE:
        requirement = f"0 or at least {1 / MAX_MAGNITUDE:g}"
        raise create_argument_error(
            "Each column's range", requirement, float(min_span), "Rescale x."
        )
    sd = np.where(span > 0, x.std(axis=0), 1.0)
    clusters = _find_pilot_clusters(x, sd, component_count)
    variance = (sd / component_count) ** 2
    for j in range(d):
        if samples := [
            c[:, j] for c in clusters if len(c) >= _MIN_CLUSTER_SIZE and np.ptp(c[:, j])
        ]:
            logs = [np.log(sample.var(ddof=1)) for sample in samples]
            variance[j] = np.exp(np.average(logs, weights=[len(s) ** 0.5 for s in samples]))
    for cluster in clusters:
        # A correlation matrix needs several times more rows than columns.
        if len(cluster) >= 20 + 2 * d and (varies := np.ptp(cluster, axis=0) > 0).any():
            correlation = np.atleast_2d(np.corrcoef(cluster[:, varies].T))
            unexplained = 1 / np.diag(np.linalg.inv(correlation + 1e-9 * np.eye(len(correlation))))
            conditional_variance = unexplained * cluster[:, varies].var(axis=0)
            variance[varies] = np.minimum(variance[varies], 6 * conditional_variance)
    return variance


def is_shared(sigma: Any) -> bool:
    if isinstance(sigma, str) and sigma != "shared":
        raise create_argument_error("sigma", "a number, 'shared' or None", sigma)
    return isinstance(sigma, str)


def _validate_concentration(value: Any) -> float:
    numbers = np.unique(validate_numbers("concentration", value, validation.validate_prior_weight))
    if len(numbers) != 1 or numbers[0] > _MAX_CONCENTRATION:
        requirement = f"one number of at most {_MAX_CONCENTRATION:g}"
        raise create_argument_error(
            "concentration", requirement, value, "The components are interchangeable."
        )
    return float(numbers[0])


def _resolve_noise_prior(x: Floats, count: int, sigma: Any, prior: Any) -> tuple[float, Floats]:
    """Return `nu` and `unit`."""
    d = x.shape[1]
    if sigma is not None and not is_shared(sigma):
        if prior is not None:
            raise create_argument_error("variance_prior", "None if sigma is a number", prior)
        return 0.0, _validate_vector("sigma", sigma, d, validation.validate_scale)
    if prior is None:
        # The prior mean of a variance, nu s0^2 / (nu - d - 1), then equals its estimate.
        nu = d + _EXTRA_NU
        return nu, np.sqrt((nu - d - 1) * _estimate_noise_variance(x, count) / nu)
    raw_nu, square = validation.validate_pair("variance_prior", prior, "nu, s0^2")
    unit = np.sqrt(
        _validate_vector("variance_prior's s0^2", square, d, validation.validate_variance)
    )
    if (nu := validation.validate_prior_weight("variance_prior's nu", raw_nu)) <= d - 1:
        raise InputError(f"variance_prior's nu must exceed {d - 1} for {d} columns, got {nu:g}.")
    return nu, unit


def resolve_priors(
    x: Floats, count: int, sigma: Any, concentration: Any, mean_prior: Any, variance_prior: Any
) -> Priors:
    """Validate the prior arguments for `count` components, and scale the omitted ones to `x`."""
    d, concentration = x.shape[1], _validate_concentration(concentration)
    nu, unit = _resolve_noise_prior(x, count, sigma, variance_prior)
    if isinstance(mean_prior, str):
        if mean_prior != "flat" or nu:
            requirement = "a pair (mean, sd), or 'flat' if sigma is a number"
            raise create_argument_error("mean_prior", requirement, mean_prior)
        mean, sd = np.median(x, axis=0), np.full(d, np.inf)
    elif mean_prior is None:
        mean = x.mean(axis=0)
        sd = np.max([np.abs(x - mean).max(axis=0), 2 * x.std(axis=0), 2 * unit], axis=0)
        sd = unit * (sd / unit).max() if nu else sd
    else:
        raw_mean, raw_sd = validation.validate_pair("mean_prior", mean_prior, "mean, sd")
        mean = _validate_vector("mean_prior's mean", raw_mean, d, validation.validate_location)
        sd = _validate_vector("mean_prior's sd", raw_sd, d, validation.validate_scale)
        if nu and variance_prior is None:
            unit = sd * np.exp(np.log(unit / sd).mean())
        if nu and not np.allclose(sd / unit, sd[0] / unit[0], rtol=1e-6, atol=0):
            raise create_argument_error(
                "mean_prior's sd", "proportional to variance_prior's s0", raw_sd
            )
    # The first two ratios are multiplied together, so each is limited to a square root.
    for name, ratio, limit in (
        ("|x - mean_prior's mean| / sigma", np.abs(x - mean) / unit, MAX_SCALE_RATIO**0.5),
        ("sigma / mean_prior's sd", unit / sd, MAX_SCALE_RATIO**0.5),
        ("mean_prior's sd / sigma", (sd / unit)[np.isfinite(sd)], MAX_SCALE_RATIO),
    ):
        if (largest := ratio.max(initial=0)) > limit:
            raise InputError(
                f"{name} must be at most {limit:g}, got {largest:.3g}. Check the units."
            )
    return Priors(count, concentration, mean, sd, unit, nu, is_shared(sigma))


def check_prior_conflict(x: Floats, priors: Priors) -> None:
    """Warn if the data contradict `mean_prior`, which usually means that its units are wrong."""
    distance = np.median(np.abs(x - priors.mean), axis=0) / np.hypot(priors.sd, priors.unit)
    if distance[j := distance.argmax()] > _WARNING_DISTANCE:
        message = (
            f"mean_prior has mean {priors.mean[j]:g} and sd {priors.sd[j]:g}, far from data with "
            f"median {np.median(x[:, j]):g}. Check its units, or omit it."
        )
        if priors.nu and distance[j] > MAX_PRIOR_DISTANCE:
            raise InputError(message)
        emit_warning(message, ModelWarning)
