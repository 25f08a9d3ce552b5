"""Zoo models under `pm.sample`'s options, and `fit("pymc")` in processes and threads."""

import logging
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pymc as pm
import pytest
from pymc.exceptions import SamplingError
from pymc.step_methods.compound import BlockedStep
from support.contract_cases import CASES
from support.monte_carlo import assert_matches_exact, assert_mean

import bayeszoo as bz

pytestmark = pytest.mark.slow
QUIET = {"quiet": True, "compute_convergence_checks": False, "cores": 1, "random_seed": 1}


class FrozenStep(BlockedStep):
    stats_dtypes_shapes = {"moved": (bool, [])}  # noqa: RUF012

    def __init__(self, vars, **_):
        self.vars = pm.util.get_value_vars_from_user_vars(vars, pm.modelcontext(None))

    def step(self, point):
        return point, [{"moved": False}]


@pytest.mark.parametrize(
    ("case", "name"),
    [
        ("censored-election", "hidden"),
        ("censored-election", "p"),
        ("changepoint-known", "location"),
        ("mixture-known", "z"),
        ("matchmaking", "favourite_x"),
        ("elastic-net", "sigma"),
    ],
)
def test_a_user_step_keeps_control_of_its_variable(case, name):
    model = CASES[case][0]()
    with model.to_pymc() as declared:
        idata = pm.sample(500, tune=200, chains=2, step=FrozenStep([declared[name]]), **QUIET)
    assert not np.ptp(idata.posterior[name].to_numpy(), axis=(0, 1)).any()
    assert bz.check(model, idata).verdict != "pass"


def test_the_remaining_variables_are_drawn_given_the_user_variable():
    model = bz.CensoredMultinomial([[2, ">=1", ">=1"]], 10)
    with model.to_pymc() as declared:
        step = FrozenStep([declared["hidden"]])
        idata = pm.sample(chains=2, step=step, initvals={"hidden": np.array([1, 7])}, **QUIET)
    for index, expected in enumerate(np.array([3, 2, 8]) / 13):
        assert_mean(idata.posterior["p"][..., index], expected)


def sample_first_draws(model, initvals):
    idata = pm.sample(4, tune=0, chains=len(initvals), initvals=initvals, model=model, **QUIET)
    return idata.posterior.isel(draw=0)


def test_mixture_chains_start_from_initvals():
    """Either split of a square's corners is a mode that the chain does not leave."""
    corners = np.array([(-9, -9), (-9, 9), (9, -9), (9, 9)]).repeat(5, axis=0)
    model = bz.GaussianMixture(corners, 2, sigma=1).to_pymc()
    splits = [(corners[:, axis] > 0).astype(int) for axis in (0, 1)]
    initvals = [{"z": z} for z in splits] + [{"mu": np.outer([-9, 9], axis)} for axis in np.eye(2)]
    np.testing.assert_array_equal(sample_first_draws(model, initvals)["z"], splits * 2)


def test_censored_chains_start_from_initvals():
    """With 8,000 counts in three hidden cells, one sweep barely moves their shares."""
    model = bz.CensoredMultinomial([[5, "*", "*", "*"]], 8005, concentration=4000).to_pymc()
    initvals = [{"hidden": np.array([7000, 500, 500])}, {"p": np.array([0.1, 0.05, 0.05, 0.8])}]
    assert sample_first_draws(model, initvals)["p"].argmax("category").values.tolist() == [1, 3]


def test_changepoint_step_receives_initvals(monkeypatch):
    from bayeszoo.inference.changepoint.gibbs import CollapsedKernel

    starts, advance = [], CollapsedKernel.advance_state

    def record_start(kernel, state, out, is_tuning):
        if not is_tuning:
            starts.append(state.locations.tolist())
        advance(kernel, state, out, is_tuning)

    monkeypatch.setattr(CollapsedKernel, "advance_state", record_start)
    model = bz.Changepoint(np.repeat([0.0, 9, 0], 20), 2, sigma=1, mean_prior=(0, 9))
    sample_first_draws(model.to_pymc(), [{"location": np.array([3, 7])}])
    assert starts[0] == [3, 7]


def test_impossible_initvals_raise():
    model = bz.CensoredMultinomial([[2, ">=1", ">=1"]], 10).to_pymc()
    with pytest.raises(SamplingError, match="Initial evaluation"):
        sample_first_draws(model, [{"hidden": np.array([100, 7])}])


@pytest.mark.parametrize("case", ["elastic-net", "ppca-tall", "censored-plain"])
def test_a_continuous_model_accepts_nutpie_and_target_accept(case):
    options = {"nuts_sampler": "nutpie", "target_accept": 0.9}
    idata = pm.sample(20, tune=50, chains=1, model=CASES[case][0]().to_pymc(), **options, **QUIET)
    assert "step_size" in idata.sample_stats


def test_target_accept_selects_nuts_for_a_model_with_discrete_variables():
    model = CASES["censored-election"][0]()
    idata = pm.sample(1500, chains=2, model=model.to_pymc(), target_accept=0.95, **QUIET)
    assert idata.sample_stats["acceptance_rate"].mean() > 0.9
    assert_matches_exact(idata.posterior.to_dataset(), model.exact())


@pytest.mark.parametrize("case", ["elastic-net", "ppca-tall", "censored-election"])
def test_pymc_default_runs_no_compiled_sweep(case, monkeypatch):
    from bayeszoo.inference.pymc_steps.kernel_step import KernelStep

    monkeypatch.setattr(KernelStep, "step", lambda *_: pytest.fail("the compiled sweep ran"))
    table = bz.compare(CASES[case][0](), ["pymc-default"], draws=500, chains=2, random_seed=1)
    assert table.loc["pymc-default", "error_in_mcse"] < 4.5


def test_fit_with_pymc_needs_no_main_guard(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "8")
    (script := tmp_path / "unguarded.py").write_text(
        "import threading, bayeszoo as bz\n"
        "model = bz.CensoredMultinomial([[2, '>=1', '>=1']], 10)\n"
        "first = model.fit('pymc', random_seed=1, progressbar=False)\n"
        "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
        "second = model.fit('pymc', random_seed=1, progressbar=False)\n"
        "print(first.posterior.equals(second.posterior))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "True\n"


@pytest.mark.parametrize(
    "call",
    [
        "bz.NormalVariance([1, 2, 3]).fit('pymc', 10**6, tune=10, chains=2, cores=2, **quiet)",
        "bz.CensoredMultinomial([[2, '*', '*']], 9).fit('pymc', 10**6, cores=1, **quiet)",
        "bz.CensoredMultinomial([[2, '*', '*']], 9).fit('pymc', 9, tune=10**6, cores=2, **quiet)",
    ],
    ids=["nutpie", "sequential", "processes"],
)
def test_ctrl_c_raises_instead_of_returning_incomplete_chains(call):
    script = (
        "import signal, bayeszoo as bz\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "quiet = {'progressbar': False, 'compute_convergence_checks': False}\n"
        f"{call.replace('10**6', '9')}\n"  # compiles
        f"print(flush=True)\n{call}\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        time.sleep(4)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].splitlines()[-1] == "KeyboardInterrupt"


def test_threads_leave_warning_filters_and_the_pymc_logger_unchanged(tmp_path):
    rows = [["date", "y"], *([f"2020-01-{day:02}", day % 3] for day in range(1, 29))]
    (tmp_path / "y.csv").write_text("\n".join(f"{date},{y}" for date, y in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "y.xlsx")
    model = bz.CensoredMultinomial([[2, "*", "*"]], 9)
    settings = {"progressbar": False, "compute_convergence_checks": False}
    jobs = [lambda: model.fit("pymc", 200, tune=0, chains=1, **settings)] * 4
    jobs += [lambda n=name: bz.data.read_series(tmp_path / n) for name in ["y.csv", "y.xlsx"] * 20]
    for job in jobs[3:6]:
        job()  # imports may add filters
    expected = list(warnings.filters), logging.getLogger("pymc").level
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda job: job(), jobs))
    finally:
        sys.setswitchinterval(interval)
    assert (warnings.filters, logging.getLogger("pymc").level) == expected
