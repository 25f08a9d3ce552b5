"""Classification of a single cell as a number, date, count, bound or missing value."""

import contextlib
import math
import numbers
import re

import pandas as pd

type Bounds = tuple[float, float]

MAX_EXACT_INTEGER = 1e15  # the largest power of ten below 2**53
NA_VALUES = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
PLAIN_NUMBER = r"(?i)[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)"
DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}([ T]\d\d?:[^,;|]*)?")

_COUNT = r"([1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.0*)?"
_BOUND_PATTERNS = {
    _COUNT: lambda n: (n, n),
    f"(?:>=|=>|≥|⩾|≧){_COUNT}": lambda n: (n, math.inf),
    rf"{_COUNT}(?:\+|ormore)": lambda n: (n, math.inf),
    f">{_COUNT}": lambda n: (n + 1, math.inf),
    f"(?:<=|=<|≤|⩽|≦){_COUNT}": lambda n: (0, n),
    f"(?:<|under|lessthan|fewerthan){_COUNT}": lambda n: (0, n - 1),
    rf"{_COUNT}(?:[-\u2010-\u2014]|to|\.\.){_COUNT}": lambda low, high: (low, high),
}
_SUPPRESSED = re.compile(r"\**|\[c\]|suppressed")


def is_value(cell: str) -> bool:
    """Return whether it is a number, date, bound or *, as opposed to text or a missing value."""
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) or cell == "*" or parse_bounds(cell))


def is_suppressed(cell: object) -> bool:
    """Return whether it is blank, or a suppression marker that implies no bounds."""
    if isinstance(cell, str):
        return bool(_SUPPRESSED.fullmatch(cell.strip().lower()))
    return cell is None or cell is pd.NA or (isinstance(cell, numbers.Real) and cell != cell)


def parse_bounds(cell: object) -> Bounds | None:
    """Return the cell's lower and upper bounds, or None if it is not a count or a bound."""
    bounds: Bounds | None = None
    if isinstance(cell, str) and re.search(r"\d", cell):
        # Keep a space between digits, so that "1 2" is not parsed as 12.
        text = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(cell.lower().split()))
        for pattern, get_bounds in _BOUND_PATTERNS.items():
            if match := re.fullmatch(pattern, text):
                bounds = get_bounds(*(float(n.replace(",", "")) for n in match.groups()))  # type: ignore[operator]
    elif isinstance(cell, numbers.Real) and not isinstance(cell, bool):
        with contextlib.suppress(OverflowError):
            bounds = (float(cell), float(cell)) if float(cell).is_integer() else None
    return bounds if bounds and 0 <= bounds[0] <= bounds[1] and bounds[0] < math.inf else None
