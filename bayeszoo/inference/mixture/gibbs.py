"""The kernel around the compiled sweep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.progress import Progress
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mixture.parameters import ParameterDraws, Prior
from bayeszoo.inference.mixture.points import Points
from bayeszoo.inference.mixture.search import count_trials, find_main_mode
from bayeszoo.inference.mixture.sweep import SweepState, fill_draws

_MAX_THINNING, _MAX_FLOPS_PER_DRAW = 100, 1_000_000
_EXP_FLOPS = 10  # the cost of one exponential
_NO_ALLOCATIONS = np.empty((0, 0), np.int8)


@dataclass
class Chain:
    state: SweepState
    rng: np.random.Generator
    thinning: int = 1


def _estimate_autocorrelation_time(weights: Floats) -> float:
    """Return the maximum over the sorted weights, from 6 batch means in each chain's last 3/4."""
    if (length := weights.shape[1] // 8) < 10:
        return 1.0
    batches = np.sort(weights[:, -6 * length :]).reshape(-1, length, weights.shape[2])
    between, within = batches.mean(axis=1).var(axis=0), batches.var(axis=1).mean(axis=0)
    return length * (between / np.maximum(within, 1e-300)).max()


@dataclass(frozen=True)
class MixtureKernel(Kernel[Chain]):
    """Draws the parameters given the allocations, and then every allocation in one pass."""

    prior: Prior
    points: Points
    keep_z: bool = True

    def count_initialization_steps(self) -> int:
        return count_trials(self.prior)

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> Chain:
        """Search independently, so that chains which agree are evidence of one main mode."""
        find_main_mode(state := SweepState.create_empty(self.prior, self.points), rng, progress)
        return Chain(state, rng)

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        draws = ParameterDraws.create_empty(self.prior, count)._asdict()
        if self.keep_z and not is_tuning:
            draws["z"] = np.empty((count, self.points.size), np.int8)
        return draws

    def advance_state(self, chain: Chain, out: Draws, is_tuning: bool) -> None:
        draws, z = ParameterDraws.from_dict(out), out.get("z", _NO_ALLOCATIONS)
        fill_draws(chain.state, chain.rng, chain.thinning, draws, z)

    def get_adaptation_windows(self, tune: int) -> Sequence[int]:
        return [tune]

    def adapt_states(self, chains: Sequence[Chain], draws: Draws) -> None:
        """Thin the chains if sweeps are cheap and the sorted weights mix slowly."""
        (count, d), covariance_count = self.prior.shape, self.prior.normal.covariance_count
        sweep_flops = self.points.size * count * (_EXP_FLOPS + (d**2 if covariance_count else d))
        budget = _MAX_FLOPS_PER_DRAW / sweep_flops
        tau = _estimate_autocorrelation_time(draws["weights"].reshape(len(chains), -1, count))
        # Heuristic: none below tau = 4.5, then rising to 3 tau, as batch means underestimate tau.
        thinning = min(tau**2 / (10 if tau < 4.5 else 3), 3 * tau, _MAX_THINNING, budget)
        if covariance_count > 1:  # these chains make rare, long excursions that tuning can miss
            thinning = max(thinning, min(4 + d**2 / 4, budget / 2))
        for chain in chains:
            chain.thinning = max(1, int(thinning))
