"""The report of a fit, or of the result of a decomposition or a test."""

import json
from pathlib import Path
from typing import Any

import xarray as xr

from bayeszoo.core.errors import BayeszooWarning, InputError, emit_warning
from bayeszoo.core.formatting import format_count
from bayeszoo.core.lazy_types import Figure
from bayeszoo.core.storage.files import PathLike
from bayeszoo.core.validation import validate_bool
from bayeszoo.diagnostics.summary import summarize_briefly
from bayeszoo.models.base import Model
from bayeszoo.models.serialization import serialize_fit
from bayeszoo.reporting.report import Picture, Report, Table

_TRACE_ROWS, _MIN_TRACE_ENTRIES = 12, 2  # the variables share the rows of the trace plot


def report(
    subject: Any, *rest: Any, folder: PathLike | None = None, overwrite: bool = False
) -> Path:
    """Write an HTML page, with its figures, tables and fit as files.

    Call it as ``report(model, idata, folder)`` or as ``report(result, folder)``.

    Parameters
    ----------
    subject : Model, or the result of `pca`, `autoencoder`, `mmd_test` or `fdr`
        The subject of the report.
    *rest
        The model's fit if `subject` is a model, and then `folder` unless it is given by keyword.
    folder : str or path, optional
        The output directory, which is created if necessary.
    overwrite : bool, default False
        Whether to replace the files of an earlier report.

    Returns
    -------
    pathlib.Path
        The path of the page.
    """
    arguments: list[Any] = [*rest] if folder is None else [*rest, folder]
    overwrite = validate_bool("overwrite", overwrite)
    if isinstance(subject, Model) and len(arguments) == 2:
        subject._get_posterior(idata := arguments[0])
        answer, summary = subject.describe(idata), build_summary_tables(subject, idata)
        return build_fit_report(subject, idata, answer, summary).write(arguments[1], overwrite)
    if hasattr(subject, "_build_report") and len(arguments) == 1:
        return subject._build_report().write(arguments[0], overwrite)
    raise InputError(
        "report takes (model, idata, folder), or (result, folder) for a result of pca, "
        f"autoencoder, mmd_test or fdr; got a {type(subject).__name__} and "
        f"{format_count(len(arguments), 'more argument')}."
    )


def build_summary_tables(model: Model, idata: xr.DataTree) -> dict[str, Table]:
    """Return the summary of the variables that are not latent, if there are any."""
    names = [str(name) for name in idata["posterior"].data_vars if name not in model.latent]
    caption = "Posterior summary of each parameter."
    return {"summary": Table(caption, summarize_briefly(idata, names))} if names else {}


def get_fit_settings(idata: xr.DataTree) -> dict[str, Any]:
    """Return the arguments of `fit` that reproduce `idata`. A fit from `pm.sample` records none."""
    method = idata.attrs.get("method", "pm.sample")
    return {"method": method} | json.loads(idata.attrs.get("fit_settings", "{}"))


def build_fit_report(
    model: Model, idata: xr.DataTree, answer: str, summary: dict[str, Table]
) -> Report:
    posterior = model._get_posterior(idata)
    warnings = [idata.attrs["model_warning"]] if "model_warning" in idata.attrs else []
    try:
        fit = serialize_fit(model, idata)
    except InputError as error:
        fit = None
        warnings.append(f"The report has no fit.nc. {error}")
        emit_warning(warnings[-1], BayeszooWarning)

    convergence = "The draws are independent, from the exact posterior, so R-hat does not apply."
    if idata.attrs.get("method") != "exact":
        convergence = str(assessment := model._assess_convergence(idata))
        if assessment.status != "converged":
            warnings.append(convergence)

    def plot_traces() -> Figure:
        from bayeszoo.reporting.plots import DEFAULT_MAX_ENTRIES, plot_trace

        max_entries = max(_TRACE_ROWS // len(posterior), _MIN_TRACE_ENTRIES)
        return plot_trace(idata, max_entries=min(max_entries, DEFAULT_MAX_ENTRIES))

    caption = "Histogram and trace of each chain. Converged chains overlap and have no trend."
    return Report(
        title=model.title,
        headline=(headline := model.headline(idata)),
        details=answer.removeprefix(headline).strip("\n"),
        model=repr(model),
        warnings=warnings,
        pictures=model.pictures(idata) | {"trace": Picture(caption, plot_traces)},
        tables=summary | model.tables(idata),
        convergence=convergence,
        settings=get_fit_settings(idata),
        fit=fit,
    )
