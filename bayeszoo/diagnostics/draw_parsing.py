"""Parsing of a user's draws, in any supported layout, into the model's variables."""

import math
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.core.validation import create_argument_error, validate_integer
from bayeszoo.data.tabular.reader import read_table
from bayeszoo.diagnostics.scalars import get_posterior, list_entry_names
from bayeszoo.diagnostics.scale_equivalents import ScaleEquivalent, find_scale_equivalents

type _Entries = dict[tuple[str, int], Floats]  # (chain, draw) arrays by variable and flat index

_COUNTER_COLUMNS = {"chain", "draw", "iter", "iteration"}
# The groups are the stem, and then the indices of mu[1, 2], of mu.1.2 or mu_1_2, or of mu1.
_INDEXED_NAME = re.compile(r"(.+?)(?:\[([^\]]*)\]|((?:[._]\d+)+)\.?|(\d+))")


class ParsedDraws(NamedTuple):
    posterior: xr.Dataset  # floats, with NaN for the entries that were not given
    non_finite: list[str]  # the entries with NaN or infinite draws
    ignored: list[str]  # the names that match no variable
    conversions: list[str]  # a sentence for each scale parameter that was converted


class _Source(NamedTuple):
    """One or more chains."""

    arrays: dict[str, Any]
    index_base: int | None  # of names such as mu[1], where the names themselves are ambiguous


def parse_draws(
    draws: Any,
    template: xr.Dataset,
    burn: int = 0,
    rename: Mapping[str, str] | None = None,
    max_draws: int = sys.maxsize,
) -> ParsedDraws:
    """Every chain keeps its last draws: as many as the shortest has, and at most `max_draws`."""
    if not isinstance(rename, Mapping | None):
        raise create_argument_error("rename", "a dict of names", rename)
    burn = validate_integer("burn", burn, 0)
    rename = {str(old): str(new) for old, new in (rename or {}).items()}
    items = draws if isinstance(draws, list | tuple) else [draws]
    if not (sources := [source for item in items for source in _split_sources(item, template)]):
        raise create_argument_error("draws", "at least one chain", draws)
    names = {name for source in sources for name in source.arrays}
    if unused := rename.keys() - names - {m[1] for m in map(_INDEXED_NAME.fullmatch, names) if m}:
        raise InputError(f"rename lists {format_list(sorted(unused))}, which the draws lack.")
    equivalents = _match_scales(sources[0].arrays, template, rename)
    rename |= {name: equivalent.variable for name, equivalent in equivalents.items()}
    parts, ignored = zip(*(_match_entries(s, template, rename) for s in sources), strict=True)
    entries = _concatenate_chains(parts, burn, max_draws)

    converters = {e.variable: e.convert_draws for e in equivalents.values()}
    shape = next(iter(entries.values())).shape
    arrays: dict[str, Floats] = {}
    non_finite = []
    for (name, index), values in entries.items():
        if name not in arrays:
            arrays[name] = np.full((template[name].size, *shape), np.nan)
        arrays[name][index] = converters[name](values) if name in converters else values
        if not np.isfinite(arrays[name][index]).all():
            non_finite.append(list_entry_names(template[name])[index])
    posterior = xr.Dataset(coords=template.coords)
    for name, values in arrays.items():
        values = np.moveaxis(values, 0, 2).reshape(*shape, *template[name].shape)
        posterior[name] = ("chain", "draw", *template[name].dims), values
    return ParsedDraws(
        posterior.assign_coords(chain=np.arange(shape[0]), draw=np.arange(shape[1])),
        non_finite,
        list(dict.fromkeys(name for unmatched in ignored for name in unmatched)),
        [equivalent.describe_conversion(name) for name, equivalent in equivalents.items()],
    )


def _concatenate_chains(parts: tuple[_Entries, ...], burn: int, max_draws: int) -> _Entries:
    if any(part.keys() != parts[0].keys() for part in parts):
        raise InputError("Every chain in draws must have the same variables and entries.")
    length = min(next(iter(part.values())).shape[1] for part in parts)
    if length <= burn:
        raise InputError(f"No draws are left of {length:,} after burn={burn:,}.")
    length = min(length - burn, max_draws)
    return {key: np.concatenate([part[key][:, -length:] for part in parts]) for key in parts[0]}


def _split_sources(draws: Any, template: xr.Dataset) -> list[_Source]:
    if isinstance(draws, str | os.PathLike):
        draws = read_table(draws)
    if isinstance(draws, xr.DataTree):
        draws = draws.to_dataset() if "draw" in draws.dims else get_posterior(draws)
    if isinstance(draws, xr.Dataset):
        draws = _align_dataset(draws, template)
    if isinstance(draws, pd.DataFrame):
        frame: Any = draws.reset_index() if "chain" in draws.index.names else draws
        counters = {
            key: c for c in frame if (key := str(c).strip("._").lower()) in _COUNTER_COLUMNS
        }
        chains = (
            frame.groupby(counters["chain"], dropna=False) if "chain" in counters else [(0, frame)]
        )
        # The names of CmdStan's diagnostic columns end in two underscores.
        columns = [c for c in frame if c not in counters.values() and not str(c).endswith("__")]
        return [_Source({str(c): chain[c] for c in columns}, None) for _, chain in chains]
    if isinstance(draws, Mapping):
        return [_Source({str(name): values for name, values in draws.items()}, 0)]
    raise InputError(
        "draws must be a DataTree, a DataFrame, a dict of arrays or a file, not a "
        f"{type(draws).__name__}."
    )


def _align_dataset(draws: xr.Dataset, template: xr.Dataset) -> dict[Any, Any]:
    """Return the arrays with their axes and labels in the template's order."""
    for dim in draws.indexes.keys() & template.indexes.keys():
        labels, expected = draws.indexes[dim], template.indexes[dim]
        if labels.is_unique and len(labels) == len(expected) and expected.isin(labels).all():
            draws = draws.isel({dim: labels.get_indexer(expected)})
    arrays = {}
    for name, variable in draws.items():
        dims = template[name].dims if name in template else ()
        dims = dims if set(dims) <= set(variable.dims) else ()
        arrays[name] = variable.transpose("chain", "draw", *dims, ..., missing_dims="ignore").values
    return arrays


def _find_unindexed_names(names: Iterable[str]) -> set[str]:
    """A trailing number is an index only if its stem repeats: sigma2 alone is not sigma[2]."""
    numbered = [match for match in map(_INDEXED_NAME.fullmatch, names) if match and match[4]]
    counts = Counter(match[1] for match in numbered)
    return {match[0] for match in numbered if counts[match[1]] == 1}


def _match_scales(
    arrays: dict[str, Any], template: xr.Dataset, rename: dict[str, str]
) -> dict[str, ScaleEquivalent]:
    """Return the equivalents by the names in `arrays`, without indices."""
    unindexed, stems = _find_unindexed_names(rename.get(name, name) for name in arrays), {}
    for name in arrays:
        match = _INDEXED_NAME.fullmatch(renamed := rename.get(name, name))
        if match is None or renamed in template or renamed in unindexed:
            stems[renamed] = name
        else:
            stems[rename.get(match[1], match[1])] = match[1]
    return {
        stems[stem]: equivalent
        for stem, equivalent in find_scale_equivalents(stems, template).items()
        if stems[stem] not in arrays
        or _count_sample_axes(np.shape(arrays[stems[stem]]), template[equivalent.variable].shape)
    }


def _count_sample_axes(shape: tuple[int, ...], variable_shape: tuple[int, ...]) -> int:
    """Return 1 for (draw, ...), 2 for (chain, draw, ...), and 0 if `shape` is neither."""
    for trailing in (variable_shape, tuple(size for size in variable_shape if size > 1)):
        if (count := len(shape) - len(trailing)) in (1, 2) and shape[count:] == trailing:
            return count
    return 0


def _reshape_by_chain(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    """Return an array of shape (chain, draw, entry). `values` may omit axes of length one."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        array = np.ma.filled(np.ma.asarray(values, float), np.nan)
    except TypeError, ValueError, OverflowError:
        raise InputError(f"The draws of {name!r} are not all numbers, or not one array.") from None
    if not (axis_count := _count_sample_axes(array.shape, shape)):
        raise InputError(
            f"{name!r} has shape {array.shape}; expected (chain, draw) or (draw,) followed by "
            f"{shape}. To give only some entries, name each as in the summary table."
        )
    array = array if axis_count == 2 else array[None]
    array = array.T if array.shape[1:] == (1,) else array  # a column vector is one chain
    return array.reshape(*array.shape[:2], math.prod(shape))


def _match_entries(
    source: _Source, template: xr.Dataset, rename: dict[str, str]
) -> tuple[_Entries, list[str]]:
    """Return the entries in sorted order, and the names that match no variable."""
    columns: list[tuple[tuple[str, int], Floats]] = []
    indexed: dict[str, dict[str, str]] = defaultdict(dict)
    ignored, unindexed = [], _find_unindexed_names(source.arrays)
    for column, values in source.arrays.items():
        match = _INDEXED_NAME.fullmatch(name := rename.get(column, column))
        if name in template:
            array = _reshape_by_chain(column, values, template[name].shape)
            columns += [((name, index), array[..., index]) for index in range(array.shape[2])]
        elif (
            match and name not in unindexed and (stem := rename.get(match[1], match[1])) in template
        ):
            indexed[stem][column] = match[2] or match[3] or match[4]
        elif column in rename:
            raise InputError(
                f"rename gives {name!r}, but the variables are {format_list(list(template))}."
            )
        else:
            ignored.append(column)
    for column, key in _resolve_indices(indexed, template, rename, source.index_base).items():
        columns.append((key, _reshape_by_chain(column, source.arrays[column], ())[..., 0]))

    for (name, index), count in Counter(key for key, _ in columns).items():
        if count > 1:
            raise InputError(f"The draws give {list_entry_names(template[name])[index]} twice.")
    if not columns:
        raise InputError(
            f"The draws have {format_list(ignored) or 'no variables'}, but the model's variables "
            f"are {format_list(list(template))}. Map the names with rename."
        )
    if len(shapes := {values.shape for _, values in columns}) > 1 or not min(shapes)[0]:
        raise InputError(
            "The variables differ in their number of chains or of draws, or have no chain: got "
            f"(chain, draw) sizes {format_list(sorted(shapes))}."
        )
    return dict(sorted(columns, key=lambda column: column[0])), ignored


def _resolve_indices(
    indexed: dict[str, dict[str, str]],
    template: xr.Dataset,
    rename: dict[str, str],
    default_base: int | None,
) -> dict[str, tuple[str, int]]:
    """Map each column to a variable and a flat index. `indexed` has each column's index text."""
    candidates = {name: _parse_indices(texts, template[name]) for name, texts in indexed.items()}
    # A variable that fits only one base determines the base of the ambiguous ones.
    bases = {
        b for parses in candidates.values() for b in (0, 1) if b in parses and 1 - b not in parses
    }
    default_base = bases.pop() if len(bases) == 1 else default_base
    keys: dict[str, tuple[str, int]] = {}
    for name, parses in candidates.items():
        if None in parses and parses[None] != parses.get(0):  # such as players named 3, 1 and 2
            base = None
        elif not (0 in parses and 1 in parses):
            base = next(iter(parses))
        elif (base := 0 if indexed[name].keys() <= rename.keys() else default_base) is None:
            raise InputError(
                f"{format_list(list(indexed[name]))} could count from 0 or from 1. Map them with "
                f"rename to entries of {name!r}: {format_list(list_entry_names(template[name]))}."
            )
        keys |= {column: (name, i) for column, i in zip(indexed[name], parses[base], strict=True)}
    return keys


def _parse_indices(texts: dict[str, str], variable: xr.DataArray) -> dict[int | None, list[int]]:
    """Return the flat indices for each base that fits every column: 0, 1, or None for labels."""
    names = list_entry_names(variable)
    labels = {name.replace(" ", ""): index for index, name in enumerate(names)}
    parses: dict[int | None, list[Any]] = {
        base: [_parse_index(text, variable, base) for text in texts.values()] for base in (0, 1)
    }
    parses[None] = [labels.get(f"{variable.name}[{t}]".replace(" ", "")) for t in texts.values()]
    if not (parses := {base: indices for base, indices in parses.items() if None not in indices}):
        raise InputError(
            f"{format_list(list(texts))} do not fit {variable.name!r}, whose entries are "
            f"{format_list(names)}."
        )
    return parses


def _parse_index(text: str, variable: xr.DataArray, base: int) -> int | None:
    try:
        index = [int(part) - base for part in re.split(r"[,._]", text.strip("._"))]
        shape = variable.shape if len(index) == variable.ndim else variable.squeeze().shape
        return int(np.ravel_multi_index(index, shape))
    except ValueError, TypeError:  # not integers, or outside the shape
        return None
