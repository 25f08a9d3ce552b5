"""Text summaries of the censored model and its posterior."""

import numpy as np

from bayeszoo.core.arrays import Array, Floats, Ints
from bayeszoo.core.formatting import format_count, format_label, format_list, format_number
from bayeszoo.models.censored.table import CensoredTable

_MAX_LINES = 8


def format_model(table: CensoredTable, alpha: Floats) -> str:
    displayed = alpha if np.ptp(alpha) else alpha[:1]
    return (
        f"CensoredMultinomial: {format_count(len(table.rows), 'row')}, {len(table.categories):,} "
        f"categories, {format_count(int(table.hidden.sum()), 'hidden cell')}\n"
        "  row ~ Multinomial(total, p), within its bounds\n"
        f"  p ~ Dirichlet({format_list([f'{value:g}' for value in displayed])})"
    )


def _format_line(name: object, draws: Array) -> str:
    are_counts = draws.dtype.kind in "iu"
    scale = 10 * (1.0 if are_counts else draws.std())
    limits = np.quantile(draws, [0.025, 0.975], method="inverted_cdf")
    low, high = (f"{x:,}" if are_counts else format_number(x, scale) for x in limits)
    mean = format_number(draws.mean(), scale)
    return f"  {format_label(name)}: {mean} (95% interval {low} to {high})"


def _format_section(title: str, names: Array, draws: Array) -> list[str]:
    lines = [title, *map(_format_line, names[:_MAX_LINES], draws.T, strict=False)]
    if len(names) > _MAX_LINES:
        lines.append(f"  and {len(names) - _MAX_LINES:,} more")
    return lines


def format_posterior(table: CensoredTable, p: Floats, hidden: Ints) -> str:
    lines = _format_section("p:", table.categories.to_numpy(object), p)
    if hidden.size:
        lines += _format_section("Hidden cells:", np.asarray(table.coords["cell"]), hidden)
    return "\n".join(lines)
