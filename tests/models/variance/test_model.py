import json

import numpy as np
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from support.monte_carlo import assert_matches_exact

import bayeszoo as bz
from bayeszoo.cli import main

MEAN_SQUARES = [1e-200, 191.8, 1e200]
SIZES = [1, 2, 5, 1999, 2001, 10**6, 1e9]


def summarize_exact(exact):
    return [exact.mean["variance"], exact.sd["variance"], *exact.interval()]


def test_from_summary_matches_the_published_answer():
    model = bz.NormalVariance.from_summary(n=672, mean_square=191.8)
    assert model.mle() == 191.8
    np.testing.assert_allclose(
        summarize_exact(model.exact()), [192.372537, 10.526157, 172.837139, 214.081278], atol=1e-6
    )
    x = np.linspace(160, 240, 9)
    as_density = stats.invgamma.logpdf(x, 670 / 2, scale=672 * 191.8 / 2)
    assert np.ptp(model.log_likelihood_curve(x) - as_density) < 1e-9


def test_library_and_command_match_the_football_answer(real_data, capsys):
    path = real_data / "variance/football_672.csv"
    expected = [192.391045, 10.527170, 172.853767, 214.101874]
    np.testing.assert_allclose(
        summarize_exact(bz.NormalVariance(bz.data.read_table(path)["d"]).exact()),
        expected,
        atol=1e-6,
    )
    assert main(["fit", "variance", str(path), "--column", "d", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    np.testing.assert_allclose(
        [result["estimate"]["variance"], result["sd"], *result["interval"]], expected, atol=1e-6
    )


def test_exact_applies_the_conjugate_update():
    exact = bz.NormalVariance([1, -1, np.nan, 2, -2], variance_prior=(4, 1)).exact()
    assert (exact.nu, exact.scale, exact.mean["variance"]) == pytest.approx((8, 1.75, 7 / 3))


@given(
    st.lists(st.floats(-50, 50), min_size=1, max_size=6), st.floats(0.5, 3000), st.floats(0.01, 90)
)
def test_density_and_evidence_satisfy_bayes_rule(values, nu, scale):
    d = np.round(values, 3)
    exact, x = (
        bz.NormalVariance(d, 1, variance_prior=(nu, scale)).exact(),
        scale * np.array([0.01, 1, 70]),
    )
    joint = stats.invgamma.logpdf(x, nu / 2, scale=nu * scale / 2)
    joint += stats.norm.logpdf(d[:, None], 1, x**0.5).sum(axis=0)
    np.testing.assert_allclose(
        exact.log_density(x) + exact.log_evidence, joint, rtol=1e-9, atol=1e-8
    )
    marginal = stats.multivariate_t.logpdf(d, np.ones(len(d)), scale * np.eye(len(d)), nu)
    assert exact.log_evidence == pytest.approx(marginal, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("mean_square", MEAN_SQUARES)
@pytest.mark.parametrize("n", SIZES)
def test_interval_has_its_probability_at_any_magnitude(n, mean_square):
    model = bz.NormalVariance.from_summary(n, mean_square)
    exact = model.exact()

    def compute_log_scale_density(log_ratio):
        return exact.density(mean_square * np.exp(log_ratio)) * mean_square * np.exp(log_ratio)

    mass = integrate.quad(
        compute_log_scale_density, *np.log(np.divide(exact.interval(0.9), mean_square))
    )[0]
    assert mass == pytest.approx(0.9, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("mean_square", MEAN_SQUARES)
@pytest.mark.parametrize("n", SIZES)
def test_plot_renders_at_any_magnitude(n, mean_square):
    bz.NormalVariance.from_summary(n, mean_square).plot().canvas.draw()


@pytest.mark.parametrize("method", ["exact", pytest.param("pymc", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("n", "mean_square"), [(10**9, 191.8), (30, 1e-20)])
def test_fit_matches_exact_at_any_magnitude(n, mean_square, method):
    model = bz.NormalVariance.from_summary(n, mean_square)
    idata = model.fit(method, chains=2, cores=1, random_seed=1, progressbar=False)
    assert_matches_exact(idata.posterior, model.exact())


def test_undefined_moments_are_infinite_with_a_warning():
    two, four = (bz.NormalVariance.from_summary(n, 3) for n in (2, 4))
    with pytest.warns(bz.ModelWarning, match="mean does not exist"):
        assert two.exact().mean["variance"] == np.inf
    with pytest.warns(bz.ModelWarning, match="sd does not exist"):
        assert four.exact().sd["variance"] == np.inf
    assert four.exact().mean["variance"] == 6
    assert "no mean, no sd" in two.describe()


@pytest.mark.slow
def test_summary_model_round_trips_and_has_no_pointwise_likelihood(tmp_path):
    model = bz.NormalVariance.from_summary(10**9, 2.5, variance_prior=(3, 1))
    bz.save(model, idata := model.fit(), tmp_path / "fit.nc")
    assert repr(bz.load(tmp_path / "fit.nc").model) == repr(model)
    assert model.estimate(
        pm.sample(
            10,
            tune=10,
            chains=1,
            model=model.to_pymc(),
            quiet=True,
            compute_convergence_checks=False,
        )
    )
    with pytest.raises(bz.InputError, match="only their summary"):
        model.log_likelihood(idata)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.NormalVariance([3, 3], mean=3), "posterior is improper"),
        (
            lambda: bz.NormalVariance.from_summary(5, 0, variance_prior=(0, 1)),
            "posterior is improper",
        ),
        (lambda: bz.NormalVariance([0], variance_prior=(1, 1)).mle(), "no maximum"),
        (lambda: bz.NormalVariance([1]).exact().log_evidence, "no evidence"),
        (lambda: bz.NormalVariance([]), "d has no values"),
        (lambda: bz.NormalVariance([1, np.inf]), "row 1"),
        (lambda: bz.NormalVariance([1e-200]), "between 1e-140 and .* got 1e-200"),
        (lambda: bz.NormalVariance(np.ones((3, 2))), "one column"),
        (lambda: bz.NormalVariance([1], variance_prior=(-1, 1)), "nu must be positive"),
        (lambda: bz.NormalVariance([1], variance_prior=(0, "one")), r"s0\^2 must be"),
        (lambda: bz.NormalVariance([1], variance_prior=(0, -1)), "must be nonnegative"),
        (lambda: bz.NormalVariance.simulate(3, 1, variance_prior=4), "must be a pair"),
        (lambda: bz.NormalVariance([1]).plot(span=(2, 2)), "two different limits"),
        (lambda: bz.NormalVariance.from_summary(0, 1), "n must be"),
        (lambda: bz.NormalVariance.from_summary(3, -1), "must be nonnegative"),
        (lambda: bz.NormalVariance([1]).exact().density(-1), "positive"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()


def test_demo_prints_the_published_answer(capsys):
    assert main(["demo", "variance"]) == 0
    assert "mean 192.373, sd 10.526" in capsys.readouterr().out
