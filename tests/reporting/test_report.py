"""The report's content, its escaping of labels, and its protection of existing files."""

import csv
import functools
import resource
import signal
from html.parser import HTMLParser

import arviz as az
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text
from support.contract_cases import CASES

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.cli.demos.command import PROBLEMS

NAMES = ["<script>alert(1)</script>", "=1+1", r"$\nonsense{$", "[bold red]x\x1b[2J", "_x {{7*7}}"]
pytestmark = pytest.mark.filterwarnings("ignore:Glyph", "ignore::bayeszoo.BayeszooWarning")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def read_files(directory):
    return {path.name: path.is_file() and path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def fit():
    model = CASES["variance-proper"][0]()
    return model, model.fit(random_seed=12345)


@pytest.mark.slow
def test_report_is_self_contained_and_records_the_settings(tmp_path):
    model = CASES["changepoint-own"][0]()
    idata = model.fit("gibbs", random_seed=12345)
    page = Page(bz.report(model, idata, tmp_path / "new/out"))
    assert set(read_files(tmp_path / "new/out")) == {
        "report.html",
        "fit.nc",
        "summary.csv",
        "picture.png",
        "trace.png",
    }
    assert len(page.links) == 2
    assert all(link.startswith("data:image/png;base64,") for link in page.links)
    expected = (
        model.headline(idata),
        repr(model),
        "12345",
        bz.__version__,
        "r_hat",
        "chains agree",
    )
    assert [part for part in expected if part not in page.text] == []
    assert not plt.get_fignums()
    with az.from_netcdf(tmp_path / "new/out/fit.nc") as plain:
        assert plain.posterior.equals(idata.posterior)
    summary = pd.read_csv(tmp_path / "new/out/summary.csv", index_col=0)
    pd.testing.assert_frame_equal(summary, bz.summary(idata), check_dtype=False)


@pytest.mark.slow
def test_report_states_that_the_chains_have_not_converged(tmp_path):
    model = CASES["censored-election"][0]()
    idata = model.fit("textbook", 30, tune=0, random_seed=1, compute_convergence_checks=False)
    assert "have not converged" in Page(bz.report(model, idata, tmp_path)).text


def create_table(row_count):
    values = np.random.default_rng(1).normal(size=(row_count, 5)) * [3, 2, 1, 1, 1]
    return pd.DataFrame(values, [f"{NAMES[i % 5]} {i}" for i in range(row_count)], NAMES)


def create_censored_table():
    return create_table(3).abs().round().astype(int).astype(object).mask(np.eye(3, 5) > 0, "*")


create_data = functools.partial(create_table, 12)
COMMANDS = {
    "fit changepoint x.csv --column =1+1 --time label": create_data,
    "fit mixture x.csv --components 2 --sigma 2": create_data,
    "fit variance x.csv --column =1+1": create_data,
    "fit ppca x.csv --components 2 --labels label": create_data,
    "fit elastic-net x.csv": create_data,
    "fit censored x.csv --totals 40 --compare": create_censored_table,
    "fit strengths x.csv --layout wins": lambda: pd.DataFrame(
        np.arange(25).reshape(5, 5), NAMES, NAMES
    ),
    "fit matchmaking x.csv x.csv": lambda: pd.DataFrame(np.eye(5, dtype=int), NAMES, NAMES),
    "pca x.csv --components 2 --labels label": create_data,
    "mean-tests x.csv x.csv": create_data,
}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_commands_escape_labels_in_every_output(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = COMMANDS[command]()
    table.to_csv("x.csv", index_label=None if "wins" in command else "label")
    figures, close = [], plt.close
    monkeypatch.setattr(plt, "close", lambda figure: (figures.append(figure), close(figure)))
    options = ["--draws", "100", "--seed", "1"] if command.startswith("fit") else []
    assert main([*command.split(), *options, "--out", "out"]) == 0

    printed, page = capsys.readouterr().out, Page(tmp_path / "out/report.html")
    assert "\x1b" not in printed
    assert all(
        part in printed
        for part in ("Read ", "rows of x.csv", "missing" if "cens" not in command else "blank")
    )
    assert "script" not in page.tags
    assert any(name in page.text for name in NAMES)
    assert (tmp_path / "out/summary.csv").exists()
    for path in tmp_path.glob("out/*.csv"):
        with path.open(encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    labels = [t for figure in figures for t in figure.findobj(Text) if "$" in t.get_text()]
    assert not any(label.get_parse_math() for label in labels if label.get_visible())


@pytest.mark.slow
def test_report_raises_when_files_exist_unless_overwrite(fit, tmp_path):
    bz.report(*fit, tmp_path)
    before = read_files(tmp_path)
    second_fit = fit[0], fit[0].fit(random_seed=2)
    with pytest.raises(bz.InputError, match="already exists"):
        bz.report(*second_fit, tmp_path)
    assert read_files(tmp_path) == before
    bz.report(*second_fit, tmp_path, overwrite=True)
    assert read_files(tmp_path).keys() == before.keys()
    assert bz.load(tmp_path / "fit.nc").idata.posterior.equals(second_fit[1].posterior)


@pytest.mark.slow
def test_report_uses_a_new_directory_when_a_table_file_exists(tmp_path):
    (tmp_path / "scores.csv").write_text("existing")
    with pytest.raises(bz.InputError, match=r"scores.csv already exists, so the results are in"):
        bz.report(bz.pca(create_table(9), 2), tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "existing"
    assert len(list(tmp_path.glob("results-*/report.html"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("max_bytes", [0, 2000, 60_000])
@pytest.mark.parametrize("write", [bz.report, bz.save])
def test_report_and_save_preserve_earlier_files_when_the_disk_is_full(
    fit, write, max_bytes, tmp_path
):
    path = tmp_path if write is bz.report else tmp_path / "fit.nc"
    write(*fit, path)
    before, longer = read_files(tmp_path), fit[0].fit(draws=3000, random_seed=2)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        with pytest.raises(OSError, match="Cannot write to"):
            write(fit[0], longer, path, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert read_files(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("target", ["bayeszoo.reporting.plots.plot_trace", "os.fsync"])
def test_report_preserves_earlier_files_when_interrupted(fit, target, tmp_path, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    bz.report(*fit, tmp_path)
    before = read_files(tmp_path)
    monkeypatch.setattr(target, raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        bz.report(fit[0], fit[0].fit(random_seed=2), tmp_path, overwrite=True)
    assert read_files(tmp_path) == before


def test_fit_command_rejects_an_unwritable_directory_before_fitting(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(bz.Model, "fit", lambda *_, **__: pytest.fail("the fit began"))
    for directory in (tmp_path / "file", tmp_path / "file/below"):
        assert (
            main(["fit", "variance", "--n", "5", "--mean-square", "2", "--out", str(directory)])
            == 2
        )
        assert "Cannot write to" in capsys.readouterr().err


@pytest.mark.slow
def test_report_files_have_the_default_permissions(fit, tmp_path):
    bz.report(*fit, tmp_path)
    (tmp_path / "plain").touch()
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


@pytest.mark.slow
def test_demo_writes_every_problem_and_an_index_without_a_network(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.fail("a download began"))
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert capsys.readouterr().out.count("not on this machine") == 4
    links = Page(tmp_path / "index.html").links
    assert links == [f"{name}/report.html" for name in PROBLEMS]
    assert all(Page(tmp_path / link).links for link in links)
