"""The exact posterior of a variance."""

from typing import Any, NoReturn

import numpy as np
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.validation import validate_probability, validate_variance
from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare
from bayeszoo.models.arguments import validate_numbers


def validate_variances(variance: Any) -> Floats:
    return validate_numbers("variance", variance, validate_variance)


class ExactVariance:
    """The scaled inverse chi-square posterior of a variance.

    Attributes
    ----------
    nu : float
        The degrees of freedom.
    scale : float
        The scale, in units of the variance.
    discrete : tuple
        Empty, since no variable has a `pmf`.
    """

    discrete = ()

    def __init__(self, posterior: InverseChiSquare, log_evidence: float | None) -> None:
        self._posterior, self._log_evidence = posterior, log_evidence
        self.nu, self.scale = posterior.nu, posterior.scale

    def __repr__(self) -> str:
        return f"ScaledInvChi2({self.nu:,.10g}, {self.scale:.7g})"

    @property
    def mean(self) -> xr.Dataset:
        """The posterior mean as an xarray.Dataset; infinite, with a warning, if `nu` <= 2."""
        return self._label_moment("mean", self._posterior.mean, 2)

    @property
    def sd(self) -> xr.Dataset:
        """The posterior sd as an xarray.Dataset; infinite, with a warning, if `nu` <= 4."""
        return self._label_moment("sd", self._posterior.sd, 4)

    @property
    def mode(self) -> xr.Dataset:
        """The posterior mode, as an xarray.Dataset."""
        return xr.Dataset({"variance": self._posterior.mode})

    def _label_moment(self, name: str, value: float, min_nu: int) -> xr.Dataset:
        if self.nu <= min_nu:
            emit_warning(
                f"The posterior {name} does not exist, and is given as infinite: it needs nu > "
                f"{min_nu}, got {self.nu:g}. Use median or interval.",
                ModelWarning,
            )
        return xr.Dataset({"variance": value})

    @property
    def median(self) -> float:
        """The posterior median, as a float."""
        return float(self._posterior.compute_quantile(0.5))

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood, as a float. It needs a proper prior."""
        if self._log_evidence is None:
            raise InputError("An improper prior has no evidence. Give variance_prior=(nu, s0^2).")
        return self._log_evidence

    def pmf(self, name: str) -> NoReturn:
        """Raise InputError, since the variance is continuous.

        Parameters
        ----------
        name : str
            The name of a variable.
        """
        raise InputError("pmf needs a discrete variable, but variance is continuous. Use density.")

    def interval(self, prob: float = 0.95) -> tuple[float, float]:
        """Compute the equal-tailed credible interval.

        Parameters
        ----------
        prob : float, default 0.95
            Its posterior probability.

        Returns
        -------
        (float, float)
            The lower and upper limits.
        """
        tail = (1 - validate_probability("prob", prob)) / 2
        low, high = self._posterior.compute_quantile([tail, 1 - tail]).tolist()
        return low, high

    def log_density(self, variance: Any) -> Floats:
        """Evaluate the log posterior density.

        Parameters
        ----------
        variance : float or array_like
            Positive values of the variance.

        Returns
        -------
        numpy.ndarray
            The log density, with the shape of `variance`.
        """
        return self._posterior.compute_log_density(validate_variances(variance))

    def density(self, variance: Any) -> Floats:
        """Evaluate the posterior density.

        Parameters
        ----------
        variance : float or array_like
            Positive values of the variance.

        Returns
        -------
        numpy.ndarray
            The density, with the shape of `variance`.
        """
        return np.exp(self.log_density(variance))
