"""Posterior summaries of the hidden cells."""

from itertools import pairwise

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Ints
from bayeszoo.models.censored.table import CensoredTable

_MIN_MODE_FREQUENCY = 30  # draws; below this, Monte Carlo error decides the most frequent one


def find_modal_completion(table: CensoredTable, hidden: Ints) -> Ints:
    """Return each row's most frequent completion; unlike marginal modes, it has the row's total.

    If no completion is frequent, return the draw nearest to the mean.
    """
    mode = np.empty(hidden.shape[1], np.int64)
    keys: Ints = np.random.default_rng(0).integers(2**62, size=len(mode))  # hashes a completion
    for start, stop in pairwise(np.unique(table.bounds.row_starts)):
        draws = hidden[:, start:stop]
        _, index, counts = np.unique(
            draws @ keys[start:stop], return_index=True, return_counts=True
        )
        if counts.max() >= _MIN_MODE_FREQUENCY:
            mode[start:stop] = draws[index[counts.argmax()]]
        else:
            mode[start:stop] = draws[np.square(draws - draws.mean(axis=0)).sum(axis=1).argmin()]
    return mode


def summarize_hidden_cells(table: CensoredTable, hidden: Ints, prob: float) -> pd.DataFrame:
    row, category = np.nonzero(table.hidden)
    labels = [table.rows.to_flat_index()[row], table.categories.to_flat_index()[category]]
    lower, upper = table.bounds.compute_feasible_bounds()
    low, high = np.quantile(hidden, [(1 - prob) / 2, (1 + prob) / 2], axis=0, method="inverted_cdf")
    columns = {"least": lower, "most": upper, "mean": hidden.mean(axis=0), "sd": hidden.std(axis=0)}
    columns |= {f"eti{100 * prob:g}_lb": low, f"eti{100 * prob:g}_ub": high}
    columns["mode"] = find_modal_completion(table, hidden)
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays(labels, names=["row", "category"]))
