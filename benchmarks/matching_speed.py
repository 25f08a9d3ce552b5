"""Matchmaking compared with enumeration and simulation."""

import itertools

import harness
import numpy as np
import xarray as xr

import bayeszoo as bz
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.pymc_steps.sampling import create_default_steps, sample_model

SIMULATIONS = 100_000


def solve_exactly(x, y):
    create_model = bz.Matchmaking(x, y)
    return create_model.best_pairing().expected_score, create_model.test_favourite()[
        "p_value"
    ].to_numpy()


def enumerate_lists(table):
    """Return every list of three, and each person's posterior over those lists."""
    lists = np.array(list(itertools.permutations(range(table.shape[1]), 3)))
    weights = np.exp(table[:, lists] @ np.log([21, 7, 3.5]))
    return lists, weights / weights.sum(axis=1, keepdims=True)


def create_enumeration_sampler(names, tables):
    def draw_lists(rng):
        return {
            name: np.stack(
                [
                    lists[rng.choice(len(p), (harness.CHAINS, harness.DRAWS), p=p)]
                    for p in probabilities
                ],
                2,
            )
            for name, (lists, probabilities) in zip(
                names, map(enumerate_lists, tables), strict=True
            )
        }

    return lambda seed: harness.measure_cpu_time(lambda: draw_lists(np.random.default_rng(seed)))


def enumerate_pairings(x, y):
    def compute_expected_scores(table):
        lists, probabilities = enumerate_lists(table)
        gains = (lists[..., None] == np.arange(table.shape[1])).transpose(0, 2, 1) @ [4, 2, 1]
        return 1 + probabilities @ gains

    score = compute_expected_scores(x) + compute_expected_scores(y).T
    rows = np.array(list(itertools.permutations(range(len(x)), 3)))
    columns = np.array(list(itertools.combinations(range(len(y)), 3)))
    return sum(score[rows[:, k]][:, columns[:, k]] for k in range(3)).max()


def simulate_p_values(x, y):
    def compute_statistic(data, person):
        return np.where(
            data[..., person], 0, np.log([1, 3, 6, 21])[data.sum(axis=-1).clip(0, 3)]
        ).sum(axis=-1)

    rng, p_values = np.random.default_rng(1), []
    for table in (y, x):
        probabilities = np.float32([0.9, 0.75, 0.6] + [0.3] * (table.shape[1] - 3))
        for person in range(table.shape[1]):
            null = rng.random((SIMULATIONS, *table.shape), np.float32) < probabilities
            p_values.append(
                np.mean(compute_statistic(null, 0) >= compute_statistic(table, person) - 1e-9)
            )
    return np.array(p_values)


def main():
    x, y = bz.Matchmaking.simulate(random_seed=2).data
    tables, (score, p_values) = (x.to_numpy(), y.to_numpy()), solve_exactly(x, y)
    peer = harness.create_timed_solver(
        lambda: (enumerate_pairings(*tables), simulate_p_values(*tables))
    )
    harness.compare_solvers(
        "Pairs and 22 tests for groups of 13 and 9",
        {"exact": harness.create_timed_solver(lambda: solve_exactly(x, y))},
        {"enumeration and simulation": peer},
        lambda result: max(abs(result[0] - score), np.abs(result[1] - p_values).max()),
        0.01,
    )

    def create_model():
        return bz.Matchmaking(x, y)

    def sample_default_steps(seed):
        start = {
            name: np.tile([0, 1, 2], (len(table), 1))
            for name, table in zip(create_model().latent, tables, strict=True)
        }
        pymc_model, run = (
            create_model().to_pymc(),
            Run.from_arguments(2000, 200, harness.CHAINS, 1, seed),
        )
        groups = sample_model(
            pymc_model, run, step=create_default_steps(pymc_model), initvals=start
        )
        idata = xr.DataTree.from_dict(groups)
        return harness.get_posterior_arrays(idata), idata.sample_stats.attrs["sampling_time"]

    truth, enumeration_sampler = (
        harness.compute_reference_moments(create_model()),
        create_enumeration_sampler(create_model().latent, tables),
    )
    harness.compare_samplers(
        "Their lists",
        {"fit()": harness.create_fit_sampler(create_model)},
        {"NumPy enumeration": enumeration_sampler},
        truth,
    )
    methods = {"pymc": harness.create_fit_sampler(create_model, "pymc", 2000, 200)}
    harness.compare_samplers(
        "The same, in PyMC", methods, {"default steps": sample_default_steps}, truth
    )
