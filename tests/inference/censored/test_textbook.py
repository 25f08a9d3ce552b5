import pytest
from support.monte_carlo import assert_matches_exact

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}


@pytest.mark.slow
def test_textbook_sampler_matches_exact_when_proposals_are_asymmetric():
    model = bz.CensoredMultinomial([[2, "1-3", ">=1"]], 8)
    assert_matches_exact(model.fit("textbook", 4000, **FIT_OPTIONS).posterior, model.exact())
