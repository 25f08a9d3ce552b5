import numpy as np

import bayeszoo as bz

STEP = np.random.default_rng(1).normal(size=30) + np.repeat([0, 9], [12, 18])


def test_log_likelihood_reads_the_segments_of_a_sliced_fit():
    model = bz.Changepoint(STEP / 9 + np.sin(np.arange(30) ** 2), expected_changes=3, sigma=1)
    idata = model.fit(draws=50, random_seed=1)
    subset = model.log_likelihood(idata.sel(chain=[1, 3], draw=slice(20, None, 3)))
    expected = -0.5 * (model.y.to_numpy() - subset.posterior["level"]) ** 2 - 0.5 * np.log(
        2 * np.pi
    )
    np.testing.assert_allclose(subset.log_likelihood["y"], expected)


def test_credible_set_is_the_smallest_with_its_probability():
    model = bz.Changepoint(STEP / 6 + np.sin(np.arange(30) ** 2), 1, sigma=1)
    idata = model.fit(random_seed=1)
    (credible_set,), probability = model.credible_sets(idata, 0.8), model.change_probability(idata)
    assert credible_set.sum() >= 0.8 > credible_set.sum() - credible_set.min()
    assert probability.drop(credible_set.index).max() <= credible_set.min()


def test_credible_sets_are_unaffected_by_an_uncertain_earlier_change():
    y = np.sin(np.arange(150) ** 2) + np.repeat([0, 0.9, 10, 20, 20.9], 30)
    model = bz.Changepoint(y, sigma=1)
    idata = model.fit(random_seed=1)
    sets = [credible_set.index.tolist() for credible_set in model.credible_sets(idata)]
    assert np.ptp(idata.posterior["changes"].to_numpy()) >= 2
    assert [60] in sets
    assert [90] in sets
