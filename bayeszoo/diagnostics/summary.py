"""ArviZ's summary table, extended to discrete and constant variables."""

import sys
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array
from bayeszoo.core.validation import validate_choice, validate_probability
from bayeszoo.diagnostics.convergence import select_least_converged
from bayeszoo.diagnostics.scalars import (
    compute_modes,
    get_posterior,
    list_entry_names,
    stack_entries,
)

_MAX_DIAGNOSED_ENTRIES = 25  # of each variable: the rows that a report shows
_TAIL_ESS_PROB = 0.9  # the 5% and 95% quantiles, which define tail ESS (Vehtari et al., 2021)


def summary(
    idata: xr.DataTree,
    var_names: str | Sequence[str] | None = None,
    *,
    ci_prob: float = 0.95,
    ci_kind: Literal["eti", "hdi"] = "eti",
) -> pd.DataFrame:
    """Summarize each scalar entry of a posterior, including discrete and constant ones.

    Parameters
    ----------
    idata : xarray.DataTree
        A fit.
    var_names : str or list of str, optional
        The variables to summarize. The default is all.
    ci_prob : float, default 0.95
        The probability of the credible interval.
    ci_kind : {"eti", "hdi"}, default "eti"
        An equal-tailed or a highest-density interval.

    Returns
    -------
    pandas.DataFrame
        ArviZ's columns: mean, sd, interval (such as `eti95_lb`), ESS, R-hat and Monte Carlo
        standard errors. A discrete entry also has a `mode`, and its interval ends at values that
        it takes. A constant has no ESS or R-hat.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> idata = bz.NormalVariance([1, -1, 2, 0, 3]).fit(random_seed=1)
    >>> list(bz.summary(idata).columns[:4])
    ['mean', 'sd', 'eti95_lb', 'eti95_ub']
    """
    ci_prob = validate_probability("ci_prob", ci_prob)
    ci_kind = validate_choice("ci_kind", ci_kind, ("eti", "hdi"))
    return _build_table(get_posterior(idata, var_names), ci_prob, ci_kind, sys.maxsize)


def summarize_briefly(idata: xr.DataTree, var_names: Sequence[str]) -> pd.DataFrame:
    """Like `summary`, but diagnose only some entries of a long variable, and no exact draws."""
    max_diagnosed = 0 if idata.attrs.get("method") == "exact" else _MAX_DIAGNOSED_ENTRIES
    return _build_table(get_posterior(idata, var_names), 0.95, "eti", max_diagnosed)


def _summarize_independent(draws: Array) -> pd.DataFrame:
    """Avoid ArviZ, whose import takes longer than an exact fit."""
    pooled = draws.reshape(len(draws), -1).astype(float)
    sd = pooled.std(axis=1, ddof=min(pooled.shape[1] - 1, 1))
    low, high = np.quantile(pooled, [0.025, 0.975], axis=1)
    columns = {"mean": pooled.mean(axis=1), "sd": sd, "eti95_lb": low, "eti95_ub": high}
    return pd.DataFrame(columns | {"mcse_mean": sd / pooled.shape[1] ** 0.5})


def _build_table(
    posterior: xr.Dataset, ci_prob: float, ci_kind: str, max_diagnosed: int
) -> pd.DataFrame:
    tables = []
    for variable in posterior.data_vars.values():
        draws, names = stack_entries(variable), pd.Index(list_entry_names(variable))
        if not max_diagnosed:
            table = _summarize_independent(draws)
        else:
            table = _summarize_with_arviz(draws, kind="stats", ci_prob=ci_prob, ci_kind=ci_kind)
            # The first entries are those that a short table shows.
            indices = np.union1d(
                select_least_converged(draws, max_diagnosed),
                np.arange(min(max_diagnosed, len(draws))),
            )
            diagnostics = _summarize_with_arviz(
                draws[indices], kind="diagnostics", ci_prob=_TAIL_ESS_PROB
            )
            is_constant = (draws[indices] == draws[indices, :1, :1]).all(axis=(1, 2))
            diagnostics.loc[is_constant, ["ess_bulk", "ess_tail", "r_hat"]] = np.nan
            diagnostics.loc[is_constant, ["mcse_mean", "mcse_sd"]] = 0.0
            table = table.join(diagnostics.set_axis(indices))
        if draws.dtype.kind in "biu":
            pooled = draws.reshape(len(draws), -1).astype(np.int64)
            table["mode"] = compute_modes(pooled)
            if ci_kind == "eti":
                tails = [(1 - ci_prob) / 2, (1 + ci_prob) / 2]
                interval_columns = [column for column in table.columns if column.startswith("eti")]
                table[interval_columns] = np.quantile(
                    pooled, tails, axis=1, method="inverted_cdf"
                ).T
        tables.append(table.set_axis(names))
    table = pd.concat(tables)
    return table.astype({"mode": "Int64"}) if "mode" in table else table


def _summarize_with_arviz(draws: Array, **settings: Any) -> pd.DataFrame:
    from arviz_stats import summary as arviz_summary

    flat = xr.Dataset({"x": (("entry", "chain", "draw"), np.ascontiguousarray(draws, float))})
    with np.errstate(divide="ignore", invalid="ignore"):
        return arviz_summary(flat, round_to="none", **settings).reset_index(drop=True)
