"""One change-point problem: the data, their segment model and the prior on the segmentation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.changepoint.segment_models.base import Observations, SegmentModel
from bayeszoo.inference.changepoint.segmentations import LocationPrior, Segmentations
from bayeszoo.inference.changepoint.segments import Segments
from bayeszoo.inference.mcmc.kernel import Draws

_BLOCK_SIZE = 5000  # segments, so that temporary arrays stay in the processor's cache


@dataclass(frozen=True)
class Posterior:
    data: Observations
    model: SegmentModel
    prior: LocationPrior

    @cached_property
    def segments(self) -> Segments:
        return self.model.build_segments(self.data)

    def draw_parameters(self, draws: Segmentations, rng: np.random.Generator) -> Draws:
        """Return the arrays of `draws`, and each variable with one value per segment."""
        parameters = {name: np.empty(len(draws.starts)) for name in self.model.variables}
        draws_per_block = max(1, _BLOCK_SIZE * len(draws.changes) // len(draws.starts))
        for offset in range(0, len(draws.changes), draws_per_block):
            first = draws.first_segment[offset : offset + draws_per_block]
            block = slice(first[0], first[-1] + draws.changes[offset + len(first) - 1] + 1)
            starts, ends = draws.starts[block], draws.ends[block]
            statistics = self.model.compute_statistics(self.segments, starts, ends)
            for name, values in self.model.draw_parameters(
                statistics, first - first[0], rng
            ).items():
                parameters[name][block] = values
        return draws.to_draws() | parameters

    def compute_log_weights(self, locations: Ints) -> Floats:
        """Return the unnormalized log probability of each row of `locations`."""
        draws = Segmentations.from_locations(locations, self.prior.size)
        log_marginals = self.model.compute_log_marginals(self.segments, draws)
        return log_marginals + self.prior.log_odds * draws.changes

    def maximize_shared(self, locations: Ints) -> Segments:
        draw = Segmentations.from_locations(locations, self.prior.size)
        return self.model.maximize_shared(self.segments, draw)
