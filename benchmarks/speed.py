"""Every model beside its peers, and then through each interface.

python benchmarks/speed.py [PART ...] writes benchmark-output/speed.md.
"""

import importlib
import os
import sys
import warnings
from pathlib import Path

import table

PEERS = ("changepoint", "mixture", "censored", "matching", "variance", "strengths")
PEERS += ("decomposition", "hypothesis_tests", "regression")


def main(parts):
    pages, environment = [], dict(os.environ)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for R, too
    from threadpoolctl import threadpool_limits

    modules = [importlib.import_module(f"{part}_speed") for part in parts if part in PEERS]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for module in modules:
            module.main()
    if modules:
        pages.append(table.format_markdown(table.COLUMNS, table.ROWS))
    if "interfaces" in parts:
        pages += importlib.import_module("interfaces").main(environment)
    (output_directory := Path("benchmark-output")).mkdir(exist_ok=True)
    (output_directory / "speed.md").write_text("\n\n".join(pages) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or (*PEERS, "interfaces"))
