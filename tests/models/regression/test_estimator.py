import json
import shutil
import subprocess

import numpy as np
import pytest
from scipy import optimize
from sklearn import linear_model
from support.regression_cases import UNSCALED_NO_INTERCEPT, simulate_data

import bayeszoo as bz
from bayeszoo.cli import main

UNSCALED_SOLUTION = (0.460955, 0.197892, 0.013972, 0.021803, 0, 0.024705, 0.009161, 0.006942)
STANDARDIZED_SOLUTION = (0.455699, 0.183378, 0, 0.021873, 0.200504, 0.021043, 0.001792, 0.049632)


def test_solve_matches_known_prostate_solution(named_data):
    x = bz.data.load("prostate", download=False)
    y = x.pop("lpsa")
    np.testing.assert_allclose(
        bz.ElasticNet(x, y, 0.1, **UNSCALED_NO_INTERCEPT).solve(), UNSCALED_SOLUTION, atol=1e-6
    )
    actual = bz.ElasticNet(x, y, 0.1).solve()
    np.testing.assert_allclose(actual.standardized, STANDARDIZED_SOLUTION, atol=1e-6)
    np.testing.assert_allclose(actual * x.std(ddof=0), STANDARDIZED_SOLUTION, atol=1e-6)
    assert actual["age"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("file", ["prostate.csv", "prostate_esl.txt"])
def test_command_matches_known_prostate_solution(real_data, file, capsys):
    arguments = ["fit", "elastic-net", str(real_data / "regression" / file), "--penalty", "0.1"]
    for options, expected in (
        ("--no-standardize --no-intercept", UNSCALED_SOLUTION),
        ("--y lpsa", STANDARDIZED_SOLUTION),
    ):
        assert main([*arguments, *options.split(), "--json", "--seed", "1"]) == 0
        actual = json.loads(capsys.readouterr().out)["solution"]["standardized"]
        assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(40, 5), (15, 60)])
def test_solve_matches_scikit_learn(shape):
    x, y = simulate_data(*shape)
    expected = linear_model.ElasticNet(3 * 0.07, l1_ratio=1 / 3, tol=1e-14, max_iter=10**6).fit(
        x, y
    )
    actual = bz.ElasticNet(x, y, 0.07, standardize=False).solve()
    np.testing.assert_allclose(
        [actual.intercept, *actual], [expected.intercept_, *expected.coef_], atol=1e-7
    )
    np.testing.assert_allclose(actual.predict(x[:4]), expected.predict(x[:4]), atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_solve_matches_glmnet(intercept, standardize, tmp_path):
    probe_command = ["Rscript", "-e", "quit(status = !nzchar(system.file(package = 'glmnet')))"]
    if not shutil.which("Rscript") or subprocess.run(probe_command).returncode:
        pytest.skip("glmnet is not installed")
    x, y = simulate_data(30, 6)
    x, y = x * np.arange(1, 7) + 1, 5 * y
    np.savetxt(tmp_path / "data", np.column_stack([y, x]))
    c = 1 + 2 * (y.std() if intercept else np.mean(y**2) ** 0.5)
    script = (
        "d <- as.matrix(read.table('data')); fit <- glmnet::glmnet(d[, -1], d[, 1], thresh=1e-20, "
        f"lambda={0.2 * c}, alpha={1 / c}, intercept={intercept:d} > 0, "
        f"standardize={standardize:d} > 0)\n"
        "cat(sprintf('%.12g', as.numeric(coef(fit))))"
    )
    process = subprocess.run(
        ["Rscript", "-e", script], cwd=tmp_path, capture_output=True, check=True
    )
    actual = bz.ElasticNet(x, y, 0.2, standardize=standardize, intercept=intercept).solve()
    np.testing.assert_allclose(
        [actual.intercept, *actual], np.array(process.stdout.split(), float), atol=1e-7
    )


def test_solve_with_gamma_matches_constrained_least_squares():
    x, y = simulate_data(30, 3)
    model = bz.ElasticNet(x, y, **UNSCALED_NO_INTERCEPT)
    constraint = {"type": "ineq", "fun": lambda b: 1.5 - b.sum() - ((b[:3] - b[3:]) ** 2).sum()}
    parts = optimize.minimize(
        lambda b: np.mean((y - x @ (b[:3] - b[3:])) ** 2),
        np.zeros(6),
        bounds=[(0, None)] * 6,
        constraints=constraint,
        tol=1e-14,
    ).x
    np.testing.assert_allclose(actual := model.solve(gamma=1.5), parts[:3] - parts[3:], atol=1e-6)
    assert actual.gamma == pytest.approx(1.5)
    np.testing.assert_allclose(model.solve(gamma=1e3), np.linalg.lstsq(x, y)[0])
