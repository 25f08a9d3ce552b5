"""Covering of the annotations by default segmentations, on the Turing Change Point Dataset.

python benchmarks/changepoint_annotations.py DIRECTORY

DIRECTORY holds annotations.csv (series, annotator, index) and a CSV with a `value` column for each
series. Covering is the measure of van den Burg and Williams (2020), averaged over annotators.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import ruptures

import bayeszoo as bz


def compute_covering(annotated, estimated, size):
    estimated_bounds, annotated_bounds = (
        np.array([0, *estimated, size]),
        np.array([0, *sorted(annotated), size]),
    )
    starts, ends = annotated_bounds[:-1, None], annotated_bounds[1:, None]
    overlap = np.maximum(
        np.minimum(ends, estimated_bounds[1:]) - np.maximum(starts, estimated_bounds[:-1]), 0
    )
    jaccard = overlap / (ends - starts + np.diff(estimated_bounds) - overlap)
    return np.diff(annotated_bounds) @ jaccard.max(axis=1) / size


def run_pelt(y, sd):
    """Use squared error with the BIC penalty, and search every position."""
    search = ruptures.Pelt("l2", jump=1).fit(y.interpolate().to_numpy())
    return search.predict(pen=2 * np.log(len(y)) * sd**2)[:-1]


def main(data_directory):
    rows, warned = {}, []
    for name, annotations in pd.read_csv(data_directory / "annotations.csv").groupby("series"):
        y = pd.read_csv(data_directory / f"{name}.csv")["value"]
        model = bz.Changepoint(y)
        with warnings.catch_warnings(action="ignore"):
            idata = model.fit(random_seed=1)
        warned += [name] * ("model_warning" in idata.attrs)
        estimated = {
            "bayeszoo": model.estimate(idata)["location"].to_numpy(),
            "PELT, noise sd": run_pelt(y, y.diff().abs().median() / 0.954),
            "PELT, series sd": run_pelt(y, y.std()),
            "no change": [],
        }
        annotators = [
            group["index"].dropna().astype(int) for _, group in annotations.groupby("annotator")
        ]
        rows[name] = {
            method: np.mean(
                [compute_covering(annotated, locations, len(y)) for annotated in annotators]
            )
            for method, locations in estimated.items()
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(f"{table.round(3)}\nSeries with a ModelWarning: {', '.join(warned)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
