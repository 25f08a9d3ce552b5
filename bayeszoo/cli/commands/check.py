"""`bayeszoo check`: the part that all models share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import bayeszoo as bz
from bayeszoo.cli.commands.fit import FitJob
from bayeszoo.cli.options import Arguments, Json, Values
from bayeszoo.cli.output import get_attributes, print_json, print_stdout
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.validation import create_argument_error

_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_JSON_ATTRIBUTES = ("verdict", "reasons", "ess", "could_miss", "checked", "unseen", "ignored")
_OPTIONS = OptionsOf(
    bz.check,
    include=["burn"],
    types={"burn": Annotated[int, Parameter(alias=("--burn-in", "--burnin"))]},
    group="Draws",
)


@Parameter(name="*", group="Draws")
@dataclass(frozen=True, kw_only=True)
class DrawFileOptions:
    draws: Annotated[list[Path], Parameter(consume_multiple=True, negative="")]
    "CSV files of draws, each with one chain or with a column named chain."
    rename: Values[str] = None
    "Mappings from column names to the model's variables, such as pi=weights or y13=hidden[1]."


def run_check(
    create_job: Callable[[], FitJob],
    *,
    draw_files: DrawFileOptions,
    check_arguments: Annotated[Arguments, _OPTIONS],
    json: Json = False,
) -> int:
    job, pairs = create_job(), draw_files.rename or []
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise create_argument_error("--rename", "COLUMN=VARIABLE, as in pi=weights", malformed[0])
    rename = dict(pair.split("=", 1) for pair in pairs)
    result = bz.check(job.model, draw_files.draws, rename=rename, **check_arguments)
    if json:
        table = result.table.reset_index().to_dict("records")
        print_json(get_attributes(result, *_JSON_ATTRIBUTES) | {"table": table, "read": job.source})
    else:
        print_stdout(f"{job.source}\n\n{job.model}\n\n{result}")
    return _EXIT_STATUS[result.verdict]
