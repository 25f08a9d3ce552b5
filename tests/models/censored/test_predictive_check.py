import numpy as np
import pytest

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
def test_fit_warns_only_when_rows_have_different_p():
    def has_model_warning(p, seed):
        table, _ = bz.CensoredMultinomial.simulate([50] * 12, p=p, random_seed=seed)
        return (
            "model_warning"
            in bz.CensoredMultinomial(table, 50).fit("gibbs", 100, tune=50, **FIT_OPTIONS).attrs
        )

    p, rng = np.array([0.05, 0.08, 0.17, 0.3, 0.4]), np.random.default_rng(1)
    assert sum(has_model_warning(p, seed) for seed in range(200)) <= 3
    assert sum(has_model_warning(rng.dirichlet(8 * p, 12), seed) for seed in range(20)) == 20


@pytest.mark.slow
@pytest.mark.parametrize(
    "sheet",
    ["Table 1 - Cumulative cases", "Table 2 - ICU patients", "Table 3 - Hospital patients", None],
)
def test_predictive_check_rejects_a_shared_p_for_the_scottish_tables(real_data, sheet):
    directory = real_data / "censored_counts"
    if sheet is None:
        table = bz.data.read_counts(directory / "scotland_hospital_by_board.csv")
        totals = bz.data.read_counts(directory / "scotland_hospital_totals.csv").iloc[::-1, 1]
    else:
        table = bz.data.read_counts(directory / "scotland_boards_2020-04-23.xlsx", sheet=sheet)
        totals = table.columns[-1]
    model = bz.CensoredMultinomial(table, totals, suppressed=(0, 4))
    with pytest.warns(bz.ModelWarning, match="do not share one p"):
        idata = model.fit(draws=500, tune=200, random_seed=1)
    assert (
        idata.posterior.sizes["cell"]
        == {"1": 138, "2": 267, "3": 128, None: 2029}[sheet and sheet[6]]
    )
    assert model.predictive_check(idata).p_value < 0.005
