"""Fit 1,000 series, one of them invalid, on a Dask cluster. Requires `bayeszoo[dask]`."""

from functools import partial

import numpy as np
from distributed import Client

import bayeszoo as bz

if __name__ == "__main__":
    series = np.random.default_rng(1).normal(size=(1000, 100))
    series[:500, 60:] += 3
    series[7, 3] = np.inf
    # Each model is built on its worker, so invalid data fail only their own fit.
    models = [partial(bz.Changepoint, y, changes=1) for y in series]

    # Give Client a scheduler's address to use a real cluster.
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        fits = bz.fit_many(models, client.get_executor(), draws=250, random_seed=1)

    locations = [fit.posterior["location"] for fit in fits if not isinstance(fit, Exception)]
    detected_count = sum(float((abs(location - 60) <= 2).mean()) > 0.9 for location in locations)
    print(f"{len(locations)} fits, of which {detected_count} put a change near 60.")
    print(f"Series 7: {fits[7]}")
