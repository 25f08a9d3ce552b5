"""`bayeszoo fit elastic-net`."""

from typing import Annotated

from cyclopts import Parameter

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import TableOptions
from bayeszoo.cli.options import Arguments, File
from bayeszoo.cli.output import get_attributes
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.errors import InputError


def create_job(
    file: File,
    /,
    *,
    response: Annotated[str | None, Parameter(alias="--y")] = None,
    model_arguments: Annotated[Arguments, OptionsOf(bz.ElasticNet, exclude=["x", "y"])],
    table: TableOptions = TableOptions(),
) -> FitJob:
    """Build the regression model.

    Parameters
    ----------
    response
        Column or file of the response. The default is the last numeric column.
    """
    x, y, source = table.read_measurements(file, response, "response is")
    if y is None:
        if x.shape[1] < 2:
            raise InputError(
                f"A regression needs at least two numeric columns, but {file} has one."
            )
        if (names := x.attrs["trailing_numeric_columns"]) and not table.columns:
            raise InputError(f"--response is required; the last numeric column is {names[-1]!r}.")
        x, y = x.iloc[:, :-1], x.iloc[:, -1]
        source += f" The response is the last column, {y.name!r}."
    model = bz.ElasticNet(x, y, **model_arguments)
    beta = model.solve()
    details = get_attributes(beta, "intercept", "standardized", "penalty", "gamma", "violation")
    fields = {"solution": {"beta": beta} | details, "features": x.columns}
    return FitJob(model, source, lambda _: ExtraOutput(json_fields=fields))
