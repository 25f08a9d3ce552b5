"""Terminal, JSON and report output. `--help` imports this module, so slow imports are deferred."""

import json
import math
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bayeszoo.cli.options import OutputOptions
from bayeszoo.core.errors import collect_warnings, emit_warning

if TYPE_CHECKING:
    from bayeszoo.reporting.report import Report

COMMAND_LINE: ContextVar[str] = ContextVar("command_line")  # recorded in the report

# Labels come from input files, and must not send escape sequences to the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def print_stdout(text: object = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_CONTROL_CHARACTERS.sub("?", str(text)).encode(encoding, "replace").decode(encoding))


def print_stderr(text: str) -> None:
    print(_CONTROL_CHARACTERS.sub("?", " ".join(text.split())), file=sys.stderr)


@dataclass(frozen=True)
class CommandResult:
    """A result in its three output formats. Text and report are built only if requested."""

    source: str  # a description of the input
    format_text: Callable[[], str]
    json_fields: dict[str, Any]
    build_report: Callable[[], Report]


def create_report_result(source: str, report: Report, fields: dict[str, Any]) -> CommandResult:
    text = join_paragraphs(source, report.model, report.headline, report.details)
    return CommandResult(source, lambda: text, {"answer": report.headline} | fields, lambda: report)


def join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def get_attributes(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def run_tool(
    compute_result: Callable[[], CommandResult], *, output: OutputOptions = OutputOptions()
) -> int:
    write_outputs(compute_result, output, COMMAND_LINE.get())
    return 0


def write_outputs(
    compute_result: Callable[[], CommandResult], options: OutputOptions, command_line: str
) -> Report | None:
    """Check that the output directory is writable, then compute, print and write the result."""
    from bayeszoo.reporting.report import prepare_output_directory

    if options.out is not None:
        prepare_output_directory(options.out, options.overwrite)
    with collect_warnings() as caught_warnings:
        result = compute_result()
        if not options.json:
            print_stdout(result.format_text())
        report = None if options.out is None else result.build_report()
    for warning in caught_warnings:
        emit_warning(str(warning), type(warning))
    messages = list(map(str, caught_warnings))
    if report is not None and options.out is not None:
        report = replace(
            report,
            source=result.source,
            warnings=list(dict.fromkeys([*messages, *report.warnings])),
            settings={"command": command_line} | report.settings,
        )
        report_path = report.write(options.out, options.overwrite)
        if not options.json:
            print_stdout(f"\nReport: {report_path}")
    if options.json:
        print_json(result.json_fields | {"read": result.source, "warnings": messages})
    return report


def print_json(fields: dict[str, Any]) -> None:
    import numpy as np
    import pandas as pd

    from bayeszoo.core.formatting import format_label

    def convert_value(value: Any) -> Any:
        """Convert to built-in types. JSON has no infinity or NaN, so those become null."""
        if hasattr(value, "to_numpy"):
            value = value.to_numpy()
        if isinstance(value, np.ndarray | np.generic):
            if value.dtype.kind == "f":
                return np.where(np.isfinite(value), value, np.array(None)).tolist()
            if value.dtype.kind in "biuU":
                return value.tolist()
            value = list(np.asarray(value)) if value.ndim else value[()]
        if isinstance(value, dict):
            return {key: convert_value(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [convert_value(entry) for entry in value]
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if pd.isna(value):
            return None
        return value if isinstance(value, str | int) else format_label(value)

    print(json.dumps(convert_value(fields)))
