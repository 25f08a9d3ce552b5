import numpy as np
import pytest
from support.monte_carlo import assert_mean, assert_probabilities

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")


def simulate_steps(size, changes, height, seed):
    rng = np.random.default_rng(seed)
    location = np.sort(rng.choice(np.arange(1, size // 20), changes, replace=False)) * 20
    mu = height * np.cumsum(rng.choice([-1, 1], changes + 1))
    return bz.Changepoint.simulate(size, location=location, mu=mu, sigma=1, random_seed=seed)


@pytest.mark.parametrize("changes", [1, 2, 3])
@pytest.mark.slow
def test_gibbs_mixes_between_mirror_image_modes(changes):
    half = np.random.default_rng(1).normal(size=40_000)
    half[5000:5060] += 3
    half[:2000] += 0.5 * (changes == 1)
    model = bz.Changepoint(np.concatenate([half, half[::-1]]), changes, sigma=1)
    location = model.fit("gibbs", random_seed=1).posterior["location"]
    assert_mean(location.mean("change") < 40_000, 0.5, 0.5)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"sigma": "shared"},
        {"sigma": 1, "min_size": 40},
        {"changes": 12},
        {"changes": 9, "sigma": "shared", "min_size": [10, 200, 30, 5, 90, 1, 150, 60, 20, 300]},
    ],
    ids=str,
)
@pytest.mark.slow
def test_gibbs_matches_the_exact_posterior_of_many_weak_changes(arguments):
    """With this many changes, a sweep redraws the candidates in several windows."""
    model = bz.Changepoint(simulate_steps(1600, 24, 1.1, 1).data, **arguments)
    exact, idata = model.exact(), model.fit("gibbs", 2000, random_seed=1)
    (name,) = exact.discrete
    draws, pmf = idata.posterior[name].to_numpy(), exact.pmf(name).to_numpy()
    for index in np.ndindex(draws.shape[2:]):
        assert_probabilities(draws[..., *index], np.pad(pmf[index], (0, 1)), f"{name}{index}")


@pytest.mark.parametrize("changes", [None, 60])
@pytest.mark.slow
def test_gibbs_finds_many_changes_in_a_long_series(changes):
    y, truth = simulate_steps(60_000, 60, 5, 2)
    model = bz.Changepoint(y, changes)
    idata = model.fit(random_seed=1)
    assert idata.attrs["method"] == "gibbs"
    np.testing.assert_allclose(model.estimate(idata)["location"], truth["location"], atol=1)


@pytest.mark.slow
def test_estimate_finds_a_joint_mode_that_no_draw_visited():
    y, _ = bz.Changepoint.simulate(
        24_000, location=(7000, 15_000), mu=(0, 0.08, 0), sigma=1, random_seed=1
    )
    model = bz.Changepoint(y, 2, sigma=1)
    idata = model.fit("gibbs", 300, random_seed=1, compute_convergence_checks=False)
    mode = model.exact().mode["location"].to_numpy()
    assert not (idata.posterior["location"] == mode).all("change").any()
    assert (model.estimate(idata)["location"] == mode).all()


def test_fit_warns_when_textbook_chains_do_not_mix():
    y = np.random.default_rng(1).normal(size=300) + np.repeat([0, 6, 0, 6, 0, 6], 50)
    with pytest.warns(bz.ConvergenceWarning, match="R-hat"):
        bz.Changepoint(y, 2, sigma=1).fit("textbook", 100, tune=50, chains=6, random_seed=1)
