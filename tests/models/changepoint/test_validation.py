import datetime

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz

STEP = np.random.default_rng(1).normal(size=30) + np.repeat([0, 9], [12, 18])
DAYS = pd.date_range("2021-03-20", periods=30)
LABELS = {
    "days": DAYS,
    "zoned": DAYS.tz_localize("Europe/Paris"),
    "fixed offset": DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=5, minutes=30))),
    "months": pd.period_range("1969-01", periods=30, freq="M", name="month"),
    "dates": pd.Index(DAYS.date),
    "durations": pd.to_timedelta(np.arange(30), "h"),
    "floats": pd.Index(np.arange(30) / 4),
    "words": pd.Index([f"lot $é_{n}$" for n in range(30)]),
    "pairs": pd.MultiIndex.from_product([range(2000, 2010), list("abc")], names=["year", "part"]),
}


@pytest.mark.parametrize("changes", [None, 1])
@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.slow
def test_labels_survive_save_load_and_summaries(kind, changes, tmp_path):
    labels = LABELS[kind]
    model = bz.Changepoint(pd.Series(STEP, labels), changes)
    bz.save(model, model.fit(draws=100, random_seed=1), tmp_path / "fit.nc")
    model, idata = bz.load(tmp_path / "fit.nc")
    assert model.y.index.equals(labels)
    assert model.y.index.names == labels.names
    assert model.change_probability(idata).idxmax() == labels[12]
    assert model.credible_sets(idata)[0].index.tolist() == [labels[12]]
    assert pd.Index(model.estimate(idata)["location_label"].to_numpy())[0] == labels[12]
    model.plot(idata).canvas.draw()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda y: y,
        lambda y: [None if np.isnan(value) else value for value in y],
        np.ma.masked_invalid,
        lambda y: pd.Series(y, dtype="Float64"),
        lambda y: pd.DataFrame({"y": y}),
    ],
)
def test_missing_values_keep_their_positions(wrap):
    y = STEP.copy()
    y[[0, 3, 11, 29]] = np.nan
    probability = bz.Changepoint(wrap(y), 1).exact().change_probability
    np.testing.assert_allclose(probability[[11, 12]], 0.5, atol=1e-6)


def test_constructor_copies_y():
    y = STEP.copy()
    model = bz.Changepoint(y, 1)
    y[:] = 0
    assert model.exact().mode["location"] == 12
    np.testing.assert_array_equal(model.y, STEP)


@pytest.mark.parametrize(
    ("y", "arguments", "message"),
    [
        (pd.Series([1.0, 2, 3], DAYS[[0, 2, 1]]), {}, "2021-03-21 comes after 2021-03-22"),
        (pd.Series([1.0, 2], ["2021-02-01", "2021-01-01"]), {}, "not sorted"),
        (pd.Series([1.0, 2, 3], [5, 6, 6]), {}, "6 appears more than once"),
        ([1, np.inf, 2], {}, "position 1: values must be finite"),
        ([1, "two", 3], {}, "'two' at position 1"),
        ([1, 2.5], {"family": "poisson"}, "'2.5' at position 1.*counts"),
        ([1, -2], {"family": "poisson"}, "counts"),
        ([1, 2], {"family": "bernoulli"}, "0 or 1"),
        ([], {}, "no values"),
        ([np.nan] * 3, {}, "no values"),
        (np.ones((4, 2)), {}, r"shape \(4, 2\)"),
        (DAYS, {}, "number"),
        ([1, 2, 3], {"changes": 3}, "3 changes do not fit in 3 points"),
        ([1, 2, 3], {"changes": 1}, "need 4 points"),
        (STEP, {"changes": 1.5}, "changes must be an integer"),
        (STEP, {"changes": 2, "min_size": (1, 2)}, "min_size must be one number, or 3"),
        (STEP, {"family": "gamma"}, "family must be"),
        (STEP, {"sigma": 0}, "sigma must be positive"),
        (STEP, {"sigma": "own"}, "'shared'"),
        (STEP, {"sigma": 1, "variance_prior": (1, 1)}, "do not apply"),
        (STEP, {"mean_prior": 3}, "pair"),
        (STEP, {"expected_changes": 30}, "below the number of points"),
        (STEP, {"outliers": [40]}, "position 40"),
        ([0, 1], {"family": "bernoulli", "mean_prior": (1, 1)}, "No beta prior"),
    ],
)
def test_constructor_raises_when_an_argument_is_invalid(y, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Changepoint(y, **arguments)


def test_estimate_raises_when_the_fit_is_of_another_model():
    idata = bz.Changepoint(STEP, 1).fit()
    with pytest.raises(bz.InputError, match="other data"):
        bz.Changepoint(STEP + 1, 1).estimate(idata)
    with pytest.raises(bz.InputError, match="fitted with changes=1"):
        bz.Changepoint(STEP, 2).estimate(idata)
