"""The error rates of `bz.check`: python benchmarks/check_errors.py [RUN_COUNT] [NAME_FILTER]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.faulty_samplers import CORRECT_SAMPLERS, FAULTY_SAMPLERS, run_checks


def summarize_checks(checks):
    verdicts = np.array([check.verdict for check in checks])
    rates = {name: 100 * np.mean(verdicts == name) for name in ("pass", "inconclusive", "fail")}
    return rates | {"median ESS": np.median([check.ess for check in checks])}


def main(run_count=200, name_filter=""):
    for title, samplers in (("Correct", CORRECT_SAMPLERS), ("Faulty", FAULTY_SAMPLERS)):
        rows = {
            name: summarize_checks(run_checks(*case, int(run_count)))
            for name, case in samplers.items()
            if name_filter in name
        }
        table = pd.DataFrame(rows).T.round(1).to_string()
        print(f"\n{title} samplers, percent of {run_count} runs\n{table}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
