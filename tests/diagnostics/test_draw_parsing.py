import numpy as np
import pandas as pd
import pytest
from support.faulty_samplers import get_model

import bayeszoo as bz


@pytest.fixture(scope="module")
def model():
    return get_model("weak change")


@pytest.fixture(scope="module")
def idata(model):
    return model.fit(draws=500, chains=2, random_seed=1)


def create_frame(idata, columns):
    """The fourth column, if `columns` names one, is the chain."""
    values = np.concatenate([idata.posterior[name] for name in ("location", "mu")], 2)
    frame = pd.DataFrame(values.reshape(-1, 3)).assign(chain=np.repeat([1, 2], 500))
    return frame.iloc[:, : len(columns)].set_axis(columns, axis=1)


def write_cmdstan_files(idata, directory):
    frame = create_frame(idata, ["location.1", "mu.1", "mu.2", "chain"])
    for chain, rows in frame.groupby(frame.pop("chain")):
        header, body = rows.assign(lp__=-1.5).to_csv(index=False).split("\n", 1)
        text = f"# model = m\n#   thin = 1\n{header}\n# Adaptation terminated\n# 1, 1\n{body}"
        (directory / f"{chain}.csv").write_text(text + "# \n#  Elapsed Time: 0.2 seconds\n")
    return sorted(directory.iterdir())


def create_csv_writer(columns, **options):
    def write_csv(idata, directory):
        create_frame(idata, columns).to_csv(directory / "draws.csv", **options)
        return directory / "draws.csv"

    return write_csv


LAYOUTS = {
    "dict": lambda idata, _: {name: v.to_numpy() for name, v in idata.posterior.items()},
    "chains": lambda idata, _: [
        {name: v[chain].to_numpy().squeeze() for name, v in idata.posterior.items()}
        for chain in (0, 1)
    ],
    "dataset": lambda idata, _: idata.posterior.dataset.transpose(
        "segment", "draw", "change", "chain"
    ),
    "frame": lambda idata, _: create_frame(idata, ["location", "mu[0]", "mu[1]", "chain"]),
    "coda": create_csv_writer(["location", "mu[1]", "mu[2]", "CHAIN"], quoting=2),
    "R names": create_csv_writer(
        ["location", "mu.1.", "mu.2.", ".chain"], index=False, sep=";", decimal=","
    ),
    "numbered": create_csv_writer(["location[1]", "mu1", "mu2", "chain"], index=False),
    "CmdStan": write_cmdstan_files,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_check_gives_the_same_table_for_every_layout(model, idata, layout, tmp_path):
    actual = bz.check(model, LAYOUTS[layout](idata, tmp_path)).table
    pd.testing.assert_frame_equal(actual, bz.check(model, idata).table)


def test_check_applies_burn_and_rename(model, idata):
    draws = create_frame(idata, ["k", "theta[1]", "theta[2]"])[:500]
    draws.iloc[:50, 1] = 40.0
    rename = {"k": "location", "theta": "mu"}
    assert bz.check(model, draws, rename=rename).verdict != "pass"
    assert bz.check(model, draws, burn=50, rename=rename).verdict == "pass"
    assert bz.check(model, draws, burn=50, rename={"theta[2]": "mu[1]"}).unseen == [
        "location",
        "mu[0]",
    ]


@pytest.mark.parametrize(
    ("draws", "settings", "cause"),
    [
        ({"theta": np.ones(9)}, {}, "Map the names"),
        ({"p": np.ones((9, 3))}, {}, r"followed by \(4,\)"),
        (pd.DataFrame({"p[1]": [0.3] * 9}), {}, "from 0 or from 1"),
        (pd.DataFrame({"p[0]": [0.3], "p[4]": [0.3]}), {}, "do not fit"),
        ({"p": np.ones((9, 4)), "p[0]": np.ones(9)}, {}, r"p\[0\] twice"),
        ({"p": np.ones((9, 4)), "hidden": np.ones((8, 4))}, {}, "differ in their number"),
        ({"p": np.ones((9, 4))}, {"burn": 9}, "No draws are left"),
        ({"p": np.ones((9, 4))}, {"rename": {"q": "p"}}, "rename lists q"),
        ({"p[0]": ["a"]}, {}, "not all numbers"),
        ([], {}, "at least one chain"),
        ({"p": np.ones((0, 9, 4))}, {}, "no chain"),
        ([{"p": np.ones((9, 4))}, {"p[0]": np.ones(9)}], {}, "same variables"),
        (np.ones(9), {}, "not a ndarray"),
    ],
)
def test_check_raises_for_invalid_draws(draws, settings, cause):
    with pytest.raises(bz.InputError, match=cause):
        bz.check(get_model("election"), draws, **settings)
