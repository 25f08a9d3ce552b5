"""`bayeszoo fit strengths`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import pandas as pd

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import describe_columns, describe_input
from bayeszoo.cli.options import Arguments, Flag, Sheet, Values
from bayeszoo.cli.output import get_attributes
from bayeszoo.cli.signatures import OptionsOf, get_parameters
from bayeszoo.core.errors import InputError, collect_warnings
from bayeszoo.data.preflib import read_preflib
from bayeszoo.data.tabular.columns import create_column_error

type LayoutName = Literal[
    "matches", "scores", "tallies", "places", "ranks", "choices", "wins", "preflib"
]


class _Layout(NamedTuple):
    constructor: Callable[..., bz.Hyperdirichlet]
    column_names: Sequence[str] = ()  # the recognized names of each required column, joined by |

    def has_option(self, name: str) -> bool:
        parameter = get_parameters(self.constructor).get(name)
        return parameter is not None and parameter.kind is parameter.KEYWORD_ONLY

    def detect_columns(self, names: list[str]) -> list[str]:
        """Return the required columns, or an empty list unless all are present."""
        lookup = {"".join(filter(str.isalnum, name.lower())): name for name in names}
        columns = [
            next((lookup[key] for key in keys.split("|") if key in lookup), "")
            for keys in self.column_names
        ]
        return columns if all(columns) else []


_TEAMS = ("hometeam|home", "awayteam|away")
_LAYOUTS = {
    "matches": _Layout(bz.Hyperdirichlet.from_matches, ["winner", "loser"]),
    "scores": _Layout(bz.Hyperdirichlet.from_scores, [*_TEAMS, "homescore", "awayscore"]),
    "tallies": _Layout(
        partial(bz.Hyperdirichlet.from_scores, tallies=True),
        [*_TEAMS, "homewins|homescore", "awaywins|awayscore"],
    ),
    "places": _Layout(
        bz.Hyperdirichlet.from_places, ["race|event", "player|driver|name|driverid", "place|rank"]
    ),
    "ranks": _Layout(bz.Hyperdirichlet.from_rank_table),
    "choices": _Layout(bz.Hyperdirichlet.from_choices),
    "wins": _Layout(bz.Hyperdirichlet.from_win_matrix),
    "preflib": _Layout(bz.Hyperdirichlet.from_rankings),
}
_PREFLIB_SUFFIXES = (".soc", ".soi", ".toc", ".toi")
_COLUMN_OPTIONS = ("count", "drawn", "home", "neutral")
_TYPES = dict.fromkeys(["winner", "loser", *_COLUMN_OPTIONS], str | None) | {
    "advantage": float | str | None,
    "concentration": float,
}
_MATCH_OPTIONS = OptionsOf(bz.Hyperdirichlet.from_matches, exclude=["frame"], types=_TYPES)
_SCORE_OPTIONS = OptionsOf(bz.Hyperdirichlet.from_scores, include=["neutral"], types=_TYPES)
_PRIOR_OPTIONS = OptionsOf(bz.Hyperdirichlet, include=["concentration"], types=_TYPES)


def create_job(
    file: Path,
    /,
    *,
    layout: LayoutName | None = None,
    columns: Values[str] = None,
    match_arguments: Annotated[Arguments, _MATCH_OPTIONS],
    score_arguments: Annotated[Arguments, _SCORE_OPTIONS],
    prior_arguments: Annotated[Arguments, _PRIOR_OPTIONS],
    sheet: Sheet = None,
    no_advantage: Flag = False,
) -> FitJob:
    """Build the strengths model with the constructor for the file's layout.

    Parameters
    ----------
    file
        A CSV, text, .xlsx or PrefLib file.
    layout
        One row per match, score, tally of wins or place; or a table of ranks, choices or wins. By
        default it is detected from the column names or the PrefLib suffix.
    columns
        The layout's columns, in order. Scores and tallies: home, away and their two numbers.
        Places: event, player and place.
    no_advantage
        Omit the home advantage.
    """
    options = match_arguments | score_arguments
    winner, loser = options.pop("winner", None), options.pop("loser", None)
    if layout == "preflib" or file.suffix.lower() in _PREFLIB_SUFFIXES:
        orders, counts = read_preflib(file)
        model = _bind_constructor("preflib", options)(orders, counts, **prior_arguments)
        source = f"Read {len(orders):,} orders of {file}, from {sum(counts):,} voters."
        return FitJob(model, source, lambda _: _create_mle_output(model))

    table = bz.data.read_table(file, sheet)
    if winner or loser:
        if layout not in (None, "matches"):
            raise InputError(f"--winner and --loser are for matches, not {layout}. Use --columns.")
        layout, columns = "matches", [winner or "winner", loser or "loser"]
    layout_name, columns = _resolve_layout(file, table, layout, columns)
    file_layout = _LAYOUTS[layout_name]
    if no_advantage and file_layout.has_option("advantage"):
        options["advantage"] = None
    has_neutral = any(str(name).strip(" ._").casefold() == "neutral" for name in table.columns)
    if has_neutral and "neutral" not in options and file_layout.has_option("neutral"):
        options["neutral"] = bz.data.find_column(table, "neutral")
    constructor = partial(_bind_constructor(layout_name, options), **prior_arguments)
    names = columns + [options[name] for name in _COLUMN_OPTIONS if name in options]
    used_names = list(dict.fromkeys(bz.data.find_column(table, name) for name in names))
    selected = table[used_names or table.columns]
    model = constructor(table, *columns) if file_layout.column_names else constructor(selected)
    selected.attrs["unused"] = [name for name in table.columns if name not in selected]
    source = describe_input(file, selected, f"{layout_name}, from the {describe_columns(selected)}")
    if layout_name == "scores" and not layout:
        source += " Each row is one match. If the scores count wins, add --layout tallies."
    return FitJob(model, source, lambda _: _create_mle_output(model))


def _resolve_layout(
    file: Path, table: pd.DataFrame, layout: str | None, columns: list[str] | None
) -> tuple[str, list[str]]:
    """Return the layout and its columns, detecting whichever the user did not specify."""
    names = list(table.columns)
    layout = layout or next((key for key in _LAYOUTS if _LAYOUTS[key].detect_columns(names)), None)
    if layout is not None:
        columns = columns or _LAYOUTS[layout].detect_columns(names)
        if len(_LAYOUTS[layout].column_names) in (0, len(columns)):
            return layout, columns
    raise create_column_error(f"Specify the layout of {file} with --layout and --columns", table)


def _bind_constructor(layout: str, options: Arguments) -> Callable[..., bz.Hyperdirichlet]:
    """Raise for an option that does not apply to the layout, instead of ignoring it."""
    for name in options:
        if not _LAYOUTS[layout].has_option(name):
            flag = f"--{name.replace('_', '-')}"
            layouts = " or ".join(key for key in _LAYOUTS if _LAYOUTS[key].has_option(name))
            raise InputError(f"{flag} is for {layouts}, and this file is read as {layout}.")
    return partial(_LAYOUTS[layout].constructor, **options)


def _create_mle_output(model: bz.Hyperdirichlet) -> ExtraOutput:
    with collect_warnings():  # the printed estimate includes the caveat
        mle = model.mle()
    fields = get_attributes(
        mle, "loglik", "converged", "certain", "unique", "multiplier", "draw_factor", "caveat"
    )
    fields["ratings"] = mle.ratings.reset_index().to_dict("records")
    return ExtraOutput(
        preface=repr(mle), json_fields={"mle": fields, "players": model.players.tolist()}
    )
