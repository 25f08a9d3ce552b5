"""`bayeszoo fit variance`."""

from pathlib import Path
from typing import Annotated

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import describe_input
from bayeszoo.cli.options import Arguments
from bayeszoo.cli.output import get_attributes
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular.columns import read_values


def create_job(
    file: Path | None = None,
    /,
    *,
    read_arguments: Annotated[Arguments, OptionsOf(read_values, exclude=["path"])],
    model_arguments: Annotated[Arguments, OptionsOf(bz.NormalVariance, exclude=["d"])],
    n: int | None = None,
    mean_square: float | None = None,
) -> FitJob:
    """Build the variance model from a file or from sufficient statistics.

    Parameters
    ----------
    file
        A CSV, text or .xlsx file.
    n
        Instead of a file: the number of values.
    mean_square
        Instead of a file: their mean squared deviation from the known mean.
    """
    if file is None and n is not None and mean_square is not None:
        model_arguments.pop("mean", None)  # mean_square is already centered
        model = bz.NormalVariance.from_summary(n, mean_square, **model_arguments)
        source = "Read no file: using --n and --mean-square."
    elif file is not None and n is None and mean_square is None:
        d = read_values(file, **read_arguments)
        model = bz.NormalVariance(d, **model_arguments)
        source = describe_input(file, d, f"values from {d.name!r}, {len(d) - model.n:,} missing")
    else:
        raise InputError(
            f"Pass either FILE, or both --n and --mean-square; got FILE={file}, --n={n} and "
            f"--mean-square={mean_square}."
        )
    exact = model.exact()
    fields = get_attributes(exact, "nu", "scale") | {
        "interval": exact.interval(),
        "median": exact.median,
        "sd": exact.sd["variance"].item(),
        "mle": model.mean_square or None,
    }
    return FitJob(model, source, lambda _: ExtraOutput(json_fields=fields))
