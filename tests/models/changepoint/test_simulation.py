import numpy as np
import pytest
from support.monte_carlo import assert_probabilities
from support.oracles.changepoint import enumerate_prior

import bayeszoo as bz


@pytest.mark.parametrize(("changes", "min_size"), [(2, (2, 1, 3)), (None, 2)])
@pytest.mark.slow
def test_simulate_draws_locations_from_the_prior(changes, min_size):
    arguments = {"min_size": min_size, "expected_changes": 3, "sigma": 1, "mean_prior": (0, 1)}
    prior = enumerate_prior(9, changes, min_size, 3)
    truths = [
        bz.Changepoint.simulate(9, changes, random_seed=s, **arguments).truth for s in range(3000)
    ]
    drawn = np.array([[list(prior).index(tuple(truth["location"])) for truth in truths]])
    assert_probabilities(drawn, np.array(list(prior.values())))


@pytest.mark.parametrize("sigma", [1e-70, 1e70])
def test_simulate_accepts_specified_values_in_any_units(sigma):
    y = bz.Changepoint.simulate(400, location=[100], mu=[0, 0], sigma=sigma, random_seed=1).data
    assert (y / sigma).std() == pytest.approx(1, abs=4.5 / 800**0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"location": [5, 3], "mu": [0, 1, 0], "sigma": 1}, "location must be increasing"),
        ({"location": [9], "mu": [0, 1], "sigma": 1}, "below size=9"),
        ({"changes": 2, "location": [3], "mu": [0, 1], "sigma": 1}, "of length changes=2"),
        ({"location": [3], "mu": [0], "sigma": 1}, "mu must be 2 values"),
        ({"location": [3], "mu": [0, 1]}, "requires sigma or variance_prior"),
        ({"location": [3], "sigma": 1}, "requires mu, or mean_prior"),
        ({"location": [3], "sigma": [1, 2], "mean_prior": (0, 1)}, "at most one value of sigma"),
        ({"mu": [0, 1], "sigma": [1, -1]}, "out of range"),
        ({"mu": [0.5, 1.5], "family": "bernoulli"}, "out of range"),
        (
            {"mu": [1, 2], "family": "poisson", "sigma": 1},
            "do not apply to family='poisson': sigma",
        ),
    ],
)
def test_simulate_raises_when_the_arguments_are_inconsistent(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Changepoint.simulate(9, **arguments)
