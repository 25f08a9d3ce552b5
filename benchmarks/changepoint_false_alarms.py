"""Rates of false changes and of false residual warnings in default fits of pure noise.

python benchmarks/changepoint_false_alarms.py [REPEATS]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import bayeszoo as bz

SIZES = (50, 100, 500, 5_000, 100_000)


def add_spike(y, height, rng):
    y[rng.integers(len(y))] += height
    return y


NOISE = {
    "normal": ("normal", lambda n, rng: rng.normal(size=n)),
    "normal, 8-sd spike": ("normal", lambda n, rng: add_spike(rng.normal(size=n), 8, rng)),
    "normal, rounded to 1 sd": ("normal", lambda n, rng: rng.normal(size=n).round()),
    "normal, rounded to 3 sd": ("normal", lambda n, rng: (rng.normal(size=n) / 3).round()),
    "0 or 1, 5% ones, as normal": ("normal", lambda n, rng: 1.0 * (rng.random(n) < 0.05)),
    "70% zeros, else exponential": (
        "normal",
        lambda n, rng: rng.exponential(size=n) * (rng.random(n) < 0.3),
    ),
    "Student t, 3 df": ("normal", lambda n, rng: rng.standard_t(3, n)),
    "Poisson 0.1": ("poisson", lambda n, rng: rng.poisson(0.1, n)),
    "Poisson 3": ("poisson", lambda n, rng: rng.poisson(3, n)),
    "Poisson 4, 8-sd spike": ("poisson", lambda n, rng: add_spike(rng.poisson(4, n), 16, rng)),
    "Poisson 1,000": ("poisson", lambda n, rng: rng.poisson(1000, n)),
    "Bernoulli 0.5": ("bernoulli", lambda n, rng: rng.random(n) < 0.5),
    "Bernoulli 0.1": ("bernoulli", lambda n, rng: rng.random(n) < 0.1),
}


def detect_alarms(family, y, seed):
    model = bz.Changepoint(y, family=family)
    with warnings.catch_warnings(action="ignore"):
        idata = model.fit(random_seed=seed, progressbar=False, compute_convergence_checks=False)
    changes = np.bincount(idata.posterior["changes"].to_numpy().ravel()).argmax()
    return changes > 0, "model_warning" in idata.attrs


def main(repeat_count):
    changes, misfits = pd.DataFrame(), pd.DataFrame()
    for name, (family, draw_noise) in NOISE.items():
        for size in SIZES:
            rng = np.random.default_rng(size)
            run_count = repeat_count if size <= 500 else repeat_count // 4
            rates = np.mean(
                [detect_alarms(family, draw_noise(size, rng), seed) for seed in range(run_count)], 0
            )
            changes.loc[name, size], misfits.loc[name, size] = 100 * rates
    print(f"Percent that report a change\n{changes.round(1)}\n")
    print(f"Percent with a warning about the residuals\n{misfits.round(1)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
