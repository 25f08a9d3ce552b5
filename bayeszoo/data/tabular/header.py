"""Classification of a row as column names, units or data."""

import re
from collections.abc import Callable
from itertools import accumulate, chain, compress, pairwise

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular import cells
from bayeszoo.data.tabular.cells import NA_VALUES, NUMBER, is_value, parse_bounds

type Row = list[str]

_ERROR_MARKER = re.compile(r"#[A-Z/0]+[!?]|(?i:missing|none|unknown|error|n\.?[ad]\.?)")
_BRACKETED = re.compile(r"\(\D.*\)|\[(?!c\])\D.*\]")
_YEAR = re.compile(r"(1[89]|20)\d\d")


class HeaderCandidate:
    """A row, classified by comparison with the rows below it."""

    def __init__(self, row: Row, below: list[Row]) -> None:
        self.row, self.below = row, below
        self.value_mask = [self._matches_majority(is_value, i) for i in range(len(row))]
        self.value_headings = list(compress(row, self.value_mask))

    def is_header(self) -> bool:
        """Return whether it has a word above a column of values, or heads a table of text."""
        if not any(map(is_value, self.row)) and not self.value_headings:
            # Column names do not recur in the data, whereas the players of a first match do.
            return not set(self.row) <= set(chain(*(row for row in self.below if row != self.row)))
        has_words = any(map(is_word, self.value_headings))
        return has_words or self._has_empty_corner() or self._is_numeric_header()

    def is_certain(self) -> bool:
        """Return whether it is a header and cannot be a data row with a malformed cell."""
        headings = [cell for cell in self.value_headings if cell]
        is_text = all(is_word(cell) and not _BRACKETED.fullmatch(cell) for cell in headings)
        return (bool(headings) and is_text) or self._is_numeric_header()

    def is_units(self) -> bool:
        """Return whether it contains only units: in brackets, or without a row label."""
        row, filled = self.row, [cell for cell in self.row if cell]
        if filled and all(map(_BRACKETED.fullmatch, filled)):
            return True
        has_label = len(filled) > sum(map(bool, self.value_headings))
        symbols = [cell for cell in filled if not is_word(cell)]
        recurs_in_data = not set(filled).isdisjoint(chain(*self.below))  # as DNF would
        if has_label or recurs_in_data or len(row) == 1 or not set(symbols) <= {"-", "%"}:
            return False
        # A row of dashes may be data, unless it lacks the label or date that other rows have.
        lacks_label = not row[0] and not self._matches_majority(NUMBER.fullmatch, 0)
        return len(symbols) < len(filled) or (bool(filled) and lacks_label)

    def _matches_majority(self, predicate: Callable[[str], object], index: int) -> bool:
        """Return whether most non-missing cells below this one satisfy `predicate`."""
        column = [row[index] for row in self.below if index < len(row)]
        matches = [bool(predicate(cell)) for cell in column if cell not in NA_VALUES]
        return 2 * sum(matches) > len(matches)

    def _has_empty_corner(self) -> bool:
        """Return whether an empty first cell is above text labels or pandas's default index."""
        corner, *names = self.row
        if corner or not names or not all(names) or not all(row[0] for row in self.below):
            return False
        return not self.value_mask[0] or names == [str(i) for i in range(len(names))]

    def _is_numeric_header(self) -> bool:
        """Return whether it is age bands, dates, years, or a label and then 1, 2, 3."""
        row = self.row
        bands = list(filter(None, map(parse_bounds, row)))
        if len(bands) > 1 and all(a[0] < a[1] == b[0] - 1 for a, b in pairwise(bands)):
            return True
        has_label = not is_value(row[0])
        headings, data = row[has_label:], [data_row[has_label:] for data_row in self.below]
        if not (headings and data):
            return False
        for predicate in (_YEAR.fullmatch, _is_date):
            if all(map(predicate, headings)) and (has_label or is_consecutive(headings)):
                return not any(map(predicate, chain(*data)))
        is_scale = has_label and len(headings) >= 3 and is_consecutive(headings)
        if not is_scale or any(map(is_consecutive, data)):
            return False
        if _get_pattern(row[0]) in {_get_pattern(data_row[0]) for data_row in self.below}:
            raise InputError(
                f"the row {row[0]!r} could be the header or data. If it is the header, leave its "
                "first cell empty; otherwise add a header."
            )
        return True


def is_word(cell: str) -> bool:
    """Return whether it contains a letter and is neither a value nor a placeholder for one."""
    is_placeholder = cell in NA_VALUES or cells.is_suppressed(cell) or _ERROR_MARKER.fullmatch(cell)
    return bool(re.search(r"[^\W\d]", cell)) and not is_placeholder and not is_value(cell)


def is_name(cell: str) -> bool:
    """Return whether it is a word, and not a unit or a malformed number."""
    return is_word(cell) and not _BRACKETED.fullmatch(cell) and not re.search(r"^\d|\d[.,]\d", cell)


def is_consecutive(row: Row) -> bool:
    bounds = list(filter(None, map(parse_bounds, row)))
    return len(bounds) == len(row) > 1 and all(a[1] + 1 == b[0] for a, b in pairwise(bounds))


def is_group_header(upper: Row, lower: Row) -> bool:
    """Return whether `upper` spans columns, by blanks or repeats, or only `lower` names a time."""
    pairs = zip(pairwise(upper), lower[1:], strict=True)
    spans_columns = any(name and heading in ("", previous) for (previous, heading), name in pairs)
    has_time_name = [row[0].casefold() in ("date", "time", "year") for row in (upper, lower)]
    return spans_columns or has_time_name == [False, True]


def merge_header_rows(upper: Row, lower: Row) -> Row:
    """Return the lower row's names, prefixed with their group headings if they are not unique."""
    names = [name or heading for heading, name in zip(upper, lower, strict=True)]
    if len(set(filter(None, names))) == sum(map(bool, names)):
        return names
    groups = accumulate(upper[1:], lambda previous, heading: heading or previous, initial=upper[0])
    return [
        f"{group} {name}".strip() if name else heading
        for group, heading, name in zip(groups, upper, lower, strict=True)
    ]


def _is_date(cell: str) -> bool:
    return bool(cells.DATE.fullmatch(cell)) and not (NUMBER.fullmatch(cell) or parse_bounds(cell))


def _get_pattern(label: str) -> str:
    """Collapse each run of digits, uppercase or lowercase letters: "Row 12" becomes "Aa 0"."""
    return re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "0", label)))
