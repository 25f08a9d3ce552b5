"""Benchmarks of the two-sample tests against hyppo and SciPy."""

import harness
import numpy as np
from scipy import stats

import bayeszoo as bz


def benchmark_mmd(title, a, b):
    """The error is that of the p-value. The peer's statistic is a rescaled unbiased one."""
    reference = bz.mmd_test(a, b, permutations=20_000, random_seed=1)

    def run_hyppo():
        from hyppo.ksample import MMD

        return MMD(gamma=reference.beta).test(a, b, reps=1000, auto=False, random_state=1).pvalue

    method = harness.create_timed_solver(
        lambda: bz.mmd_test(a, b, reference.beta, 1000, random_seed=2).p_value
    )
    peer = harness.create_timed_solver(run_hyppo)
    peers = {"hyppo": lambda: [peer(), peer()][1]}  # its first call compiles for half a minute
    harness.compare_solvers(
        title, {"mmd_test": method}, peers, lambda p: abs(p - reference.p_value), 0.08
    )


def main():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(47, 3571)), rng.normal(0.04, size=(25, 3571))
    benchmark_mmd("MMD of 72 x 3,571, 1,000 permutations", a, b)
    benchmark_mmd(
        "MMD of 500 x 10, 1,000 permutations",
        rng.normal(size=(300, 10)),
        rng.normal(0.08, size=(200, 10)),
    )

    def run_scipy():
        return stats.false_discovery_control(stats.ttest_ind(a, b, equal_var=False).pvalue)

    method = harness.create_timed_solver(lambda: bz.fdr(bz.mean_tests(a, b))["adjusted"].to_numpy())
    expected = run_scipy()
    harness.compare_solvers(
        "3,571 t tests and their FDR",
        {"mean_tests, fdr": method},
        {"SciPy": harness.create_timed_solver(run_scipy)},
        lambda actual: np.abs(actual - expected).max(),
        1e-9,
    )
    p = rng.random(10**6) ** 2
    harness.compare_solvers(
        "The FDR of a million tests",
        {"fdr": harness.create_timed_solver(lambda: bz.fdr(p)["adjusted"].to_numpy())},
        {"SciPy": harness.create_timed_solver(lambda: stats.false_discovery_control(p))},
        lambda actual: np.abs(actual - stats.false_discovery_control(p)).max(),
        1e-9,
    )
