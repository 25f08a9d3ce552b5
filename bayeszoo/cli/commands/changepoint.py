"""`bayeszoo fit changepoint`."""

from typing import Annotated

import bayeszoo as bz
from bayeszoo.cli.commands.fit import FitJob
from bayeszoo.cli.inputs import describe_input
from bayeszoo.cli.options import Arguments, File, Values
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.data.tabular.selection import find_measurement_columns

_MODEL_OPTIONS = OptionsOf(
    bz.Changepoint,
    exclude=["y"],
    types={"min_size": Values[int], "outliers": bool | None, "trials": str | None},
)


def _read_trials(file: File, column: str, read_arguments: Arguments) -> FloatSeries:
    """Read the column, and make the only other measurement column the default of --column."""
    trials = bz.data.read_series(file, **read_arguments | {"column": column})
    table = bz.data.read_table(file, read_arguments.get("sheet"))
    names = [name for name in find_measurement_columns(table) if name in trials.attrs["unused"]]
    if len(names) == 1:
        read_arguments.setdefault("column", names[0])
    return trials


def create_job(
    file: File,
    /,
    *,
    read_arguments: Annotated[Arguments, OptionsOf(bz.data.read_series, exclude=["path"])],
    model_arguments: Annotated[Arguments, _MODEL_OPTIONS],
) -> FitJob:
    trials_column = None
    if "trials" in model_arguments:
        try:
            model_arguments["trials"] = float(model_arguments["trials"])
        except ValueError:
            trials = _read_trials(file, model_arguments["trials"], read_arguments)
            model_arguments["trials"], trials_column = trials.to_numpy(), trials.name
    y = bz.data.read_series(file, **read_arguments)
    y.attrs["unused"] = [name for name in y.attrs["unused"] if name != trials_column]
    model = bz.Changepoint(y, **model_arguments)
    sources = {"values": y.name, "trials": trials_column, "times": y.index.name}
    details = [f"{role} from {name!r}" for role, name in sources.items() if name is not None]
    return FitJob(
        model, describe_input(file, y, f"{', '.join(details)}, {y.isna().sum():,} missing")
    )
