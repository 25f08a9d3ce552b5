"""Means and variances of mixture distributions, accumulated without cancellation."""

import numpy as np

from bayeszoo.core.arrays import Floats


class MixtureMoments:
    """An array of mixtures, each accumulating one component at a time."""

    def __init__(self, mixtures: int) -> None:
        self.weight = np.zeros(mixtures)
        self._mean = np.zeros(mixtures)
        self._scatter = np.zeros(mixtures)
        self._unbounded = np.zeros(mixtures, bool)

    def add(self, mixtures: slice, weight: Floats, mean: Floats, scatter: Floats) -> None:
        """`scatter` is the component's weight times its variance."""
        self._unbounded[mixtures] |= np.isinf(mean)
        total = self.weight[mixtures] + weight
        fraction = weight / np.maximum(total, 1e-300)
        deviation = np.where(np.isfinite(mean), mean, 0.0) - self._mean[mixtures]
        self._scatter[mixtures] += scatter + deviation**2 * fraction * self.weight[mixtures]
        self._mean[mixtures] += deviation * fraction
        self.weight[mixtures] = total

    def add_all(self, mixtures: slice, weight: Floats, mean: Floats, variance: Floats) -> None:
        """Add all these components to each of `mixtures`."""
        total = weight.sum(keepdims=True)
        if np.isinf(mean).any():
            self.add(mixtures, total, np.array(np.inf), np.array(np.inf))
            return
        center = mean[weight.argmax()]
        deviation = mean - center  # about the heaviest part, so that the sums do not cancel
        shift = weight @ deviation / total
        deviation -= shift
        self.add(mixtures, total, center + shift, weight @ (variance + deviation * deviation))

    def add_leading(
        self, mixtures: slice, weight: Floats, mean: Floats, variance: Floats, counts: np.ndarray
    ) -> None:
        """Add the first `counts` of these components to each of `mixtures`."""
        finite = np.where(np.isfinite(mean), mean, 0.0)
        # Sums are taken about the heaviest part, so that they do not cancel.
        center = finite[weight.argmax()]
        terms = [weight, weight * (mean - center), weight * (variance + (finite - center) ** 2)]
        sums = np.zeros((3, len(weight) + 1))
        np.cumsum(terms, axis=1, out=sums[:, 1:])
        total, first, second = sums[:, counts]
        shift = first / np.maximum(total, 1e-300)
        correction = total * np.where(np.isfinite(shift), shift, 0.0) ** 2
        self.add(mixtures, total, center + shift, np.maximum(second - correction, 0.0))

    @property
    def mean(self) -> Floats:
        return np.where(self._unbounded, np.inf, self._mean)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self._scatter / self.weight)
