"""Detection of the field delimiter."""

import csv
import re
from functools import partial
from statistics import multimode

from bayeszoo.data.tabular.cells import NA_VALUES, is_value
from bayeszoo.data.tabular.text import QUOTED_CELL

_DELIMITERS = ("\t", ";", "|", ",")  # in order of preference
_SCORED_LINES = 20
_COMMA_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")


def split_line(line: str, delimiter: str) -> list[str]:
    """Split a line into cells. The delimiter " " matches any run of whitespace."""
    line = line.strip().replace("\t", " ") if delimiter == " " else line
    if '"' in line:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        row = re.split(" +", line) if delimiter == " " else line.split(delimiter)
    return [cell.strip() for cell in row]


def detect_delimiter(sample: list[str]) -> tuple[str, int]:
    """Return the delimiter and the most frequent field count."""
    sample = [QUOTED_CELL.sub(_mask_quoted_cell, line) for line in sample]
    # Exclude titles and notes, which contain no values and may outnumber a short table's rows.
    data_lines = [line for line in sample if any(map(is_value, re.split(r'[,;|\s"]', line)))]
    text_lines = [line for line in sample if line not in data_lines]
    data_lines = data_lines or sample
    candidates = [symbol for symbol in _DELIMITERS if _count_fields(data_lines, symbol) > 1]
    if "\t" in candidates and _is_tab_padded(sample, data_lines):
        candidates.remove("\t")
    if candidates == [","] and not any("," in line for line in text_lines):
        if text_lines and _is_decimal_comma_column(data_lines):
            return "\t", 1
        if _has_space_delimited_decimals(data_lines, text_lines):
            candidates = []
    # The other candidates occur inside cells, so splitting at them yields fewer values.
    delimiter = max(candidates, key=partial(_count_values, data_lines[:_SCORED_LINES]), default=" ")
    if (field_count := _count_fields(data_lines, delimiter)) > 1:
        return delimiter, field_count
    # Below a single column name, an unquoted comma is part of a number.
    return "\t" if text_lines and "," not in text_lines[0] and '"' not in data_lines[0] else ",", 1


def _mask_quoted_cell(match: re.Match[str]) -> str:
    """Replace it by a value or a word that contains no candidate delimiter."""
    return '"0"' if is_value(match[0][1:-1]) else '"a"'


def _count_fields(lines: list[str], delimiter: str) -> int:
    """Return the modal field count; the largest if several are equally frequent."""
    return max(
        multimode(len(line.split(None if delimiter == " " else delimiter)) for line in lines)
    )


def _count_values(lines: list[str], delimiter: str) -> int:
    return sum(is_value(cell.strip(' "')) for line in lines for cell in line.split(delimiter))


def _is_tab_padded(sample: list[str], data_lines: list[str]) -> bool:
    """Return whether tabs only align the columns: tab counts vary, but word counts do not."""
    is_ragged = len({line.count("\t") for line in data_lines}) > 1
    return is_ragged and len({len(line.split()) for line in sample[1:]}) == 1


def _is_decimal_comma_column(lines: list[str]) -> bool:
    """A line such as 1,5 may be two numbers, unless another line is like 2 or 1,05."""
    is_numeric = all(_COMMA_NUMBER.fullmatch(line.strip()) for line in lines)
    return is_numeric and any("," not in line or re.search(r",0\d", line) for line in lines)


def _has_space_delimited_decimals(lines: list[str], text_lines: list[str]) -> bool:
    """As in "1,5 2,25": every comma is inside a number, and text cells require a header."""
    field_count, cells = _count_fields(lines, " "), " ".join(lines).split()
    has_header = any(len(line.split()) in (field_count, field_count - 1) for line in text_lines)
    has_text = not all("," in cell or is_value(cell) or cell in NA_VALUES for cell in cells)
    has_decimals = all(_COMMA_NUMBER.fullmatch(cell) for cell in cells if "," in cell)
    return field_count > 1 and has_decimals and (has_header or not has_text)
