"""`bayeszoo fit`: the part that all models share."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Annotated, Any

import xarray as xr
from cyclopts import Parameter

import bayeszoo as bz
from bayeszoo.cli.options import Arguments, Flag, OutputOptions
from bayeszoo.cli.output import CommandResult, join_paragraphs, print_stdout, run_tool
from bayeszoo.cli.signatures import OptionsOf
from bayeszoo.models import fit_report
from bayeszoo.reporting.report import Picture, Report, Table
from bayeszoo.reporting.tables import format_table

_COMPARE = Parameter(
    group="Sampling",
    help="Also compare each sampler, textbook included, with the exact posterior or a long run.",
)


@dataclass(frozen=True, kw_only=True)
class ExtraOutput:
    """What one command adds to, or replaces in, the default output of a fit."""

    headline: str | None = None
    answer: str | None = None  # replaces model.describe
    preface: str = ""
    appendix: str = ""
    json_fields: dict[str, Any] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)
    draw_main_figure: Callable[[], Any] | None = None  # keeps the model's caption


@dataclass(frozen=True)
class FitJob:
    """A model built from the command's input, for `fit` or `check`."""

    model: bz.Model
    source: str  # a description of the input
    create_extra_output: Callable[[xr.DataTree], ExtraOutput] = lambda _: ExtraOutput()
    fit_arguments: Arguments = field(default_factory=dict)
    compare: bool = False


def run_fit(
    create_job: Callable[[], FitJob],
    *,
    sampling: Annotated[Arguments, OptionsOf(bz.Model.fit, exclude=["self"], group="Sampling")],
    compare: Annotated[Flag, _COMPARE] = False,
    output: OutputOptions = OutputOptions(),
) -> int:
    if output.json:
        sampling["progressbar"] = False
    return run_tool(
        lambda: fit_model(replace(create_job(), compare=compare), output.json, **sampling),
        output=output,
    )


def fit_model(job: FitJob, as_json: bool = False, **sampling: Any) -> CommandResult:
    model = job.model
    if not as_json:
        print_stdout(f"{job.source}\n")
    idata = model.fit(**sampling, **job.fit_arguments)
    extra, settings = job.create_extra_output(idata), fit_report.get_fit_settings(idata)
    comparison = _compare_samplers(model, **settings) if job.compare else None
    answer = join_paragraphs(extra.preface, extra.answer or model.describe(idata), extra.appendix)
    get_summary_tables = cache(lambda: fit_report.build_summary_tables(model, idata))

    def format_text() -> str:
        template = "Method {method}: {chains} chains of {draws:,} draws, seed {random_seed}"
        lines = [f"{model}\n\n{answer}\n", template.format(**settings)]
        lines += [format_table(table.frame) for table in get_summary_tables().values()]
        if comparison is not None:
            references = comparison.describe_references()
            lines += [f"\nSamplers compared with {references}", format_table(comparison)]
        return "\n".join(lines)

    def build_report() -> Report:
        report = fit_report.build_fit_report(model, idata, answer, get_summary_tables())
        pictures, tables = report.pictures | extra.pictures, dict(report.tables)
        if extra.draw_main_figure is not None:
            pictures["picture"] = pictures["picture"]._replace(draw=extra.draw_main_figure)
        if comparison is not None:
            caption = f"Each sampler compared with {comparison.describe_references()}."
            pictures["comparison"] = Picture(caption, lambda: bz.plot_comparison(comparison))
            tables["comparison"] = Table(caption, comparison)
        headline = extra.headline or report.headline
        return replace(report, headline=headline, pictures=pictures, tables=tables)

    fields = {"model": type(model).__name__, "answer": answer} | settings | extra.json_fields
    if as_json:
        fields |= {"estimate": dict(model.estimate(idata)), "priors": model.priors}
    if comparison is not None:
        fields["comparison"] = json.loads(comparison.to_json(orient="index"))
    return CommandResult(job.source, format_text, fields, build_report)


def _compare_samplers(model: bz.Model, method: str, **settings: Any) -> Any:
    from bayeszoo.diagnostics.model_reference import get_reference

    methods = list(model.methods)
    if "pymc" in methods and method != "pymc":  # it takes longer than all the others together
        methods.remove("pymc")
    if "exact" in methods and not get_reference(model).is_exact:
        methods.remove("exact")
    return bz.compare(model, methods, **settings)
