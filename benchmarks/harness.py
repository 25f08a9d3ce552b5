"""Timing of samplers, and of solvers at equal accuracy, side by side on one core."""

import contextlib
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import table
from arviz_stats.base import array_stats

DRAWS, TUNE, CHAINS = 8000, 2000, 4
QUIET = {"progressbar": False, "compute_convergence_checks": False}
DATA = Path(__file__).parents[2] / "shared" / "data"


def measure_cpu_time(function):
    start_time = time.process_time()
    result = function()
    return result, time.process_time() - start_time


def get_posterior_arrays(idata):
    return {name: draws.to_numpy() for name, draws in idata.posterior.data_vars.items()}


def create_fit_sampler(model, method="auto", draws=DRAWS, tune=TUNE):
    """The whole of `fit`, after a first call has compiled it."""

    def run_sampler(seed):
        if seed == 1:
            model().fit(method, 10, tune=10, chains=1, **QUIET)
        fresh = model()
        idata, seconds = measure_cpu_time(
            lambda: fresh.fit(
                method, draws, tune=tune, chains=CHAINS, cores=1, random_seed=seed, **QUIET
            )
        )
        if method == "pymc":  # PyMC's own clock leaves out compilation
            seconds = idata.sample_stats.attrs["sampling_time"]
        return get_posterior_arrays(idata), seconds

    return run_sampler


def create_numpy_sampler(chain, unpack):
    """`chain(rng)` gives its kept draws, and `unpack` names the parts of all the chains'."""

    def run_sampler(seed):
        rngs = np.random.default_rng(seed).spawn(CHAINS)
        draws, seconds = measure_cpu_time(lambda: np.array([chain(rng) for rng in rngs]))
        return unpack(draws), seconds

    return run_sampler


def create_pymc_sampler(declare, draws=2000, tune=1000):
    """PyMC's own clock, which leaves out compilation."""

    def run_sampler(seed):
        import pymc as pm

        with declare():
            idata = pm.sample(
                draws, tune=tune, chains=CHAINS, cores=1, random_seed=seed, quiet=True, **QUIET
            )
        return get_posterior_arrays(idata), idata.posterior.attrs["sampling_time"]

    return run_sampler


def create_nutpie_sampler(declare, draws=DRAWS, tune=TUNE, **options):
    compiled = []

    def run_sampler(seed):
        import nutpie

        compiled[:] = compiled or [nutpie.compile_pymc_model(declare(), **options)]
        settings = {"draws": draws, "tune": tune, "chains": CHAINS, "cores": 1, "seed": seed}
        idata, seconds = measure_cpu_time(
            lambda: nutpie.sample(compiled[0], progress_bar=False, **settings)
        )
        return get_posterior_arrays(idata), seconds

    return run_sampler


def run_r(package, code, data):
    """`code` reads the matrix `data` and sets the matrix `answer`. Return that, and its seconds.

    What it wraps in `untimed(...)`, such as compiling or reshaping, is not counted.
    """
    find = ["Rscript", "-e", f"quit(status = !nzchar(system.file(package = '{package}')))"]
    if not shutil.which("Rscript") or subprocess.run(find).returncode:
        raise ImportError(package)
    data = np.array(data, float).reshape(len(data), -1)
    with tempfile.TemporaryDirectory() as directory:
        data.T.tofile(Path(directory, "data"))
        Path(directory, "run.R").write_text(
            f"library({package}); data <- matrix(readBin('data', 0, {data.size}), {len(data)})\n"
            "untimed <- function(work) began <<- began + system.time(work, gcFirst=FALSE)\n"
            f"began <- proc.time()\n{code}\nseconds <- sum((proc.time() - began)[1:2])\n"
            "writeBin(c(seconds, nrow(answer), as.numeric(t(as.matrix(answer)))), 'answer')"
        )
        subprocess.run(["Rscript", "run.R"], cwd=directory, capture_output=True, check=True)
        results = np.fromfile(Path(directory, "answer"))
    return results[2:].reshape(int(results[1]), -1), results[0]


def create_r_sampler(package, code, data, shapes):
    """`code` sets `draws` for one chain: a matrix whose columns fill `shapes` in turn."""

    def run_sampler(seed):
        chains = f"lapply(1:{CHAINS}, function(chain) {{{code}\ndraws}})"
        draws, seconds = run_r(
            package, f"set.seed({seed}); answer <- do.call(rbind, {chains})", data
        )
        parts = np.split(draws, np.cumsum([np.prod(shape) for shape in shapes.values()])[:-1], 1)
        pairs = zip(shapes.items(), parts, strict=True)
        return {name: part.reshape(CHAINS, -1, *shape) for (name, shape), part in pairs}, seconds

    return run_sampler


def compute_reference_moments(model, align=lambda draws: draws, draws=20_000):
    """The exact means and sds, or those of a long run where there are none."""
    with contextlib.suppress(ValueError):
        if "z" not in model.latent:
            exact = model.exact()
            return [{n: v.to_numpy() for n, v in part.items()} for part in (exact.mean, exact.sd)]
    options = dict.fromkeys(model.fit_options, False)
    fit = align(get_posterior_arrays(model.fit(draws=draws, random_seed=0, **QUIET, **options)))
    return [
        {name: f(values, axis=(0, 1)) for name, values in fit.items()} for f in (np.mean, np.std)
    ]


def _measure_sampler(sampler, mean, sd, align):
    results = []
    while len(results) < 7 and sum(result[0] for result in results) < 3:
        draws, seconds = sampler(len(results) + 1)
        sizes, errors = [], []
        for name, values in align(draws).items():
            if name in mean:
                varies = np.ravel(sd[name]) > 0
                indices = np.flatnonzero(varies)[:: varies.size // 200 + 1]
                flat = values.reshape(*values.shape[:2], -1)[..., indices].astype(float)
                sizes.append(np.nan_to_num(array_stats.ess(flat, chain_axis=0, draw_axis=1), nan=1))
                difference = flat.mean(axis=(0, 1)) - np.ravel(mean[name])[indices]
                errors.append(np.abs(difference) / np.ravel(sd[name])[indices])
        size, error = np.concatenate(sizes), np.concatenate(errors)
        excess = (error - np.clip(6 / np.sqrt(size), 0.05, 0.5)).max()
        results.append((seconds, size.min() / seconds, error.max(), excess))
    _, rate, error, excess = np.median(results, axis=0)
    return table.Entry(rate, error, "wrong" * bool(excess > 0))


def _measure_if_installed(measure, *arguments):
    try:
        return measure(*arguments)
    except ImportError:
        return table.Entry()


def compare_samplers(problem, methods, peers, truth, align=lambda draws: draws):
    """Samplers, by effective draws a second. The error is that of the worst mean, in sds."""
    results = [
        {
            name: _measure_if_installed(_measure_sampler, sampler, *truth, align)
            for name, sampler in side.items()
        }
        for side in (methods, peers)
    ]
    table.record_rows(problem, *results, lambda rate: f"{table.format_number(rate)} /s")


def create_timed_solver(solve):
    """Return a solver that gives its solution and its median CPU time after compilation."""

    def run_solver(*setting):
        solution, first = measure_cpu_time(lambda: solve(*setting))
        times = []
        while len(times) < 25 and sum(times) < 1 and (first < 5 or times):
            times.append(measure_cpu_time(lambda: solve(*setting))[1])
        return solution, np.median(times or first)

    return run_solver


def bind_tolerances(run, tolerances):
    """Return a solver per tolerance; `compare_solvers` uses the first that is accurate."""
    return [lambda tolerance=tolerance: run(tolerance) for tolerance in tolerances]


def _measure_solver(solver, compute_error, accuracy):
    error = seconds = np.nan
    for run in solver if isinstance(solver, list) else [solver]:
        with contextlib.suppress(RuntimeError):  # some peers raise on non-convergence
            answer, seconds = run()
            if (error := compute_error(answer)) <= accuracy or seconds > 4:
                break
    return table.Entry(1 / seconds, error, "" if error <= accuracy else "wrong")


def compare_solvers(problem, methods, peers, compute_error, accuracy):
    """Solvers, by the time to an answer whose error is within `accuracy`."""
    results = [
        {
            name: _measure_if_installed(_measure_solver, solver, compute_error, accuracy)
            for name, solver in side.items()
        }
        for side in (methods, peers)
    ]
    table.record_rows(problem, *results, lambda speed: f"{table.format_number(1000 / speed)} ms")
