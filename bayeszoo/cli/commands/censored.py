"""`bayeszoo fit censored`."""

from pathlib import Path
from typing import Annotated, Any

import bayeszoo as bz
from bayeszoo.cli.commands.fit import FitJob
from bayeszoo.cli.inputs import describe_input
from bayeszoo.cli.options import Arguments, File, Values
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.validation import create_argument_error

_MODEL_OPTIONS = OptionsOf(
    bz.CensoredMultinomial,
    exclude=["table"],
    types={
        "totals": Values[str],
        "concentration": Values[float],
        "suppressed": tuple[int, int] | None,
    },
)


def create_job(
    file: File,
    /,
    *,
    read_arguments: Annotated[Arguments, OptionsOf(bz.data.read_counts, exclude=["path"])],
    model_arguments: Annotated[Arguments, _MODEL_OPTIONS],
    totals_file: Path | None = None,
    totals_sheet: str | None = None,
) -> FitJob:
    """Build the censored multinomial model.

    Parameters
    ----------
    totals_file
        A second file that contains the column named by --totals. Rows are matched by label.
    totals_sheet
        Worksheet of --totals-file.
    """
    table = bz.data.read_counts(file, **read_arguments)
    totals: Any = model_arguments.pop("totals", None)
    if totals and len(totals) == 1:
        (totals,) = totals
    if totals_file is not None:
        if not isinstance(totals, str):
            raise create_argument_error("--totals", "one column name of --totals-file", totals)
        totals_table = bz.data.read_counts(totals_file, sheet=totals_sheet)
        totals = totals_table[bz.data.find_column(totals_table, totals)]
    elif isinstance(totals, str) and totals.isdigit():
        totals = int(totals)
    model = bz.CensoredMultinomial(table, totals, **model_arguments)
    label_source = "" if table.index.name is None else f", rows named by {table.index.name!r}"
    blank_count = table.isna().to_numpy().sum()
    details = f"{table.shape[1]:,} columns of counts{label_source}, {blank_count:,} blank"
    return FitJob(model, describe_input(file, table, details))
