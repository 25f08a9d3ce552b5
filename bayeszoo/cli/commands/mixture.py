"""`bayeszoo fit mixture`."""

from typing import Annotated, Literal

import bayeszoo as bz
from bayeszoo.cli.commands.fit import FitJob
from bayeszoo.cli.inputs import TableOptions
from bayeszoo.cli.options import Arguments, File, Values
from bayeszoo.cli.signatures import OptionsOf

_MODEL_OPTIONS = OptionsOf(
    bz.GaussianMixture,
    exclude=["x"],
    types={
        "sigma": float | Literal["shared"] | None,
        "mean_prior": Values[float | Literal["flat"]],
    },
)


def create_job(
    file: File,
    /,
    *,
    model_arguments: Annotated[Arguments, _MODEL_OPTIONS],
    keep_allocations: bool | None = None,
    table: TableOptions = TableOptions(),
) -> FitJob:
    """Build the mixture model.

    Parameters
    ----------
    keep_allocations
        Store every draw of z. By default they are stored if they take under 50 MB.
    """
    x, _, source = table.read_measurements(file)
    if model_arguments.get("mean_prior") == ["flat"]:
        model_arguments["mean_prior"] = "flat"
    model = bz.GaussianMixture(x, **model_arguments)
    return FitJob(model, source, fit_arguments={"keep_allocations": keep_allocations})
