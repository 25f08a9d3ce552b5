"""The interface between a Markov kernel and the loops that run it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Array
from bayeszoo.core.progress import Progress
from bayeszoo.inference.mcmc.run import Run

type Draws = dict[str, Array]  # by name, with the iterations along the first axis


class Kernel[State](ABC):
    """A Markov kernel. `run_chains` and `KernelStep` supply the loops around it.

    A kernel is immutable and shared by threads. All that a chain changes, including its generator
    and its tuned parameters, is in its `State`.
    """

    @abstractmethod
    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> State:
        """Return a dispersed initial state that draws from `rng`."""

    @abstractmethod
    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        """Return the arrays that `count` iterations of `advance_state` fill."""

    @abstractmethod
    def advance_state(self, state: State, out: Draws, is_tuning: bool) -> None:
        """Run one iteration for each row of `out`. Splitting `out` must not change the draws."""

    def count_initialization_steps(self) -> int:
        """Return how far `initialize_state` advances its progress bar."""
        return 0

    def get_adaptation_windows(self, tune: int) -> Sequence[int]:
        """Return the lengths of the tuning windows, if the kernel adapts between them."""
        return ()

    def adapt_states(self, states: Sequence[State], draws: Draws) -> None:  # noqa: B027
        """Tune all the states from the draws of one window, which are ordered by chain."""

    def finalize_draws(self, states: Sequence[State], draws: Draws, run: Run) -> Draws:
        """Convert the draws of all the chains to the model's variables."""
        return draws


@dataclass(frozen=True)
class GeneratorKernel(Kernel[Iterator[Mapping[str, Any]]]):
    """Wraps a Python generator that yields one value of every variable per iteration."""

    generate: Callable[[np.random.Generator], Iterator[Mapping[str, Any]]]

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> Any:
        return self.generate(rng)

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        # Shapes and dtypes are known only once every draw has been yielded.
        return {"draw": np.empty(count, object)}

    def advance_state(self, state: Any, out: Draws, is_tuning: bool) -> None:
        for index in range(len(out["draw"])):
            draw = next(state)
            if not is_tuning:  # a generator may update its arrays in place
                out["draw"][index] = {name: np.array(value) for name, value in draw.items()}

    def finalize_draws(self, states: Sequence[Any], draws: Draws, run: Run) -> Draws:
        rows = draws["draw"]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}
