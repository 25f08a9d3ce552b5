"""`bayeszoo fit matchmaking`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import xarray as xr
from cyclopts import Parameter

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import describe_input
from bayeszoo.cli.options import Arguments, Values
from bayeszoo.cli.output import get_attributes
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.errors import collect_warnings
from bayeszoo.models.fit_report import get_fit_settings
from bayeszoo.models.matching.validation import validate_tables
from bayeszoo.reporting.report import Picture
from bayeszoo.reporting.tables import format_table

_DEFAULT_PAIR_COUNT = 3
_MAX_PRINTED_TESTS = 30
_P_VALUE_TOLERANCE = 1e-12  # below this width, the bounds on a p-value are printed as one number
_MODEL_OPTIONS = OptionsOf(
    bz.Matchmaking, exclude=["x", "y"], types={"follow": Values[float], "scores": Values[float]}
)
_PAIRING_OPTIONS = OptionsOf(bz.Matchmaking.best_pairing, include=["pairs", "enumerate"])
_TEST_OPTIONS = OptionsOf(bz.Matchmaking.test_favourite, include=["group", "simulations"])


def create_job(
    file: Path,
    other: Path | None = None,
    /,
    *,
    sheets: Annotated[tuple[str, str], Parameter(negative="")] = ("data X", "data Y"),
    model_arguments: Annotated[Arguments, _MODEL_OPTIONS],
    pairing_arguments: Annotated[Arguments, _PAIRING_OPTIONS],
    person: str | None = None,
    test_arguments: Annotated[Arguments, _TEST_OPTIONS],
) -> FitJob:
    """Build the matchmaking model from a workbook or from two tables.

    Parameters
    ----------
    file
        A workbook with one sheet per group, or the first group's table of 0s and 1s.
    other
        The second group's table, if FILE is not a workbook of both.
    sheets
        The workbook's two sheets.
    person
        The person whose test is printed in full. The default has the largest p-value.
    """
    inputs = [(file, sheet) for sheet in sheets] if other is None else [(file, None), (other, None)]
    x, y = (bz.data.read_table(path, sheet, labelled=True) for path, sheet in inputs)
    x_name, y_name = (str(path) if sheet is None else f"sheet {sheet!r}" for path, sheet in inputs)
    model = bz.Matchmaking(*validate_tables(x, y, (x_name, y_name)), **model_arguments)
    source = " ".join(
        describe_input(path, table, f"{table.shape[1]:,} people in its columns, none missing")
        for (path, _), table in zip(inputs, (x, y), strict=True)
    )
    options = pairing_arguments | test_arguments
    return FitJob(model, source, partial(create_extra_output, model, person=person, **options))


def create_extra_output(
    model: bz.Matchmaking,
    idata: xr.DataTree,
    *,
    pairs: int | None = None,
    enumerate: bool = False,
    person: str | None = None,
    **test_arguments: Any,
) -> ExtraOutput:
    """Add the optimal pairing and the first-choice tests."""
    pair_count = min(_DEFAULT_PAIR_COUNT, *model.x.shape) if pairs is None else pairs
    with collect_warnings():  # the printed pairing reports ties
        pairing = model.best_pairing(pair_count, enumerate)
    tests = model.test_favourite()
    ranked = tests.sort_values("p_value", ascending=False, kind="stable")
    if person is None:
        person, test_arguments["group"] = ranked.index[0], ranked["group"].iloc[0]
    seed = get_fit_settings(idata)["random_seed"]
    test = model.test_favourite(person, random_seed=seed, **test_arguments)
    if (tests["p_value"] - tests["p_value_at_least"]).max() < _P_VALUE_TOLERANCE:
        ranked = ranked.drop(columns="p_value_at_least")
    table = format_table(ranked, max_rows=_MAX_PRINTED_TESTS)
    fields = get_attributes(pairing, "pairs", "expected_score", "ties", "more_ties") | {
        "runners_up": [runner_up._asdict() for runner_up in pairing.runners_up],
        "tests": tests.reset_index().to_dict("records"),
    }

    return ExtraOutput(
        answer=f"{pairing}\n\n{test}\n\nAll tests, not adjusted for multiplicity:\n{table}",
        json_fields=fields,
        headline=repr(pairing).partition("\n")[0],
        pictures={"test": Picture("Null distribution of the test statistic.", test.plot)},
        draw_main_figure=lambda: model.plot(pairs=pair_count),
    )
