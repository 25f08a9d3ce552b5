"""The table of speed ratios. An inaccurate result has no ratio."""

from typing import NamedTuple

import numpy as np

COLUMNS = (
    "Problem",
    "Ours",
    "Speed",
    "Error",
    "Fastest right peer",
    "Its error",
    "Ratio",
    "Other peers",
)
ROWS = []


class Entry(NamedTuple):
    speed: float = np.nan  # higher is better
    error: float = np.nan
    flaw: str = "missing"  # or "wrong", or "" for none


def format_number(value):
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def record_rows(problem, methods, peers, format_speed):
    """Append a row for each of `methods`."""
    accurate = sorted((n for n in peers if not peers[n].flaw), key=lambda n: -peers[n].speed)
    excluded = [f"{name} {peer.flaw}" for name, peer in peers.items() if peer.flaw]
    for index, (name, entry) in enumerate(methods.items()):
        ratios = {n: entry.flaw or format_number(entry.speed / peers[n].speed) for n in accurate}
        best = (
            [accurate[0], f"{peers[accurate[0]].error:.1g}", ratios[accurate[0]]]
            if accurate
            else ["none", "", ""]
        )
        others = "; ".join([f"{n} {ratios[n]}" for n in accurate[1:]] + excluded) * (index == 0)
        row = (
            problem * (index == 0),
            name,
            format_speed(entry.speed),
            f"{entry.error:.1g}",
            *best,
            others,
        )
        ROWS.append(row)
        print(" | ".join(row), flush=True)


def format_markdown(columns, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))
