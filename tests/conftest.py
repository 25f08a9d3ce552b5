from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest
from hypothesis import settings
from matplotlib import pyplot as plt

mpl.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is kept beside the repository."""
    data_directory = Path(__file__).parents[2] / "shared" / "data"
    if not data_directory.is_dir():
        pytest.skip("the public data sets are not beside the repository")
    return data_directory


@pytest.fixture
def nile(real_data):
    return pd.read_csv(real_data / "changepoint/nile.csv", index_col="time")["value"]


@pytest.fixture(autouse=True)
def _no_data_sets_from_this_machine(monkeypatch, tmp_path):
    monkeypatch.delenv("BAYESZOO_DATA", raising=False)
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")


@pytest.fixture
def named_data(real_data, monkeypatch):
    monkeypatch.setenv("BAYESZOO_DATA", str(real_data))
