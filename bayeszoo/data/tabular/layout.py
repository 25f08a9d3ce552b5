"""Detection of a table's header and body, and of the preamble and footnotes around them."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular import header
from bayeszoo.data.tabular.cells import is_value
from bayeszoo.data.tabular.header import HeaderCandidate, Row, is_word
from bayeszoo.data.tabular.rows import PADDING_CHARACTERS, TextRows

_NOTE = re.compile(r"(notes?|sources?)\b.*:", re.IGNORECASE)


class Layout(NamedTuple):
    delimiter: str
    names: Row  # one per field; empty where the file has none
    body_indices: list[int]  # line indices of the data rows
    skipped: list[str]


def detect_layout(lines: list[str], labelled: bool) -> Layout:
    rows = TextRows(lines)
    end = _find_footer_start(rows)
    start = _skip_metadata_rows(rows, _find_block_start(rows, rows.anchor_row), end)
    names, header_row, data_start = _find_header(rows, start, end, labelled)
    if data_start >= end:
        raise InputError("the table has a header but no row of data.")
    for row in range(header_row):
        if all(map(is_value, rows[row])):
            raise InputError(
                f"line {rows.line_indices[row] + 1} has values, but not the table's "
                f"{rows.field_count} fields. Complete or delete it."
            )
    body = rows.line_indices[data_start:end]
    # In a single column a blank line may be a missing value, unless the file is double-spaced.
    if rows.field_count == 1 and len({b - a for a, b in pairwise(body)}) > 1:
        line_number = next(a + 2 for a, b in pairwise(body) if b > a + 1)
        raise InputError(
            f"line {line_number} is blank. Write NA for a missing value, or delete it."
        )
    is_skipped = np.ones(len(lines), bool)
    is_skipped[body] = is_skipped[rows.line_indices[header_row]] = False
    skipped = [
        lines[index].strip(PADDING_CHARACTERS)
        for index in np.flatnonzero(is_skipped).tolist()
        # Within the body, report a row of empty cells too: it may be a row of missing values.
        if lines[index].strip(" " if body[0] < index < body[-1] else PADDING_CHARACTERS)
    ]
    return Layout(rows.delimiter, names, body, skipped)


def _find_block_start(rows: TextRows, row: int) -> int:
    """Return the first table row of the contiguous block that contains `row`."""
    start = row
    while rows.is_contiguous(row):
        row -= 1
        if rows.is_table_row(row):
            start = row
        elif not (rows.is_bare_label(row) or rows.is_indented(row)):
            break
    return start


def _skip_metadata_rows(rows: TextRows, start: int, end: int) -> int:
    """Skip key-value lines such as "Station,12", if a blank line and a header follow them."""
    if rows.field_count != 2 or start != rows.anchor_row:
        return start
    for row in range(start, min(end - 1, start + rows.sample_size)):
        if not is_word(rows[row][0]):
            break
        starts_block = row > start and not rows.is_contiguous(row) and rows.is_table_row(row)
        if starts_block and HeaderCandidate(rows[row], rows.get_sample(row + 1, end)).is_certain():
            return row
    return start


def _find_footer_start(rows: TextRows) -> int:
    end = len(rows)
    while end - 1 > rows.anchor_row and _is_footnote(rows, end - 1):
        end -= 1
    return end


def _is_footnote(rows: TextRows, row: int) -> bool:
    """A malformed data row is not a footnote: the parser must report it."""
    first_cell, *later_cells = [cell for cell in rows[row] if cell] or [""]
    if rows.field_count == 1:
        words = " ".join([first_cell, *later_cells]).split()
        return len(words) > 1 and not is_value(words[0]) and not is_value(first_cell)
    if rows.is_table_row(row):
        return bool(_NOTE.match(first_cell)) and not any(map(is_value, later_cells))
    if is_value(first_cell) and (not later_cells or not all(map(is_word, later_cells))):
        return False
    is_truncated = bool(later_cells) and all(map(is_value, later_cells)) and ":" not in first_cell
    return not (rows.is_contiguous(row) and (is_truncated or rows.is_bare_label(row)))


def _find_header(rows: TextRows, start: int, end: int, labelled: bool) -> tuple[Row, int, int]:
    """Return the column names, the row that contains them, and the first data row."""
    sample = rows.get_sample(start, end)
    is_forced = labelled and not _find_irregular_header(rows, start, sample)
    if is_forced or HeaderCandidate(sample[0], sample[1:]).is_header():
        return _parse_multirow_header(rows, start, end)
    if names := _find_irregular_header(rows, start, sample):
        return names, start - 1, start
    if start > 0 and rows.is_table_row(start - 1):  # a blank line follows the header
        header_row = _find_block_start(rows, start - 1)
        if HeaderCandidate(rows[header_row], sample).is_header():
            return _parse_multirow_header(rows, header_row, end)
        if not any(map(is_value, rows[start - 1])):
            return rows[start - 1], start - 1, start
    return [""] * rows.field_count, start, start


def _find_irregular_header(rows: TextRows, start: int, sample: list[Row]) -> Row | None:
    """Return the names in the row above `start`, if it is a header with another field count."""
    if start == 0 or rows.is_table_row(start - 1):
        return None
    names, field_count = rows[start - 1], rows.field_count
    if field_count == 1:
        return None if any(names[1:]) or not is_word(names[0]) else names[:1]
    min_length = field_count - 1
    if (
        len(names) < min_length
        or sum(map(bool, names)) < min(min_length, 2)
        or any(names[field_count:])
    ):
        return None
    if len(names) >= field_count:
        return names[:field_count]
    if not any(row[-1] for row in sample):  # the rows have a trailing delimiter
        return [*names, ""]
    if rows.delimiter == "," and not _has_row_names(rows.get_line(start), sample):
        raise InputError(
            f"the header has {len(names)} fields, but the rows have {field_count}. Name the first "
            "column or, if the commas mark decimals, use decimal points."
        )
    return ["", *names]  # R writes no header cell for its row names


def _has_row_names(line: str, sample: list[Row]) -> bool:
    """Row names are unique, and are quoted, non-numeric or consecutive."""
    labels = [row[0] for row in sample]
    is_plausible = '"' in line or not all(map(is_value, labels)) or header.is_consecutive(labels)
    return is_plausible and len(set(labels)) == len(labels)


def _parse_multirow_header(rows: TextRows, header_row: int, end: int) -> tuple[Row, int, int]:
    """A header may have titles or group headings above its names, and units below them."""
    if rows.field_count == 1:  # a title then has the same field count as the name
        preamble = range(header_row, rows.anchor_row)
        header_row = max((i for i in preamble if header.is_name(rows[i][0])), default=header_row)
    names, *sample = rows.get_sample(header_row, end)
    row = header_row + 1
    while len(sample) > 1 and len(sample[0]) == rows.field_count:
        cells, *sample = sample
        candidate = HeaderCandidate(cells, sample)
        follows_title = ", " in rows.get_line(row - 1) and ", " not in rows.get_line(row)
        if (follows_title or header.is_group_header(names, cells)) and candidate.is_certain():
            names, header_row = header.merge_header_rows(names, cells), row
        elif not candidate.is_units():
            break
        row += 1
    return names, header_row, row
