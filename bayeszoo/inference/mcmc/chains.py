"""The chain loop: seeds, tuning, threads, progress and interruption."""

from collections.abc import Sequence
from dataclasses import replace

from bayeszoo.core.parallel import map_in_threads
from bayeszoo.inference.mcmc.kernel import Draws, GeneratorKernel, Kernel
from bayeszoo.inference.mcmc.run import Run


def run_chains[State](kernel: Kernel[State], run: Run) -> Draws:
    """Return the draws of all the chains, ordered by chain."""
    if isinstance(kernel, GeneratorKernel):  # it holds the GIL, and may not be thread-safe
        run = replace(run, cores=1)
    states = tune_chains(kernel, run)
    run.progress.start_stage("Sampling", run.total_draws)
    return kernel.finalize_draws(states, _record_draws(kernel, states, run.draws, False, run), run)


def initialize_chains[State](kernel: Kernel[State], run: Run) -> list[State]:
    progress = run.progress
    progress.start_stage("Initializing", run.chains * kernel.count_initialization_steps())
    rngs = run.rng.spawn(run.chains)
    return map_in_threads(
        lambda rng: kernel.initialize_state(rng, progress), rngs, run.cores, progress
    )


def tune_chains[State](kernel: Kernel[State], run: Run) -> list[State]:
    states, windows = initialize_chains(kernel, run), kernel.get_adaptation_windows(run.tune)
    run.progress.start_stage("Tuning", run.chains * (sum(windows) or run.tune))
    for length in windows:
        kernel.adapt_states(states, _record_draws(kernel, states, length, True, run))

    def discard_draws(state: State) -> None:
        for batch in run.progress.iter_batches(run.tune):
            kernel.advance_state(state, kernel.allocate_draws(len(batch), True), True)

    if not windows:
        map_in_threads(discard_draws, states, run.cores, run.progress)
    return states


def _record_draws[State](
    kernel: Kernel[State], states: Sequence[State], length: int, is_tuning: bool, run: Run
) -> Draws:
    draws = kernel.allocate_draws(len(states) * length, is_tuning)

    def advance_chain(chain: int) -> None:
        for batch in run.progress.iter_batches(length):
            rows = slice(chain * length + batch.start, chain * length + batch.stop)
            out = {name: values[rows] for name, values in draws.items()}
            kernel.advance_state(states[chain], out, is_tuning)

    map_in_threads(advance_chain, range(len(states)), run.cores, run.progress)
    return draws
