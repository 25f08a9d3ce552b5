"""Option types and option groups that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

type Arguments = dict[str, Any]

Flag = Annotated[bool, Parameter(negative="")]
type Values[Item] = Annotated[list[Item] | None, Parameter(consume_multiple=True, negative="")]

File = Annotated[Path, Parameter(help="A CSV, text or .xlsx file.")]
Sheet = Annotated[str | None, Parameter(help="Worksheet name, or its number from 1.")]
Json = Annotated[Flag, Parameter(help="Print one JSON object instead of text.")]
Labels = Annotated[
    str | None, Parameter(help="Column or file of labels that color the figure. They are not data.")
]

# By parameter name, for annotations that cyclopts cannot parse. `OptionsOf.types` overrides it.
COMMAND_LINE_TYPES: dict[str, Any] = {
    "random_seed": Annotated[int | None, Parameter(alias="--seed")],
    "sheet": str | None,
    "variance_prior": tuple[float, float] | None,
}


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    out: Path | None = None
    "Output directory for the HTML report, its figures and tables, and the fit."
    overwrite: Flag = False
    "Replace existing results in the output directory."
    json: Json = False
