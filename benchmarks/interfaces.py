"""Wall time with default settings, from a fresh process: by interface, by size and by cores."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import table

# For each model: its command, and code that makes `data` of size n and then `model` from them.
CASES = {
    "changepoint": (
        "changepoint data.csv",
        "data = pd.Series(rng.normal(size=n) + (np.arange(n) % (n // 2) > n // 4), name='y')",
        "bz.Changepoint(data)",
    ),
    "mixture": (
        "mixture data.csv --components 3",
        "centres = 4 * np.eye(3, 2)[np.arange(n) % 3]; "
        "data = pd.DataFrame(rng.normal(centres)).add_prefix('x')",
        "bz.GaussianMixture(data, 3)",
    ),
    "censored": (
        "censored data.csv --totals 60 --suppressed 0 4",
        "data = pd.DataFrame(rng.multinomial(60, [0.5, 0.3, 0.1, 0.06, 0.04], n)).add_prefix('c'); "
        "data = data.astype(object).mask(data < 5, '*')",
        "bz.CensoredMultinomial(data, 60, suppressed=(0, 4))",
    ),
    "matchmaking": (
        "matchmaking data.csv data.csv",
        "names = [f'p{i}' for i in range(round(n**0.5))]; "
        "data = pd.DataFrame(rng.binomial(1, 0.35, (len(names),) * 2), names, names)",
        "bz.Matchmaking(data, data)",
    ),
    "variance": (
        "variance data.csv",
        "data = pd.Series(rng.normal(size=n), name='d')",
        "bz.NormalVariance(data)",
    ),
    "strengths": (
        "strengths data.csv",
        "players = max(n // 100, 3); "
        "data = bz.Hyperdirichlet.simulate(n, players, concentration=3, random_seed=1).data",
        "bz.Hyperdirichlet.from_matches(data)",
    ),
    "ppca": (
        "ppca data.csv --components 2",
        "signal = rng.normal(size=(n, 2)) @ rng.normal(size=(2, 10)); "
        "data = pd.DataFrame(rng.normal(signal)).add_prefix('x')",
        "bz.PPCA(data, 2)",
    ),
    "elastic-net": (
        "elastic-net data.csv",
        "data = pd.DataFrame(rng.normal(size=(n, 11))).add_prefix('x'); data['x10'] += data['x0']",
        "bz.ElasticNet(data.iloc[:, :-1], data['x10'])",
    ),
}
SIZES = (10, 1000, 10**4, 10**5, 10**6)
LARGEST = {"censored": 10**4}
START = "import time, numpy as np, pandas as pd, bayeszoo as bz; rng = np.random.default_rng(1)\n"
# A child's ru_maxrss starts at its parent's, so it reports its own high-water mark.
MEMORY = (
    "\nprint(int(next(s for s in open('/proc/self/status') if 'VmHWM' in s).split()[1]) / 1024)"
)


class Runner:
    def __init__(self, directory, environment):
        self.directory = directory
        self.environment = {k: v for k, v in environment.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def run_python(self, *arguments, **variables):
        start_time = time.perf_counter()
        process = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.directory,
            env=self.environment | variables,
            capture_output=True,
            check=True,
            text=True,
        )
        return time.perf_counter() - start_time, process.stdout.split()

    def run_script(self, name, size, last, **variables):
        _, data, model = CASES[name]
        code = f"{START}n = {size}; {data}\nbuild = lambda: {model}\n{last}"
        return self.run_python("-c", code, **variables)

    def run_command(self, name, *arguments):
        return self.run_python("-m", "bayeszoo", "fit", *CASES[name][0].split(), *arguments)[0]

    def write_data(self, name, size):
        self.run_script(name, size, f"data.to_csv('data.csv', index={name == 'matchmaking'})")


def measure_interfaces(runner, name):
    fit = "model = build(); model.estimate(model.fit({}))"
    cache = str(Path(runner.directory, name))
    cold = runner.run_script(name, 1000, fit.format(""), NUMBA_CACHE_DIR=cache)[0]
    runner.write_data(name, 1000)
    (
        runner.run_command(name),
        runner.run_script(name, 1000, fit.format("'pymc', 5, tune=5")),
    )  # compile
    times = (
        runner.run_script(name, 1000, fit.format(""))[0],
        runner.run_script(name, 1000, fit.format("'pymc'"))[0],
        runner.run_command(name),
        runner.run_command(name, "--out", "out", "--overwrite"),
        cold,
    )
    return name, *(f"{seconds:.1f}" for seconds in times)


def measure_sizes(runner, name):
    """Building, fitting and estimating, after the imports. Cores are compared on the fit alone."""
    timed = (
        "import arviz_stats.base\n"
        "def seconds(**given):\n"
        "    began = time.perf_counter(); model = build(); built = time.perf_counter()\n"
        "    fit = model.fit(**given); fitted = time.perf_counter(); model.estimate(fit)\n"
        "    return time.perf_counter() - began, fitted - built\n"
        "if n <= 10**5: seconds(draws=10, tune=10)\n"
        "print(*seconds({}))"
    ) + (MEMORY if sys.platform == "linux" else "\nprint('nan')")
    sizes = [size for size in SIZES if size <= LARGEST.get(name, size)]
    cells = dict.fromkeys(SIZES, "")
    for size in sizes:
        seconds, fit, megabytes = map(float, runner.run_script(name, size, timed.format(""))[1])
        cells[size] = f"{seconds:.2g} s, {megabytes:,.0f} MB"
    runner.write_data(name, size)
    one_core_seconds = fit > 2 and float(
        runner.run_script(name, size, timed.format("cores=1"), OPENBLAS_NUM_THREADS="1")[1][1]
    )
    command = f"{runner.run_command(name):.1f} s"
    return (
        name,
        *cells.values(),
        command,
        f"{one_core_seconds / fit:.2f}" if one_core_seconds else "",
    )


def main(environment, names=CASES):
    tables = {
        measure_interfaces: (
            "1,000 rows",
            "Script",
            "With PyMC",
            "Command",
            "With a report",
            "First use",
        ),
        measure_sizes: ("Rows", *(f"{size:,}" for size in SIZES), "Command, largest", "Two cores"),
    }
    pages = []
    with tempfile.TemporaryDirectory() as directory:
        for measure, columns in tables.items():
            rows = []
            for name in names:
                rows.append(measure(Runner(directory, environment), name))
                print(" | ".join(rows[-1]), flush=True)
            pages.append(table.format_markdown(columns, rows))
    return pages
