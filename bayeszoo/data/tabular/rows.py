"""The content lines of a file as rows of cells, with predicates on each row."""

import re
from functools import cached_property
from itertools import chain

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular.cells import NA_VALUES, is_value
from bayeszoo.data.tabular.dialect import detect_delimiter, split_line

PADDING_CHARACTERS = " \t,;|"
_HORIZONTAL_RULE = re.compile(r"[-=_]{3}[-=_ \t]*|```\w*")
_RULE_OR_COMMENT_PREFIXES = ("#", "---", "=", "_", "`")
# Detection reads this many rows, or fewer if they are long: about _SAMPLE_CHARACTERS in all.
_MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE, _SAMPLE_CHARACTERS = 20, 200, 100_000
_LABEL_LENGTH_MARGIN = 3  # characters by which a label may exceed the longest sampled one


class TextRows:
    """The lines that are not blank, horizontal rules or comments. `rows[i]` is a list of cells."""

    def __init__(self, lines: list[str]) -> None:
        indices = [i for i, line in enumerate(lines) if line.strip(PADDING_CHARACTERS)]
        candidates = [i for i in indices if lines[i].startswith(_RULE_OR_COMMENT_PREFIXES)]
        ignored = {i for i in candidates if _HORIZONTAL_RULE.fullmatch(lines[i])}
        comments = {i for i in candidates if lines[i].startswith("# ") or lines[i] == "#"}
        if len(comments) > 1:  # a single one may be a header: "# of cases"
            ignored |= comments
        if not (indices := [i for i in indices if i not in ignored]):
            raise InputError("the file contains no table.")
        self.lines, self.line_indices = lines, indices
        size = _SAMPLE_CHARACTERS // len(lines[indices[len(indices) // 2]])
        self.sample_size = min(max(size, _MIN_SAMPLE_SIZE), _MAX_SAMPLE_SIZE)
        sample = [lines[i] for i in indices[:: max(len(indices) // self.sample_size, 1)]]
        self.delimiter, self.field_count = detect_delimiter(sample)

    def __len__(self) -> int:
        return len(self.line_indices)

    def __getitem__(self, row: int) -> list[str]:
        return split_line(self.get_line(row), self.delimiter)

    def get_line(self, row: int) -> str:
        return self.lines[self.line_indices[row]]

    def get_sample(self, start: int, end: int) -> list[list[str]]:
        return [self[row] for row in range(start, min(end, start + self.sample_size))]

    def is_contiguous(self, row: int) -> bool:
        """Return whether no line lies between this row and the previous one."""
        return row > 0 and self.line_indices[row - 1] == self.line_indices[row] - 1

    def is_table_row(self, row: int) -> bool:
        """Return whether it has the table's field count and is not a title padded with blanks."""
        cells = self[row]
        filled = [cell for cell in cells if cell]
        if len(cells) != self.field_count or self.get_line(row).startswith("# "):
            return False
        is_title = len(filled) == 1 and not is_value(filled[0]) and filled[0] not in NA_VALUES
        return self.field_count == 1 or not is_title

    def is_bare_label(self, row: int) -> bool:
        """Return whether it is a row label whose values are all missing. A note is longer."""
        label, *values = cells = self[row]
        is_short = len(label) <= self._max_label_length and ":" not in label
        return len(cells) == self.field_count and not any(values) and is_short

    def is_indented(self, row: int) -> bool:
        """Return whether it has the table's field count and an empty first cell, as units may."""
        return len(cells := self[row]) == self.field_count and not cells[0]

    @cached_property
    def anchor_row(self) -> int:
        """A row that is certainly in the table: preferably the first table row with a value."""
        head = range(min(len(self), _MAX_SAMPLE_SIZE))
        candidates = chain(
            (row for row in head if self.is_table_row(row) and any(map(is_value, self[row]))),
            filter(self.is_table_row, head),
            (row for row in head if len(self[row]) == self.field_count),
        )
        if (row := next(candidates, None)) is None:
            raise InputError(
                f"no table starts in the first {_MAX_SAMPLE_SIZE} rows. Delete the preamble."
            )
        return row

    @cached_property
    def _max_label_length(self) -> int:
        rows = range(self.anchor_row, len(self))[: self.sample_size]
        labels = [self[row][0] for row in rows if self.is_table_row(row)]
        if any(map(is_value, labels[1:])):
            return 0
        return max(map(len, labels), default=0) + _LABEL_LENGTH_MARGIN
