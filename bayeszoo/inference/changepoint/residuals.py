"""Tests of the assumption of independent noise around a piecewise constant level."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.changepoint.posterior import Posterior

_Z_LIMIT = 3.5  # a false positive rate of about 1 in 2,000 for each test
_SEASONALITY_ALPHA = 1e-4
_MIN_CORRELATION = 0.05  # a smaller one does not cause false changes
_MIN_SIZE = 16


def _compute_z_score(terms: Floats) -> float:
    """Return the self-normalized sum, which stays calibrated for skewed and sparse noise."""
    return float(terms.sum() / max(math.sqrt(np.square(terms).sum()), 1e-300))


class Residuals:
    """The observed values, standardized by the mean and sd of their segment."""

    def __init__(self, posterior: Posterior, segment: Ints) -> None:
        self.posterior, y = posterior, posterior.model.to_level_scale(posterior.data)
        self.size, self.positions = len(y), np.flatnonzero(np.isfinite(y))
        self.values, self.segment = y[self.positions], segment[self.positions]
        self.sizes = np.maximum(np.bincount(self.segment), 1)
        self.residual, self.sd = self._standardize_by_segment(self.values)

    def _compute_segment_means(self, x: Floats) -> Floats:
        return (np.bincount(self.segment, x) / self.sizes)[self.segment]

    def _standardize_by_segment(self, x: Floats) -> tuple[Floats, Floats]:
        # Measured from each segment's first value, so that a constant segment gives exact zeros.
        x = x - x[np.searchsorted(self.segment, np.arange(len(self.sizes)))][self.segment]
        x -= self._compute_segment_means(x)
        sd = np.sqrt(self._compute_segment_means(x * x))
        return x / np.where(sd > 0, sd, 1), sd

    def list_misfits(self) -> list[str]:
        if len(self.positions) < _MIN_SIZE or not self.residual.any():
            return []
        misfits = [self._detect_trend(), self._detect_seasonality(), self._detect_autocorrelation()]
        return [misfit for misfit in [*misfits, self._detect_overdispersion()] if misfit]

    def _detect_trend(self) -> str | None:
        time = self.positions.astype(float)
        if abs(_compute_z_score(self.residual * self._standardize_by_segment(time)[0])) > _Z_LIMIT:
            return "a trend within segments"
        # Steps fitted to a weak trend leave little residual slope, but fit no better than a line.
        weight = 1 / np.maximum(self.sd, 1e-3 * self.sd.max())
        precision = (weight / weight.max()) ** 2
        x, y = ((v - np.average(v, weights=precision)) * weight for v in (time, self.values))
        explained = np.sum(x * y) ** 2 / np.sum(x * x)
        loss = np.sum(y * y) - explained - np.sum((self.residual * self.sd * weight) ** 2)
        changes = len(self.sizes) - 1
        if changes and explained > _Z_LIMIT**2 and loss < 8 * (changes - 1) - 1:
            return "a trend (one straight line fits as well as the steps)"
        return None

    def _detect_seasonality(self) -> str | None:
        """Apply Fisher's periodogram test, and require a peak too narrow for autocorrelation."""
        padded = np.zeros(self.size)
        padded[self.positions] = self.residual
        power = np.abs(np.fft.rfft(padded)) ** 2
        peak = int(power[1:].argmax()) + 1
        if peak < 4 or power[peak] < power.mean() * math.log(len(power) / _SEASONALITY_ALPHA):
            return None
        radius = min(peak - 1, 25)
        neighbors = np.delete(power[peak - radius : peak + radius + 1], radius)
        if power[peak] < 2 * np.median(neighbors) * math.log(len(power) * 100):
            return None
        return f"seasonality with a period of about {self.size / peak:.3g} points"

    def _detect_autocorrelation(self) -> str | None:
        current, lagged = self.residual[1:], self.residual[:-1]
        # Subtracting a segment's mean induces a correlation of -1 / size.
        products = current * (lagged + current / self.sizes[self.segment[1:]])
        correlation = float(products.sum() / np.square(self.residual).sum())
        limit = max(_Z_LIMIT / math.sqrt(len(self.positions)), _MIN_CORRELATION)
        if abs(correlation) > limit and abs(_compute_z_score(products)) > _Z_LIMIT - 0.5:
            return f"autocorrelation ({correlation:.2f} at lag 1)"
        return None

    def _detect_overdispersion(self) -> str | None:
        data = self.posterior.data.select_points(self.positions)
        level = self._compute_segment_means(self.values)
        excess = self.posterior.model.compute_excess_variance(data, level)
        if _compute_z_score(excess) > _Z_LIMIT and excess.mean() > 0.1:
            return f"overdispersion (variance {1 + excess.mean():.2g} times the model's)"
        return None
