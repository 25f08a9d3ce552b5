import pytest
from scipy import stats
from support.monte_carlo import assert_mean

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}


@pytest.mark.parametrize(
    ("table", "totals", "alpha"),
    [
        ([["*", "*", 400, ">=290"], [90, 120, 400, 390]], 1000, 1),
        ([[">=20000", ">=50000", 30_000]] * 1 + [["<5", "<5", 2]], [150_000, 6], 2),
        ([["*", "*", 5], ["*", "*", 9], ["2-60", "*", 1]], [60, 70, 66], 0.7),
        ([["500-520", "*", "*"], [30, 500, 470]], 1000, 1),
        ([["*", "<1", ">=4999"], [40, 200_000, 800_000]], [5000, 1_000_040], 1),
    ],
    ids=[
        "merged cells",
        "large and always hidden together",
        "weak prior",
        "bounds far in the tail",
        "determined cells",
    ],
)
@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
@pytest.mark.slow
def test_gibbs_matches_exact_moments_on_large_counts(table, totals, alpha):
    model = bz.CensoredMultinomial(table, totals, concentration=alpha)
    posterior, exact = model.fit("gibbs", 4000, **FIT_OPTIONS).posterior, model.exact()
    for name in ("p", "hidden"):
        for index, (mean, sd) in enumerate(
            zip(exact.mean[name].values, exact.sd[name].values, strict=True)
        ):
            assert_mean(posterior[name][..., index], mean, sd)
            assert_mean((posterior[name][..., index] - mean) ** 2, sd**2)


@pytest.mark.slow
def test_gibbs_mixes_with_100000_categories():
    model = bz.CensoredMultinomial([["*"] * 4 + [1] * 100_000], 100_900)
    hidden = (
        model.fit("gibbs", 100, tune=20, chains=1, **FIT_OPTIONS).posterior["hidden"][0].to_numpy()
    )
    assert (hidden.sum(axis=1) == 900).all()
    # Every split of the 900 is equally likely. Without the pair update, mixing is slow.
    assert hidden.std(axis=0).min() > 0.6 * stats.betabinom.std(900, 1, 3)
