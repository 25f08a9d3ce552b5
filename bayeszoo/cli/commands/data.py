"""`bayeszoo data`."""

from pathlib import Path

from bayeszoo.cli.options import Flag
from bayeszoo.cli.output import print_stdout
from bayeszoo.core.storage.files import check_overwrite, write_csv
from bayeszoo.core.storage.staging import stage_output_directory
from bayeszoo.data.datasets import DATASETS, load


def run_data(
    name: str | None = None, /, *, out: Path | None = None, overwrite: Flag = False
) -> None:
    """Load a named data set, or list them.

    Parameters
    ----------
    name
        The data set. It is downloaded once, unless it is under the directory BAYESZOO_DATA.
    out
        CSV file to write it to.
    overwrite
        Replace that file if it exists.
    """
    if name is None:
        print_stdout("\n".join(f"{key:10}{dataset.credit}" for key, dataset in DATASETS.items()))
        return
    table = load(name)
    credit = table.attrs["credit"]
    print_stdout(f"{name}: {len(table):,} rows and {table.shape[1]:,} columns, from {credit}")
    if out is not None:
        check_overwrite(out, overwrite)
        with stage_output_directory(out.parent, overwrite) as staging_directory:
            write_csv(table, staging_directory / out.name)
