"""A validated table of counts and bounds, with its labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Array, Bools, Floats, Ints
from bayeszoo.core.formatting import ensure_unique_labels, format_label
from bayeszoo.core.labels import to_coordinate
from bayeszoo.inference.censored.bounds import CellBounds


@dataclass(frozen=True)
class CensoredTable:
    """The arrays are by (row, category). `lower` equals `upper` in a visible cell."""

    rows: pd.Index
    categories: pd.Index
    lower: Ints
    upper: Ints
    hidden: Bools
    totals: Ints

    @cached_property
    def bounds(self) -> CellBounds:
        return CellBounds.from_table(self.lower, self.upper, self.hidden, self.totals)

    @cached_property
    def coords(self) -> dict[str, Any]:
        rows = ensure_unique_labels(self.rows)
        row_names, names = (list(map(format_label, index)) for index in (rows, self.categories))
        cells = [f"{row_names[i]}: {names[j]}" for i, j in np.argwhere(self.hidden).tolist()]
        labels = {"row": rows, "category": self.categories, "cell": pd.Index(cells, dtype=object)}
        return {dim: to_coordinate(dim, index) for dim, index in labels.items()}

    @cached_property
    def log_coefficients(self) -> Floats:
        """By row, the log multinomial coefficient without the hidden cells' factorials."""
        from scipy.special import gammaln  # slow to import, and not needed by fit

        return gammaln(self.totals + 1) - gammaln(self.visible + 1).sum(axis=1)

    @property
    def visible(self) -> Ints:
        return np.where(self.hidden, 0, self.lower)


def format_cells(lower: Ints, upper: Ints, hidden: Bools) -> Array:
    """Return the cells that `validate_table` parses as these bounds."""
    cells = lower.astype(object)
    cells[hidden] = [f"{a}-{b}" for a, b in zip(lower[hidden], upper[hidden], strict=True)]
    return cells
