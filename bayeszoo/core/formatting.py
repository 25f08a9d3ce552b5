"""Formatting of labels, counts and numbers."""

import datetime
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats


def ensure_unique_labels(rows: pd.Index) -> pd.Index:
    """Replace duplicated labels by positions, since a coordinate must be unique."""
    return rows if rows.is_unique else pd.RangeIndex(len(rows))


def format_label(label: object) -> str:
    """Omit the time of day from a timestamp at midnight."""
    if isinstance(label, np.datetime64):
        label = pd.Timestamp(label)
    if label is pd.NaT:
        return "NaT"
    if isinstance(label, datetime.datetime) and label.time() == datetime.time():
        return label.date().isoformat()
    return str(label)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(labels: Sequence[object] | pd.Index, max_count: int = 8) -> str:
    more = f" and {len(labels) - max_count:,} more" if len(labels) > max_count else ""
    return ", ".join(map(format_label, labels[:max_count])) + more


def format_log_size(log_size: float) -> str:
    """Format exp(log_size), which may overflow a float, in scientific notation."""
    digits = log_size / np.log(10)
    return f"{10 ** (digits % 1):.1f}e{int(digits)}"


def format_number(value: float, scale: float) -> str:
    """Format `value` to the precision that shows three digits of `scale`, such as its sd."""
    if not (np.isfinite(value) and value and 0 < scale < np.inf):
        return f"{value:.10g}"
    decimals = 2 - int(np.floor(np.log10(scale)))
    digits = min(max(decimals + int(np.floor(np.log10(abs(value)))) + 1, 1), 15)
    is_fixed_point = -9 <= decimals <= 7 and abs(value) < 1e15
    return f"{value:,.{max(decimals, 0)}f}" if is_fixed_point else f"{value:.{digits}g}"


def format_mean_and_interval(draws: Floats) -> str:
    size = float(np.abs(draws).max()) or 1.0  # squares of the draws may overflow or underflow
    mean, low, high = (
        format_number(float(value), 10 * size * float((draws / size).std()))
        for value in (draws.mean(), *np.quantile(draws, [0.025, 0.975]))
    )
    return f"{mean} (95% interval {low} to {high})"
