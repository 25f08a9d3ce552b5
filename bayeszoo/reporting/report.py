"""A result as a directory: a self-contained HTML page, and its figures, tables and fit."""

import base64
import datetime
import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bayeszoo import __version__
from bayeszoo.core.errors import InputError
from bayeszoo.core.lazy_types import Figure
from bayeszoo.core.storage.files import PathLike, check_overwrite, validate_path, write_csv
from bayeszoo.core.storage.staging import stage_output_directory
from bayeszoo.reporting.manifest import build_manifest, list_unmodified_files
from bayeszoo.reporting.tables import format_table_cells

PAGE, INDEX = "report.html", "index.html"
_STANDARD_FILES = (PAGE, "fit.nc", "summary.csv", "picture.png", "trace.png")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "pymc", "pytensor", "nutpie", "arviz")
_MAX_TABLE_ROWS, _DPI = 25, 130


class Picture(NamedTuple):
    """A figure of a report.

    Attributes
    ----------
    caption : str
        The text below the figure.
    draw : callable
        Takes no arguments and returns the figure. It is called when the report is written.
    """

    caption: str
    draw: Callable[[], Figure]


class Table(NamedTuple):
    """A table of a report.

    Attributes
    ----------
    caption : str
        The text below the table.
    frame : pandas.DataFrame
        The page shows its first rows, and a CSV file has all.
    """

    caption: str
    frame: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Report:
    """The content of a page. The keys of `pictures` and `tables` are their file names.

    The picture "trace" is shown with the convergence diagnostics.
    """

    title: str
    headline: str  # the answer in a sentence or two
    details: str = ""
    model: str
    source: str = ""  # the origin of the data
    warnings: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    convergence: str = ""
    settings: dict[str, Any] = field(
        default_factory=dict
    )  # the arguments that reproduce the result
    fit: bytes | None = field(default=None, repr=False)  # the content of fit.nc

    def write(self, output_directory: PathLike, overwrite: bool) -> Path:
        """Return the page's path. The directory is unchanged until every file is complete."""
        prepare_output_directory(directory := validate_path(output_directory), overwrite)
        with stage_output_directory(directory, overwrite) as staging_directory:
            self._write_files(staging_directory)
            # Compared in lower case, because the file system may be case-insensitive.
            names = {path.name.lower() for path in staging_directory.iterdir()}
            previous_paths = list_unmodified_files(directory / PAGE)
        for path in previous_paths:
            if path.name.lower() not in names:
                path.unlink(missing_ok=True)
        return directory / PAGE

    def _write_files(self, directory: Path) -> None:
        if self.fit is not None:
            (directory / "fit.nc").write_bytes(self.fit)
        for name, table in self.tables.items():
            write_csv(table.frame, directory / f"{name}.csv")
        images = {n: _save_picture(p, directory / f"{n}.png") for n, p in self.pictures.items()}
        versions = {"bayeszoo": __version__, "Python": platform.python_version()}
        page = _render_template(
            PAGE,
            report=self,
            manifest=build_manifest(directory),
            images=images,
            cells={n: format_table_cells(t.frame, _MAX_TABLE_ROWS) for n, t in self.tables.items()},
            versions=versions | {name: metadata.version(name) for name in _LIBRARIES},
            today=datetime.date.today(),
        )
        (directory / PAGE).write_text(page, encoding="utf-8", errors="replace")


def write_index(output_directory: Path, reports: dict[str, Report], overwrite: bool) -> Path:
    """Write a page that links to `reports`, whose keys are their subdirectories."""
    page = _render_template(
        INDEX, reports={f"{name}/{PAGE}": report for name, report in reports.items()}
    )
    with stage_output_directory(output_directory, overwrite) as staging_directory:
        (staging_directory / INDEX).write_text(page, encoding="utf-8")
    return output_directory / INDEX


def prepare_output_directory(output_directory: Path, overwrite: bool) -> None:
    """Raise InputError before a fit starts if its results could not be written."""
    try:
        for name in _STANDARD_FILES:
            check_overwrite(output_directory / name, overwrite)
        output_directory.mkdir(parents=True, exist_ok=True)
        with stage_output_directory(output_directory, overwrite):
            pass
    except OSError as error:
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        raise InputError(f"Cannot write to {output_directory}: {cause.strerror}.") from None


def _render_template(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import

    loader = PackageLoader("bayeszoo.reporting")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template(template).render(**values)


def _save_picture(picture: Picture, path: Path) -> str:
    """Write the PNG file, and return its content in base 64."""
    from matplotlib import pyplot as plt

    # Loading the backend may switch interactive mode on, which `ioff` would then undo.
    plt.draw_if_interactive()  # type: ignore[no-untyped-call]
    with plt.ioff():
        figure = picture.draw()
        try:
            figure.savefig(path, dpi=_DPI)
        finally:
            plt.close(figure)
    return base64.b64encode(path.read_bytes()).decode()
