"""Censored tables in PyMC: `CensoredCounts`, and the model of `CensoredMultinomial`."""

from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters, factln

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.validation import create_argument_error
from bayeszoo.inference.censored.bounds import CellBounds
from bayeszoo.inference.censored.gibbs import Chain, GibbsKernel
from bayeszoo.inference.censored.rows import draw_hidden_cells
from bayeszoo.inference.pymc_steps.hidden_counts import HiddenCounts, compute_xlogy
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.inference.pymc_steps.variables import as_probabilities
from bayeszoo.models.censored.table import CensoredTable
from bayeszoo.models.censored.validation import validate_table


def CensoredCounts(
    name: str, p: Any, table: Any, totals: Any = None, *, suppressed: Any = None
) -> Any:
    """Observe a censored table with multinomial rows in the current PyMC model.

    Parameters
    ----------
    name : str
        The name of the hidden cells' variable. The observed variable is `{name}_counts`, and
        the dimensions are `{name}_row`, `{name}_category` and `{name}_cell`.
    p : tensor_like
        One probability vector, or one per row of the table.
    table : array_like, DataFrame or dict of columns
        The counts and bounds, as in `CensoredMultinomial`.
    totals : int, sequence, Series or str, optional
        The row totals: one number, one per row, or the name of their column.
    suppressed : (int, int or None), optional
        The minimum and maximum count of a * or blank cell.

    Returns
    -------
    TensorVariable
        The hidden cells, in row-major order.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     p = pm.Dirichlet("p", [1, 1, 1])
    ...     hidden = bz.CensoredCounts("hidden", p, [[2, "<5", "*"]], totals=10)
    >>> model.free_RVs
    [p, hidden]
    """
    if not isinstance(name, str):
        raise create_argument_error("name", "a string", name)
    p = as_probabilities(p)
    return _declare_table(name, f"{name}_", p, validate_table(table, totals, suppressed))


def _declare_table(name: str, prefix: str, p: Any, table: CensoredTable) -> Any:
    shape, remainder = table.lower.shape, table.bounds.remainder
    if (p_shape := tuple(map(int, p.shape.eval(mode="FAST_COMPILE")))) not in (shape, shape[1:]):
        raise InputError(f"p must have shape {shape[1:]} or {shape}, got {p_shape}.")
    coords = {prefix + dim: np.asarray(labels) for dim, labels in table.coords.items()}
    pm.modelcontext(None).add_coords(coords)

    def compute_logp(value: Any, p: Any) -> Any:
        """Return each row's multinomial log probability, with its hidden cells merged into one."""
        merged = compute_xlogy(remainder, (p * table.hidden).sum(axis=-1)) - factln(remainder)
        rows = table.log_coefficients + compute_xlogy(value * ~table.hidden, p).sum(-1) + merged
        return check_parameters(rows, p >= 0, pt.isclose(p.sum(axis=-1), 1), msg="p must sum to 1")

    p = pt.broadcast_to(p, shape)
    pm.CustomDist(
        f"{prefix}counts",
        p,
        dist=lambda p, size: pm.Multinomial.dist(table.totals, p),
        logp=compute_logp,
        signature="(k)->(k)",
        observed=table.lower,
        dims=(f"{prefix}row", f"{prefix}category"),
    )
    if not table.hidden.any():
        return pt.zeros(0, "int64")
    return HiddenCounts(name, p, table.bounds, dims=f"{prefix}cell")


def _apply_initvals(
    bounds: CellBounds, chain: Chain, values: dict[str, Array], overridden: set[str]
) -> None:
    state, rng = chain
    if "hidden" in overridden:
        state.hidden[:] = values["hidden"]
    else:
        state.hidden[:] = draw_hidden_cells(bounds, values["p"], rng)


def build_pymc_model(table: CensoredTable, alpha: Floats) -> pm.Model:
    with pm.Model(coords={"category": np.asarray(table.coords["category"])}) as model:
        pm.Data("upper", table.upper)  # lets a fit be matched to its table
        pm.Data("total", table.totals)
        _declare_table("hidden", "", pm.Dirichlet("p", alpha, dims="category"), table)
    create_kernel = partial(GibbsKernel, table.bounds, alpha)
    register_kernel(model, create_kernel, apply_initvals=partial(_apply_initvals, table.bounds))
    return model
