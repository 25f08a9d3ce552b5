import json

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.cli.output import print_json


@pytest.mark.slow
def test_write_outputs_prints_and_writes_but_does_not_overwrite(step_series_path, tmp_path, capsys):
    arguments = [
        "fit",
        "changepoint",
        step_series_path,
        "--changes",
        "1",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main([*arguments, "--compare", "--draws", "200", "--seed", "1"]) == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("Read 15 rows", "at 2020-01-13", "eti95_lb", "textbook"))
    file_contents = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert {"fit.nc", "summary.csv", "picture.png", "trace.png", "comparison.png"} <= set(
        file_contents
    )
    assert bz.load(tmp_path / "out/fit.nc").model.y.name == "Sales"
    assert main(arguments) == 2
    assert file_contents == {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}


def test_print_json_writes_null_for_missing_and_nonfinite_values(capsys):
    result = {
        "floats": np.array([[1.5, np.nan], [np.inf, 2]]),
        "scalars": (np.float32(0.5), np.int8(3), -np.inf, np.array(np.nan), None),
        "mixed": pd.Index([1, "a", None]),
        "truths": pd.array([True, None]),
        "dates": pd.to_datetime(["2024-01-31", None]),
    }
    print_json(result)
    assert json.loads(capsys.readouterr().out) == {
        "floats": [[1.5, None], [None, 2]],
        "scalars": [0.5, 3, None, None, None],
        "mixed": [1, "a", None],
        "truths": [True, None],
        "dates": ["2024-01-31", None],
    }
