"""Reader for PrefLib's ordinal preference files."""

import re

from bayeszoo.core.errors import InputError
from bayeszoo.core.storage.files import PathLike, validate_path
from bayeszoo.data.tabular.text import read_lines

_NAME = re.compile(r"#\s*ALTERNATIVE NAME (\d+)\s*:(.*)")
_ORDER = re.compile(r"(\d{1,18}):((?:\d+|\{\d*(?:,\d+)*\})(?:,(?:\d+|\{\d*(?:,\d+)*\}))*)")


def read_preflib(path: PathLike) -> tuple[list[list[list[str]]], list[int]]:
    """Return the orders and their counts. An order is a list of lists of tied names, best first."""
    lines = [" ".join(line.split()) for line in read_lines(validate_path(path), None)]
    names = {m[1]: m[2].strip() for m in map(_NAME.fullmatch, lines) if m}
    if len(set(names.values())) < len(names):
        names = {number: f"{name} ({number})" for number, name in names.items()}
    orders, counts = [], []
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#"):
            match = _ORDER.fullmatch(re.sub(r" ?([:,{}]) ?", r"\1", line))
            if not match or (names and set(re.findall(r"\d+", match[2])) - names.keys()):
                raise InputError(f"{path}: line {number} is not an order such as 3: 1,{{2,4}}.")
            ranks = [re.findall(r"\d+", rank) for rank in re.findall(r"\{.*?\}|\d+", match[2])]
            if len(set().union(*ranks)) < sum(map(len, ranks)):
                raise InputError(f"{path}: line {number} ranks an alternative twice.")
            orders.append([[names.get(item, item) for item in rank] for rank in ranks])
            counts.append(int(match[1]))
    if not orders:
        raise InputError(f"{path} has no orders. Expected lines such as 3: 1,{{2,4}}.")
    declared = re.search(r"# ?NUMBER VOTERS ?: ?(\d+)", "\n".join(lines))
    if declared and declared[1].lstrip("0") != str(sum(counts)).lstrip("0"):
        raise InputError(
            f"{path} should have {declared[1]} voters, but has {sum(counts)}: it may be truncated."
        )
    return orders, counts
