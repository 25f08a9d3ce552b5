"""The exact posterior of a segmentation, by forward and backward passes in O(T) memory a layer."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint import recursion
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.recursion import MIN_PROBABILITY, Lattice
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.changepoint.segments import Segments
from bayeszoo.inference.numerics.moments import MixtureMoments


def count_exact_terms(posterior: Posterior) -> float:
    """Return the approximate number of terms in the forward passes, without pruning."""
    size, changes = posterior.prior.size, posterior.prior.changes
    quadratic_layers = 1 if changes is None else max(changes - 1, 0)
    return posterior.model.pass_count * (quadratic_layers * size**2 / 2 + 10 * size)


class _SegmentBatch(NamedTuple):
    layer: int  # the segments' index in their segmentation, or 0 if changes are not counted
    starts: Ints
    ends: Ints
    probability: Floats


class ExactSegmentation:
    """A mixture of lattices, one for each quadrature node of the shared variables."""

    def __init__(self, posterior: Posterior, progress: Progress) -> None:
        self.posterior, self.size, prior = posterior, posterior.prior.size, posterior.prior
        lattices: list[Lattice] = []

        def compute_log_total(segments: Segments) -> float:
            lattice = Lattice.from_segments(segments, prior.min_size, prior.changes, prior.log_odds)
            lattices.append(lattice)
            progress.start_stage("Summing over segmentations", self.size)
            for nodes in progress.iter_batches(self.size):
                first, stop = nodes.start + 1, nodes.stop + 1
                if lattice.is_counted:
                    recursion.run_forward(lattice, len(lattice.forward), first, stop)
                else:
                    recursion.run_pruned_forward(lattice, first, stop)
            return float(lattice.forward[-1, -1])

        log_weights = posterior.model.integrate_shared(posterior.segments, compute_log_total)
        self._log_total = float(np.logaddexp.reduce(list(log_weights.values())))
        self._components = [
            (lattices[index], math.exp(log_weight - self._log_total))
            for index, log_weight in log_weights.items()
        ]
        self._layer_count = len(lattices[0].forward)

    @property
    def log_evidence(self) -> float:
        data, model = self.posterior.data, self.posterior.model
        constant = model.compute_log_constant(data.select_points(np.isfinite(data.y)))
        return self._log_total - self.posterior.prior.log_normalizer + constant

    def compute_probability(self, locations: Ints) -> float:
        return math.exp(self.posterior.compute_log_weights(locations)[0] - self._log_total)

    def draw_segmentations(self, draw_count: int, rng: np.random.Generator) -> Segmentations:
        """Return independent draws."""
        lattices, weights = zip(*self._components, strict=True)
        if len(lattices) == 1:
            return self._sample_backward(lattices[0], draw_count, rng)
        counts = rng.multinomial(draw_count, weights / np.sum(weights))
        parts = [self._sample_backward(lattices[i], counts[i], rng) for i in np.flatnonzero(counts)]
        changes = np.concatenate([part.changes for part in parts])
        joined = Segmentations(changes, np.concatenate([part.starts for part in parts]), self.size)
        return joined.select_draws(rng.permutation(draw_count))

    def _sample_backward(
        self, lattice: Lattice, draw_count: int, rng: np.random.Generator
    ) -> Segmentations:
        """Draw the last segment of every draw, then the one before it, and so on."""
        steps: list[tuple[Ints, Ints]] = []
        active, nodes = np.arange(draw_count), np.full(draw_count, self.size)
        while len(active):
            order = np.argsort(nodes.astype(np.min_scalar_type(self.size)), kind="stable")
            active, nodes = active[order], nodes[order]
            layer = self._layer_count - max(len(steps), 1) if lattice.is_counted else 0
            starts = np.empty_like(nodes)
            recursion.draw_starts(lattice, layer, nodes, rng.random(len(nodes)), starts)
            steps.append((active, starts))
            active, nodes = active[starts > 0], starts[starts > 0]
        lengths = np.bincount(np.concatenate([active for active, _ in steps]))
        last, starts = np.cumsum(lengths) - 1, np.empty(lengths.sum(), np.int64)
        for offset, (active, step_starts) in enumerate(steps):
            starts[last[active] - offset] = step_starts
        return Segmentations(lengths - 1, starts, self.size)

    def _iter_segments(self, lattice: Lattice, weight: float) -> Iterator[_SegmentBatch]:
        """Yield the segments and their posterior probabilities, from the end of the series."""
        end_mass = np.zeros(self.size + 1)
        end_mass[-1] = weight
        if not lattice.is_counted:
            yield from self._propagate_backward(lattice, 0, end_mass, end_mass)
            return
        for index in range(self._layer_count - 1, 0, -1):
            start_mass = np.zeros_like(end_mass)
            yield from self._propagate_backward(lattice, index, end_mass, start_mass)
            end_mass = start_mass
        if len(ends := np.flatnonzero(end_mass)):
            yield _SegmentBatch(0, np.zeros_like(ends), ends, end_mass[ends])

    def _propagate_backward(
        self, lattice: Lattice, index: int, end_mass: Floats, start_mass: Floats
    ) -> Iterator[_SegmentBatch]:
        """Distribute each end's probability over the starts of its segment."""
        row = np.empty(self.size + 1)
        ends = np.flatnonzero(end_mass).tolist() if lattice.is_counted else range(self.size, 0, -1)
        for end in ends:
            if end_mass[end] <= MIN_PROBABILITY:
                continue
            layer = index + 1 if lattice.is_counted and end < self.size else index
            count = recursion.compute_start_probabilities(lattice, layer, end, row)
            probability, first = end_mass[end] * row[:count], lattice.earliest_start[end]
            mask = probability > MIN_PROBABILITY
            start_mass[first : first + count] += probability * mask
            if len(starts := first + np.flatnonzero(mask)):
                yield _SegmentBatch(index, starts, np.full(len(starts), end), probability[mask])

    @cached_property
    def start_probability(self) -> Floats:
        """P(segment k starts at t), or a single row if the number of changes is unknown."""
        probability = np.zeros((self._layer_count, self.size))
        for component in self._components:
            for batch in self._iter_segments(*component):
                np.add.at(probability[batch.layer], batch.starts, batch.probability)
        return np.minimum(probability, 1.0)

    @cached_property
    def count_probability(self) -> Floats:
        """P(0, 1, 2, ... changes), when their number is unknown."""
        joint = np.zeros((self.size + 1, 2))  # [t, n]: a segment starts at t, and n more follow it
        total = np.zeros(self.size + 1)
        for component in self._components:
            joint[:] = 0
            for batch in self._iter_segments(*component):
                end = batch.ends[0]
                pmf = np.append(0.0, joint[end]) if end < self.size else np.ones(1)
                pmf /= pmf.sum()
                low, high = np.flatnonzero(pmf > MIN_PROBABILITY)[[0, -1]] + [0, 1]
                if high > joint.shape[1]:
                    joint = np.pad(joint, [(0, 0), (0, high)])
                joint[batch.starts, low:high] += np.outer(batch.probability, pmf[low:high])
            total[: joint.shape[1]] += joint[0, : len(total)]
        return np.minimum(total[: np.flatnonzero(total)[-1] + 1], 1.0)

    def compute_moments(
        self, names: tuple[str, ...], positions: Ints | None
    ) -> dict[str, MixtureMoments]:
        """Return the variables' moments by segment or, if there are `positions`, at each."""
        model, length = (
            self.posterior.model,
            self._layer_count if positions is None else len(positions),
        )
        moments = {name: MixtureMoments(length) for name in names}
        for lattice, weight in self._components:
            for layer, starts, ends, probability in self._iter_segments(lattice, weight):
                statistics = model.compute_statistics(lattice.segments, starts, ends)
                conditional = model.compute_moments(lattice.segments, statistics)
                if positions is None:
                    for name, mixture in moments.items():
                        mixture.add_all(slice(layer, layer + 1), probability, *conditional[name])
                else:
                    covered = slice(0, np.searchsorted(positions, ends[0]))
                    counts = np.searchsorted(starts, positions[covered], side="right")
                    for name, mixture in moments.items():
                        mixture.add_leading(covered, probability, *conditional[name], counts)
        return moments
