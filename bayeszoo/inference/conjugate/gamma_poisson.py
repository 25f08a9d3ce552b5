"""The gamma prior of a Poisson rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats


@dataclass(frozen=True)
class Gamma:
    """One gamma distribution, or an array of them."""

    shape: Any
    rate: Any

    def compute_posterior(self, exposure: Floats, total: Floats) -> Gamma:
        """Return the conjugate update for `total` events in `exposure` units of time."""
        return Gamma(self.shape + total, self.rate + exposure)

    @property
    def moments(self) -> tuple[Any, Any]:
        """The mean and the variance."""
        return self.shape / self.rate, self.shape / self.rate**2

    def draw_values(self, rng: np.random.Generator) -> Floats:
        # With a small shape, a draw can underflow to 0, where the log density is undefined.
        return np.maximum(rng.standard_gamma(self.shape) / self.rate, 1e-300)

    def declare_variable(self, name: str, dims: str) -> Any:
        import pymc as pm

        return pm.Gamma(name, self.shape, self.rate, dims=dims)

    def __str__(self) -> str:
        return f"Gamma(shape={self.shape:.4g}, rate={self.rate:.4g})"
