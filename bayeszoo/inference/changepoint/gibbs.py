"""The collapsed Gibbs sampler: initialization and adaptation around the compiled sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.recursion import Lattice
from bayeszoo.inference.changepoint.scan import scan_changes
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.changepoint.sweep import LARGE_MOVE_SIZE, Proposal, SweepState, run_sweeps
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run

# These constants and the multipliers below trade time for mixing. None affects the target.
_SEARCH_SWEEPS, _SEARCH_CANDIDATES, _SEARCH_WINDOW_SIZE = 24, 1000, 96
_WINDOW_SIZE, _LARGE_MOVE_PROBABILITY = 12, 0.12


@dataclass
class ChainState:
    rng: np.random.Generator
    locations: Ints
    sweep_state: SweepState
    starts: list[Ints] = field(default_factory=list)  # of the draws, whose lengths vary

    def pop_starts(self) -> Ints:
        starts, self.starts = self.starts, []
        return np.concatenate(starts)


class CollapsedKernel(Kernel[ChainState]):
    """Draws segmentations with the parameters integrated out. They are drawn when finalizing.

    The first adaptation window is a search with many candidates. Each window then moves the
    candidates towards the changes that the chains visited.
    """

    def __init__(self, posterior: Posterior, cores: int, progress: Progress) -> None:
        self.posterior, self.prior = posterior, posterior.prior
        changes = self.prior.changes
        log_odds = self.prior.log_odds or math.log((changes or 1) / self.prior.size)
        self._scan = scan_changes(posterior.segments, log_odds + 2, cores, progress)
        budget = math.inf if changes is None else _SEARCH_CANDIDATES + 12 * changes
        window_size = _SEARCH_WINDOW_SIZE if changes is None else _WINDOW_SIZE
        self._search_proposal = _create_proposal(self._scale_scan(6, budget), 32, window_size, 1.0)

    def _scale_scan(self, factor: float, max_total: float) -> Floats:
        return self._scan * min(factor, max_total / max(float(self._scan.sum()), 1e-300))

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> ChainState:
        if self.prior.changes is None:
            min_size, starts = int(self.prior.min_size[0]), [0]
            for position in np.flatnonzero(rng.random(len(self._scan)) < self._scan).tolist():
                if starts[-1] + min_size <= position <= self.prior.size - min_size:
                    starts.append(position)
            locations = np.array(starts[1:], np.int64)
        else:
            locations = self.prior.draw_locations(rng)
        return ChainState(
            rng, locations, self._create_sweep_state(self._search_proposal, locations)
        )

    def _create_sweep_state(self, proposal: Proposal, locations: Ints) -> SweepState:
        prior, expected_count = self.prior, proposal.cumulative_intensity[-1]
        node_count, max_free = 2 * proposal.window_size + 2, None
        if prior.changes is not None:
            # Twelve standard deviations above the expected number of candidates.
            node_count += prior.changes + int(expected_count + 12 * math.sqrt(expected_count)) + 50
            max_free = min(prior.changes, max(LARGE_MOVE_SIZE, 2 * proposal.window_size))
        segments = self.posterior.maximize_shared(locations)  # a copy that the chain may modify
        nodes = segments._replace(table=np.empty((len(segments.table), node_count)))
        lattice = Lattice.from_segments(nodes, prior.min_size, max_free, 0.0)
        bounds, candidates = np.empty((2, prior.size + 1), np.int64)
        buffers = bounds, candidates, np.empty(prior.size + 1, bool), np.empty(node_count, np.int64)
        return SweepState(segments, prior.log_odds, proposal, *buffers, lattice)

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        return {"changes": np.empty(count, np.int64)}

    def advance_state(self, state: ChainState, out: Draws, is_tuning: bool) -> None:
        counts, size, bounds = out["changes"], self.prior.size, state.sweep_state.bounds
        while len(counts):  # repeats only if the changes outgrow the buffer
            changes = len(state.locations)
            bounds[0], bounds[1 : changes + 1], bounds[changes + 1] = 0, state.locations, size
            starts = np.empty(size + 1 + len(counts) * (changes + 2), np.int64)
            sweep_count = run_sweeps(state.sweep_state, changes, state.rng, counts, starts)
            state.locations = bounds[1 : counts[sweep_count - 1] + 1].copy()
            state.starts.append(starts[: counts[:sweep_count].sum() + sweep_count].copy())
            counts = counts[sweep_count:]

    def get_adaptation_windows(self, tune: int) -> Sequence[int]:
        return [length for length in (_SEARCH_SWEEPS, tune // 4, tune - tune // 4) if length]

    def adapt_states(self, states: Sequence[ChainState], draws: Draws) -> None:
        lengths = draws["changes"].reshape(len(states), -1) + 1
        burn_in = lengths[:, : lengths.shape[1] // 4].sum(axis=1)
        starts = np.concatenate([s.pop_starts()[n:] for s, n in zip(states, burn_in, strict=True)])
        frequency = np.bincount(starts, minlength=self.prior.size + 1) / np.sum(starts == 0)
        segment_count = frequency.sum()
        intensity = 2.5 * frequency + self._scale_scan(3, 16 + 1.5 * segment_count)
        uniform_count = 2 + segment_count / 4
        proposal = _create_proposal(intensity, uniform_count, _WINDOW_SIZE, _LARGE_MOVE_PROBABILITY)
        for state in states:
            state.sweep_state = self._create_sweep_state(proposal, state.locations)

    def finalize_draws(self, states: Sequence[ChainState], draws: Draws, run: Run) -> Draws:
        starts = np.concatenate([state.pop_starts() for state in states])
        segmentations = Segmentations(draws["changes"], starts, self.prior.size)
        return self.posterior.draw_parameters(segmentations, run.rng)


def _create_proposal(
    intensity: Floats, uniform_count: float, window_size: int, large_move_probability: float
) -> Proposal:
    intensity = np.minimum(intensity, 4.0) + uniform_count / len(intensity)
    intensity[[0, -1]] = 0.0
    return Proposal(intensity, np.cumsum(intensity), window_size, large_move_probability)
