import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import bayeszoo as bz


def estimate_locations(y, **arguments):
    model = bz.Changepoint(y, **arguments)
    return model.estimate(model.fit(random_seed=1))["location"].to_numpy().tolist()


def test_estimate_finds_the_nile_change_in_1899(nile):
    model = bz.Changepoint(nile)
    idata = model.fit(random_seed=1)
    assert model.estimate(idata)["location_label"].to_numpy().tolist() == [1899]
    assert model.change_probability(idata).idxmax() == 1899
    assert "at 1899" in model.describe(idata)


def test_estimate_finds_the_coal_disaster_change_near_1890(real_data):
    y = bz.data.read_series(real_data / "changepoint/coal_yearly.csv")
    assert 1887 <= y.index[estimate_locations(y, family="poisson")[0]] <= 1893


def test_estimate_handles_tied_and_constant_data():
    for family in ("normal", "poisson"):
        assert estimate_locations([0] * 22 + [5] * 13, family=family) == [22]
    for family in ("normal", "poisson", "bernoulli"):
        assert estimate_locations([0] * 50, family=family) == []
        assert np.isfinite(bz.Changepoint([0] * 50, family=family).exact().change_probability).all()
    assert estimate_locations([0] * 50 + [1] * 50 + [1000] * 50) == [50, 100]
    assert estimate_locations([0] * 20 + [99] + [0] * 29 + [1] * 50) == [50]
    assert estimate_locations([7.5]) == []


def add_spike(y, height, rng):
    y[rng.integers(len(y))] += height
    return y


NOISE = {
    "normal": ("normal", lambda n, rng: rng.normal(size=n)),
    "spike": ("normal", lambda n, rng: add_spike(rng.normal(size=n), 8, rng)),
    "rounded": ("normal", lambda n, rng: (rng.normal(size=n) / 2).round()),
    "counts": ("poisson", lambda n, rng: rng.poisson(0.5, n)),
    "count spike": ("poisson", lambda n, rng: add_spike(rng.poisson(4, n), 16, rng)),
    "coin": ("bernoulli", lambda n, rng: rng.random(n) < 0.5),
}


@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
@pytest.mark.parametrize(("size", "run_count"), [(50, 300), (500, 100)])
@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.slow
def test_false_alarm_rate_is_at_most_5_percent(kind, size, run_count):
    (family, draw_noise), rng = NOISE[kind], np.random.default_rng(1)
    fits = [
        bz.Changepoint(draw_noise(size, rng), family=family).fit(random_seed=1)
        for _ in range(run_count)
    ]
    false_alarm_count = sum(
        np.bincount(fit.posterior["changes"].values.ravel()).argmax() > 0 for fit in fits
    )
    assert (
        stats.binomtest(int(false_alarm_count), run_count, 0.05, alternative="greater").pvalue
        > 0.05
    )
    assert sum("model_warning" in fit.attrs for fit in fits) <= 0.02 * run_count


@pytest.mark.slow
def test_estimate_ignores_an_outlier_in_a_long_series():
    y = np.random.default_rng(1).normal(size=100_000)
    y[31_000] += 8
    assert estimate_locations(y) == []


@pytest.mark.parametrize("position", [0, 1, 120, 199])
def test_outlier_is_excluded_listed_and_plotted(position):
    y = pd.Series(np.random.default_rng(2).normal(size=200), range(1800, 2000))
    y.iloc[position] = 12
    model = bz.Changepoint(y)
    assert model.outliers.to_dict() == {1800 + position: 12}
    assert f"excluded: {1800 + position} (12)" in repr(model)
    markers = [line for line in model.plot(model.fit()).axes[0].lines if line.get_marker() == "x"]
    assert markers[0].get_xydata().tolist() == [[1800 + position, 12]]
    assert bz.Changepoint(y, sigma=1).outliers.empty
    assert estimate_locations(y) == []
    assert estimate_locations(y, outliers=False) != []


def test_outliers_exclude_neither_short_nor_noisy_segments():
    rng = np.random.default_rng(1)
    y = rng.normal(size=600) * np.repeat([1, 20, 1], [300, 100, 200])
    y[100:103] += 15
    y[-2:] += 15
    assert bz.Changepoint(y).outliers.empty
    np.testing.assert_allclose(estimate_locations(y), [100, 103, 300, 400, 598], atol=1)


@given(
    st.sampled_from([1e-8, -1, 3.7, 1e8]),
    st.sampled_from([0, -1e8, 1e8]),
    st.sampled_from([None, "shared"]),
    st.sampled_from([None, 2]),
    st.booleans(),
)
@pytest.mark.slow
def test_change_probability_is_invariant_to_units(scale, shift, sigma, changes, tied):
    y = np.random.default_rng(1).normal(size=60) + np.repeat([0, 1.5], 30)
    y[7] = 15
    y = y.round() if tied else y

    def compute_probability(y):
        return bz.Changepoint(y, changes, sigma=sigma).exact().change_probability

    np.testing.assert_allclose(
        compute_probability((y + shift) * scale), compute_probability(y), atol=1e-6
    )


def test_priors_reconstruct_the_model():
    y = np.random.default_rng(1).normal(size=50).round()
    model = bz.Changepoint(y)
    assert bz.Changepoint(y, **model.priors).exact().log_evidence == model.exact().log_evidence


@pytest.mark.parametrize(
    "prior", [{"mean_prior": (0, 1), "sigma": 10}, {"variance_prior": (3, 1e-3)}, {"sigma": 1}]
)
def test_constructor_warns_when_a_prior_is_far_from_the_data(prior):
    with pytest.warns(bz.ModelWarning, match=f"{next(iter(prior))}.*far from the data"):
        bz.Changepoint(np.random.default_rng(1).normal(500, 10, 100), **prior)


@pytest.mark.parametrize(
    ("message", "transform"),
    [
        ("trend", lambda noise, t: noise + t / 60),
        (
            "seasonality with a period of about (11.9|12|12.2) points",
            lambda noise, t: noise + np.sin(2 * np.pi * t / 12),
        ),
        ("autocorrelation", lambda noise, t: signal.lfilter([1], [1, -0.7], noise)),
    ],
)
def test_fit_warns_when_the_noise_is_not_independent(message, transform):
    for seed in range(10):
        y = transform(np.random.default_rng(seed).normal(size=500), np.arange(500))
        with pytest.warns(bz.ModelWarning, match=message):
            bz.Changepoint(y).fit(random_seed=1)


def test_fit_warns_when_counts_are_overdispersed():
    y = np.random.default_rng(1).negative_binomial(5, 0.4, 500)
    with pytest.warns(bz.ModelWarning, match="overdispersion"):
        bz.Changepoint(y, family="poisson").fit(random_seed=1)


def test_fit_does_not_warn_when_the_model_is_correct():
    with warnings.catch_warnings(action="error"):
        for seed in range(20):
            y, _ = bz.Changepoint.simulate(
                400,
                location=(90, 200, 330),
                mu=(0, 3, 1, 5),
                sigma=(1, 0.5, 2, 1),
                random_seed=seed,
            )
            assert "model_warning" not in bz.Changepoint(y).fit(random_seed=1).attrs
