import pandas as pd
import pytest
from support.monte_carlo import assert_mean

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


def test_gibbs_mixes_across_disconnected_clusters():
    """The clusters are disconnected, so each total strength has its prior distribution."""
    games = pd.concat(
        [Hyperdirichlet.simulate(4000, 5, random_seed=k).data + 5 * k for k in range(3)]
    )
    strength = Hyperdirichlet.from_matches(games).fit(random_seed=1).posterior["strength"]
    total = strength.sel(player=range(5)).sum("player")
    assert_mean(total, 1 / 3)
    assert_mean((total - 1 / 3) ** 2, 2 / 9 / 16)


@pytest.mark.slow
def test_gibbs_passes_simulation_based_calibration():
    games = Hyperdirichlet.simulate(60, 5, random_seed=1).data
    result = bz.calibrate(
        Hyperdirichlet.from_matches(games, home="winner"),
        "gibbs",
        simulations=150,
        draws=200,
        random_seed=1,
    )
    assert (result.verdict, result.errors) == ("pass", [])
