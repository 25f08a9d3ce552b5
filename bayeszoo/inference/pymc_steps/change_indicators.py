"""The prior on an unknown number of changes, as a PyMC distribution."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.utils import normalize_size_param

from bayeszoo.inference.changepoint.segmentations import LocationPrior


class _ChangeIndicatorsRV(SymbolicRandomVariable):
    name = "change_indicators"
    extended_signature = "[rng],[size],(t),(k),(),(),()->[rng],(t)"

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any = None, rng: Any = None) -> Any:
        zeros, count_probability, min_size, _, _ = parameters
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        next_rng, changes = pt.random.categorical(count_probability, rng=rng, return_next_rng=True)
        gap_count = zeros.shape[0] - (min_size - 1) * (changes + 1) - 1
        next_rng, keys = pt.random.uniform(size=(gap_count,), rng=next_rng, return_next_rng=True)
        reserved = (min_size - 1) * (1 + pt.arange(changes))
        locations = pt.sort(pt.argsort(keys)[:changes]) + 1 + reserved
        inputs = [rng, size, *parameters]
        return cls(inputs=inputs, outputs=[next_rng, zeros[locations].set(1)])(*inputs)


class ChangeIndicators(pm.Discrete):
    """1 where a new segment starts: independent indicators, conditioned on `min_size`."""

    rv_type = _ChangeIndicatorsRV
    rv_op = _ChangeIndicatorsRV.rv_op

    @classmethod
    def dist(cls, prior: LocationPrior, **kwargs: Any) -> Any:
        zeros = np.zeros(prior.size, np.int64)
        log_weights = np.array([prior.log_odds, prior.log_normalizer])
        parameters = [zeros, prior.count_probability, prior.min_size[0], *log_weights]
        return super().dist([pt.as_tensor(parameter) for parameter in parameters], **kwargs)

    def support_point(rv: Any, size: Any, zeros: Any, *_: Any) -> Any:
        return zeros

    def logp(
        value: Any, zeros: Any, counts: Any, min_size: Any, log_odds: Any, log_normalizer: Any
    ) -> Any:
        bounds = pt.concatenate([[0], pt.flatnonzero(value), value.shape])
        is_valid = pt.all(pt.diff(bounds) >= min_size) & pt.all((value >= 0) & (value <= 1))
        return pt.switch(is_valid, value.sum() * log_odds - log_normalizer, -np.inf)
