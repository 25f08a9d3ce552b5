"""`bayeszoo fdr`, `bayeszoo mean-tests` and `bayeszoo mmd-test`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from cyclopts import Parameter

import bayeszoo as bz
from bayeszoo.cli.inputs import TableOptions, describe_input
from bayeszoo.cli.options import Arguments, File
from bayeszoo.cli.output import CommandResult, create_report_result, get_attributes
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.data.tabular.columns import read_values
from bayeszoo.reporting.report import Picture, Report

SecondSample = Annotated[
    Path | None, Parameter(help="The second sample's file, if FILE contains only the first.")
]
Groups = Annotated[
    str | None,
    Parameter(alias="--labels", help="Column or file that assigns each row to one of two samples."),
]


def run_fdr(
    file: File,
    /,
    *,
    read_arguments: Annotated[Arguments, OptionsOf(read_values, exclude=["path"])],
    fdr_arguments: Annotated[Arguments, OptionsOf(bz.fdr, exclude=["p"])],
) -> CommandResult:
    p = read_values(file, **read_arguments)
    discoveries = bz.fdr(p, **fdr_arguments)
    source = describe_input(file, p, f"p-values from {p.name!r}, {p.isna().sum():,} missing")
    return create_report_result(source, discoveries._build_report(), _get_json_fields(discoveries))


def _get_json_fields(discoveries: Any) -> dict[str, Any]:
    fields = get_attributes(discoveries, "method", "level", "number_rejected", "largest_p")
    return fields | {"names": discoveries.index, "estimate": dict(discoveries.items())}


def run_mean_tests(
    file: File,
    other: SecondSample = None,
    /,
    *,
    groups: Groups = None,
    test_arguments: Annotated[Arguments, OptionsOf(bz.mean_tests, exclude=["a", "b", "details"])],
    fdr_arguments: Annotated[Arguments, OptionsOf(bz.fdr, exclude=["p"])],
    table: TableOptions = TableOptions(),
) -> CommandResult:
    a, b, source = _read_two_samples(table, file, other, groups)
    return create_report_result(source, *analyze_means(a, b, test_arguments, fdr_arguments))


def analyze_means(
    a: pd.DataFrame, b: pd.DataFrame, test_arguments: Arguments, fdr_arguments: Arguments
) -> tuple[Report, dict[str, Any]]:
    """Return the report and the JSON fields."""
    tests = bz.mean_tests(a, b, details=True, **test_arguments)
    discoveries = bz.fdr(tests, **fdr_arguments)
    report = discoveries._build_report()
    summary = tests.assign(adjusted=discoveries["adjusted"], rejected=discoveries["rejected"])
    pictures = dict(report.pictures)
    if tests["df"].count() > 1 and len(a) + len(b) > 3:
        caption = "Pairwise correlations. Negative dependence can invalidate Benjamini-Hochberg."
        pictures["correlations"] = Picture(caption, lambda: bz.plot_correlations(a, b))
    test_name = "the pooled" if test_arguments.get("pooled") else "Welch's"
    report = replace(
        report,
        model=f"Each p-value is from {test_name} two-sided t test.\n{report.model}",
        pictures=pictures,
        tables={"summary": report.tables["summary"]._replace(frame=summary.sort_values("p_value"))},
    )
    return report, _get_json_fields(discoveries)


def run_mmd_test(
    file: File,
    other: SecondSample = None,
    /,
    *,
    groups: Groups = None,
    arguments: Annotated[Arguments, OptionsOf(bz.mmd_test, exclude=["a", "b", "progressbar"])],
    table: TableOptions = TableOptions(),
) -> CommandResult:
    a, b, source = _read_two_samples(table, file, other, groups)
    test = bz.mmd_test(a, b, **arguments)
    estimate = get_attributes(test, "statistic", "unbiased", "p_value", "unbiased_p_value")
    estimate |= get_attributes(test, "critical_value", "rejected", "bound", "bound_rejects")
    estimate |= get_attributes(test, "beta", "level")
    fields = estimate | {"estimate": estimate, "random_seed": test.random_seed}
    return create_report_result(source, test._build_report(), fields)


def _read_two_samples(
    table: TableOptions, file: Path, second_file: Path | None, groups: str | None
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Return both samples and a description of the input."""
    if (second_file is None) == (groups is None):
        raise InputError(
            f"Pass either a second file or --groups, got OTHER={second_file} and --groups={groups}."
        )
    x, labels, source = table.read_measurements(file, groups)
    if second_file is not None:
        second = table.read_measurements(second_file)
        return x, second.x, f"{source} {second.source}"
    assert labels is not None
    if len(names := labels.dropna().unique()) != 2:
        description = format_list(list(names)) or "all missing"
        raise InputError(f"--groups must define two groups, but the labels are {description}.")
    a, b = (x[labels == name] for name in names)
    a_name, b_name = map(format_label, names)
    source += f" Sample a is {a_name} ({len(a):,}), and b is {b_name} ({len(b):,})."
    if labels.hasnans:
        source += f" Excluded: {labels.isna().sum():,} without a label."
    return a, b, source
