"""The beta prior of a success probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats


@dataclass(frozen=True)
class Beta:
    """One beta distribution, or an array of them."""

    alpha: Any
    beta: Any

    def compute_posterior(self, trials: Floats, successes: Floats) -> Beta:
        return Beta(self.alpha + successes, self.beta + (trials - successes))

    @property
    def moments(self) -> tuple[Any, Any]:
        """The mean and the variance."""
        total = self.alpha + self.beta
        mean = self.alpha / total
        return mean, mean * (1 - mean) / (total + 1)

    def draw_values(self, rng: np.random.Generator) -> Floats:
        # A draw can round to 0 or 1, where the log odds are infinite.
        return np.clip(rng.beta(self.alpha, self.beta), 1e-300, 1 - 2.0**-53)

    def declare_variable(self, name: str, dims: str) -> Any:
        import pymc as pm

        return pm.Beta(name, self.alpha, self.beta, dims=dims)

    def __str__(self) -> str:
        return f"Beta({self.alpha:.4g}, {self.beta:.4g})"
