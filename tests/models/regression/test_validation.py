import numpy as np
import pandas as pd
import pytest
from support.regression_cases import simulate_data

import bayeszoo as bz
from bayeszoo.cli import main


@pytest.mark.slow
def test_constructor_aligns_rows_and_omits_missing_responses(tmp_path):
    x, y = simulate_data(20, 3)
    frame, response = pd.DataFrame(x), pd.Series(y).mask(np.arange(20) == 4)
    frame.iloc[4, 1] = np.nan
    model = bz.ElasticNet(frame, response[::-1])
    complete = bz.ElasticNet(np.delete(x, 4, 0), np.delete(y, 4))
    np.testing.assert_allclose(model.solve(), complete.solve())
    assert "1 with missing values omitted" in repr(model)
    bz.save(model, model.fit(random_seed=1), tmp_path / "fit.nc")
    assert repr(bz.load(tmp_path / "fit.nc").model) == repr(model)
    for figure in (model.plot_path(), model.plot_path("gamma"), model.plot_cross_validation()):
        figure.canvas.draw()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: bz.ElasticNet(x, y[1:]), r"shape must be \(6,\)"),
        (lambda x, y: bz.ElasticNet(x, 0 * y + 0.1), "y does not vary"),
        (lambda x, y: bz.ElasticNet(x, y, -1), "between 0"),
        (lambda x, y: bz.ElasticNet(x, y, 0).solve(), "not unique"),
        (lambda x, y: bz.ElasticNet(x[:, :2], y, 0).fit(), "improper"),
        (lambda x, y: bz.ElasticNet(x[:3], y[:3]).solve(), "Pass penalty"),
        (lambda x, y: bz.ElasticNet(np.where(x == x[2, 1], np.nan, x), y), "rows 2"),
        (lambda x, y: bz.ElasticNet(f := pd.DataFrame({"a": x[:, 0], "y": y}), f["y"]), "response"),
    ],
)
def test_invalid_input_raises_with_its_cause(call, message):
    with pytest.raises(bz.InputError, match=message):
        call(*simulate_data(6, 9))


def test_command_fails_when_response_is_ambiguous(tmp_path, capsys):
    pd.DataFrame(simulate_data(20, 3)[0], columns=["a", "b", "time"]).to_csv(
        tmp_path / "x.csv", index=False
    )
    assert main(["fit", "elastic-net", str(tmp_path / "x.csv")]) == 2
    assert "--response" in capsys.readouterr().err
