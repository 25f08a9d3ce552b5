"""`bayeszoo pca`, `bayeszoo autoencoder` and `bayeszoo fit ppca`."""

from typing import Annotated, Any

import xarray as xr

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import Measurements, TableOptions
from bayeszoo.cli.options import Arguments, File, Labels
from bayeszoo.cli.output import CommandResult, create_report_result, get_attributes
from bayeszoo.cli.signatures import OptionsOf


def run_pca(
    file: File,
    /,
    *,
    arguments: Annotated[Arguments, OptionsOf(bz.pca, exclude=["x"])],
    labels: Labels = None,
    table: TableOptions = TableOptions(),
) -> CommandResult:
    data = table.read_measurements(file, labels)
    return _create_reduction_result(data, bz.pca(data.x, **arguments))


def _create_reduction_result(data: Measurements, reduction: Any) -> CommandResult:
    fields = get_attributes(reduction, "reconstruction_error", "explained")
    fields["estimate"] = fields | {"scores": reduction.scores}
    return create_report_result(data.source, reduction._build_report(data.labels), fields)


def run_autoencoder(
    file: File,
    /,
    *,
    arguments: Annotated[Arguments, OptionsOf(bz.autoencoder, exclude=["x"])],
    labels: Labels = None,
    table: TableOptions = TableOptions(),
) -> CommandResult:
    data = table.read_measurements(file, labels)
    return _create_reduction_result(data, bz.autoencoder(data.x, **arguments))


def create_ppca_job(
    file: File,
    /,
    *,
    model_arguments: Annotated[Arguments, OptionsOf(bz.PPCA, exclude=["x"])],
    labels: Labels = None,
    table: TableOptions = TableOptions(),
) -> FitJob:
    x, label_values, source = table.read_measurements(file, labels)
    model = bz.PPCA(x, **model_arguments)

    def create_extra_output(idata: xr.DataTree) -> ExtraOutput:
        mle = model.mle()
        return ExtraOutput(
            preface=repr(mle),
            json_fields={"mle": get_attributes(mle, "noise_variance", "loglik", "loadings")},
            draw_main_figure=lambda: model.plot(idata, label_values),
        )

    return FitJob(model, source, create_extra_output)
