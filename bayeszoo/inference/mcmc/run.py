"""The validated settings of one fit."""

import os
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeszoo.core.arrays import Seed
from bayeszoo.core.limits import MAX_CHAINS, MAX_ITERATIONS
from bayeszoo.core.progress import Progress
from bayeszoo.core.random import resolve_seed
from bayeszoo.core.validation import validate_integer


@dataclass(frozen=True)
class Run:
    """What a sampler receives. Its draws depend on `seed`, and never on `cores`.

    Attributes
    ----------
    draws, tune : int
        The iterations that each chain keeps, and discards before those.
    chains, cores : int
        The number of chains, and how many run at once.
    seed : int
        The seed of `rng`.
    rng : numpy.random.Generator
        The only source of randomness.
    progress : Progress
        The progress bar.
    """

    draws: int
    tune: int
    chains: int
    cores: int
    seed: int
    rng: np.random.Generator
    progress: Progress

    @classmethod
    def from_arguments(
        cls,
        draws: int = 1000,
        tune: int = 1000,
        chains: int = 4,
        cores: int | None = None,
        random_seed: Seed = None,
        progressbar: bool = False,
    ) -> Self:
        """Validate the arguments of `fit`."""
        draws = validate_integer("draws", draws, 1, MAX_ITERATIONS)
        tune = validate_integer("tune", tune, 0, MAX_ITERATIONS)
        chains = validate_integer("chains", chains, 1, MAX_CHAINS)
        cores = (os.process_cpu_count() or 1) if cores is None else cores
        cores = min(chains, validate_integer("cores", cores, 1))
        seed = resolve_seed(random_seed)
        rng = np.random.default_rng(seed)
        return cls(draws, tune, chains, cores, seed, rng, Progress(progressbar))

    @property
    def total_draws(self) -> int:
        return self.chains * self.draws
