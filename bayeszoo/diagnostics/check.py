"""The test of a sampler's draws against a reference."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.errors import InputError
from bayeszoo.diagnostics.draw_parsing import ParsedDraws, parse_draws
from bayeszoo.diagnostics.model_reference import get_reference, get_template
from bayeszoo.diagnostics.protocol import Fittable
from bayeszoo.diagnostics.reference import Reference
from bayeszoo.diagnostics.sampling import identify_sampler
from bayeszoo.diagnostics.scalars import list_entry_names, stack_entries
from bayeszoo.diagnostics.significance import run_tests
from bayeszoo.diagnostics.verdict import MIN_CHAIN_LENGTH, Check


def check(
    model: Fittable, draws: Any, *, burn: int = 0, rename: Mapping[str, str] | None = None
) -> Check:
    """Test draws against the exact posterior or, where there is none, a long reference run.

    The reference run is never by the sampler that made a DataTree of draws.

    Parameters
    ----------
    model : Model
        The model whose posterior the draws should follow.
    draws : DataTree, DataFrame, dict or path, or a list of them
        One or more chains each. A dict holds arrays of shape (chain, draw, ...) or (draw, ...),
        and a path names a CSV file. The draws may have any of the model's variables, or single
        entries such as "mu[0]".
    burn : int, default 0
        Number of draws to drop from the start of each chain.
    rename : dict of str to str, optional
        The model's name for each name in `draws` that differs.

    Returns
    -------
    Check
        The verdict and the table of tests. Print it to read the reasons.

    Examples
    --------
    >>> import numpy as np
    >>> import bayeszoo as bz
    >>> model = bz.NormalVariance.from_summary(30, 4.0)
    >>> variance = 120 / np.random.default_rng(1).chisquare(30, 4000)
    >>> bz.check(model, {"variance": variance}).verdict
    'pass'
    >>> bz.check(model, {"variance": 1.1 * variance}).verdict
    'fail'
    """
    parsed = parse_draws(draws, get_template(model), burn, rename)
    return compare_to_reference(get_reference(model, identify_sampler(draws)), parsed)


def compare_to_reference(reference: Reference, parsed: ParsedDraws) -> Check:
    """Test draws that were parsed with `reference.template`."""
    posterior = parsed.posterior[[name for name in parsed.posterior if name in reference.variables]]
    quantities, tests = posterior, []
    if posterior and not parsed.non_finite and posterior.sizes["draw"] >= MIN_CHAIN_LENGTH:
        quantities = reference.compute_quantities(posterior)
        tests = run_tests(reference, quantities)
    return Check(tests, reference, parsed, *_find_coverage(reference, posterior, quantities))


def _find_coverage(
    reference: Reference, posterior: xr.Dataset, quantities: xr.Dataset
) -> tuple[list[str], list[str]]:
    """Return the names of the variables and entries that are tested, and of those that are not."""
    checked: list[str] = []
    unseen: list[str] = []
    for name in map(str, reference.template):
        if name not in posterior:
            unseen.append(name)
        elif not (is_absent := np.isnan(stack_entries(posterior[name])).all(axis=(1, 2))).any():
            is_used = name in quantities or _is_used(reference, posterior, name)
            (checked if is_used else unseen).append(name)
        elif name in quantities:
            checked += itertools.compress(list_entry_names(posterior[name]), ~is_absent)
            unseen += itertools.compress(list_entry_names(posterior[name]), is_absent)
        else:  # label-free quantities need every entry
            unseen.append(name)
    return checked, unseen + reference.extra_groups


def _is_used(reference: Reference, posterior: xr.Dataset, name: str) -> bool:
    """Return whether the quantities of the first draw change when the variable is omitted."""
    draw = posterior.isel(chain=[0], draw=[0])
    quantities = reference.compute_quantities(draw)
    try:
        return not quantities.equals(reference.compute_quantities(draw.drop_vars(name)))
    except InputError, KeyError, AttributeError:  # the map requires the variable
        return True
