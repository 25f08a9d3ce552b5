import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.oracles import censored as oracle

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}
ELECTION = [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]]


def test_exact_matches_the_published_election_answer():
    exact = bz.CensoredMultinomial(ELECTION, totals=100, concentration=2).exact()
    np.testing.assert_allclose(
        exact.mean["p"], [0.38942308, 0.30463963, 0.16450676, 0.14143054], atol=1e-8
    )
    np.testing.assert_allclose(
        exact.sd["p"], [0.03372934, 0.03676970, 0.03504164, 0.02664558], atol=1e-8
    )
    np.testing.assert_allclose(exact.mean["hidden"][1:3], [16.63495714, 15.58244837], atol=1e-8)
    assert exact.pmf("hidden")[1].sel(value=11) == pytest.approx(0.06788810, abs=1e-8)


def test_exact_weights_include_the_multinomial_coefficient():
    exact = bz.CensoredMultinomial([[2, ">=1", ">=1"]], 10, concentration=(1, 5, 1)).exact()
    np.testing.assert_allclose(exact.mean["p"], [3 / 17, 1225 / 1921, 21 / 113])


def test_exact_is_dirichlet_when_no_cell_is_hidden():
    exact = bz.CensoredMultinomial([[3, 0, 5], [1, 1, 9]], concentration=0.5).exact()
    np.testing.assert_allclose(exact.mean["p"], stats.dirichlet.mean([4.5, 1.5, 14.5]))
    np.testing.assert_allclose(exact.sd["p"] ** 2, stats.dirichlet.var([4.5, 1.5, 14.5]))


@st.composite
def generate_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    counts = rng.integers(0, 3, (draw(st.integers(1, 2)), draw(st.integers(2, 4))))
    counts[0, 0] += 1

    def censor_count(n):
        forms = [n, f">={max(n - 1, 0)}", f"<{n + 2}", f"{max(n - 1, 0)}-{n + 1}", "*"]
        return forms[rng.integers(len(forms))]

    return [[censor_count(n) for n in row] for row in counts.tolist()], counts.sum(axis=1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
@settings(max_examples=40)
@given(generate_tables(), st.sampled_from([0.3, 1, 4]))
def test_exact_and_log_likelihood_match_brute_force_on_small_tables(case, alpha):
    model = bz.CensoredMultinomial(*case, concentration=alpha)
    exact, (log_evidence, p, hidden) = model.exact(), oracle.compute_posterior(*case, alpha)
    assert exact.log_evidence == pytest.approx(log_evidence, abs=1e-9)
    np.testing.assert_allclose(exact.mean["p"], p)
    np.testing.assert_allclose(exact.mean.get("hidden", []), hidden, atol=1e-12)
    idata = model.log_likelihood(model.fit("gibbs", 2, tune=2, chains=1, **FIT_OPTIONS))
    drawn = idata.posterior["p"][0, 0].to_numpy()
    expected = [oracle.compute_row_log_likelihood(*row, drawn) for row in zip(*case, strict=True)]
    np.testing.assert_allclose(idata.log_likelihood["counts"][0, 0], expected, atol=1e-9)
