import numpy as np
import pytest
from support.oracles import strengths as oracle

from bayeszoo import Hyperdirichlet


@pytest.mark.slow
@pytest.mark.parametrize(("players", "ranking_length"), [(4, 3), (40, 2), (12, 12)])
def test_pymc_logp_matches_oracle_for_each_sum_representation(players, ranking_length):
    rng = np.random.default_rng(1)
    orders = [
        rng.permutation(players)[: max(ranking_length - k % 2, 2)].tolist() for k in range(30)
    ]
    if ranking_length > 2:
        orders[0][:2] = [orders[0][:2]]
    model = Hyperdirichlet.from_rankings(orders)
    p = dict(zip(model.players, rng.dirichlet(np.ones(len(model.players))), strict=True))
    pymc_model, logs = model.to_pymc(), np.log(list(p.values()))
    logp = pymc_model.compile_logp(pymc_model["result"], sum=False)
    np.testing.assert_allclose(
        np.exp(logp({"strength_simplex__": (logs - logs.mean())[:-1]})[0]),
        [oracle.compute_ranking_probability(p, order) for order in orders],
    )
