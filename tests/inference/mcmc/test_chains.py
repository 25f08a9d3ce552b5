import time
from dataclasses import dataclass

import numpy as np
import pytest

from bayeszoo.inference.mcmc.chains import run_chains
from bayeszoo.inference.mcmc.kernel import GeneratorKernel, Kernel
from bayeszoo.inference.mcmc.run import Run


@dataclass
class WalkState:
    rng: np.random.Generator
    position: float = 0.0
    step_size: float = 1.0


class RandomWalk(Kernel):
    def initialize_state(self, rng, progress):
        return WalkState(rng)

    def allocate_draws(self, count, is_tuning):
        return {"x": np.empty(count)}

    def advance_state(self, state, out, is_tuning):
        for index in range(len(out["x"])):
            state.position += state.step_size * state.rng.normal()
            out["x"][index] = state.position


@pytest.mark.parametrize("cores", [1, 3])
def test_run_chains_discards_tuning_and_orders_draws_by_chain(cores):
    draws = run_chains(RandomWalk(), Run.from_arguments(50, 20, 3, cores, random_seed=1))
    expected = [rng.normal(size=70).cumsum()[20:] for rng in np.random.default_rng(1).spawn(3)]
    np.testing.assert_allclose(draws["x"], np.ravel(expected))


def test_run_chains_adapts_all_states_after_each_window():
    window_sizes = []

    class AdaptiveWalk(RandomWalk):
        def get_adaptation_windows(self, tune):
            return 4, tune

        def adapt_states(self, states, draws):
            window_sizes.append(len(draws["x"]))
            for state in states:
                state.step_size -= 0.5

    draws = run_chains(AdaptiveWalk(), Run.from_arguments(5, 10, 2, random_seed=1))
    assert window_sizes == [8, 20]
    assert not np.ptp(draws["x"].reshape(2, 5), axis=1).any()


def test_run_chains_cancels_the_other_chains_when_one_raises():
    iteration_counts = []

    class FailingWalk(RandomWalk):
        def advance_state(self, state, out, is_tuning):
            time.sleep(1e-3 * len(out["x"]))
            iteration_counts.append(len(out["x"]))
            if state.rng.bit_generator.seed_seq.spawn_key == (1,):
                raise FloatingPointError

    with pytest.raises(FloatingPointError):
        run_chains(FailingWalk(), Run.from_arguments(5000, 0, 2, 2, random_seed=1))
    assert sum(iteration_counts) < 5000


def test_generator_kernel_copies_arrays_that_are_updated_in_place():
    def generate_counts(rng):
        counts = np.zeros(2, int)
        while True:
            counts += [1, 2]
            yield {"counts": counts}

    draws = run_chains(GeneratorKernel(generate_counts), Run.from_arguments(2, 3, 1))
    assert draws["counts"].tolist() == [[4, 8], [5, 10]]
