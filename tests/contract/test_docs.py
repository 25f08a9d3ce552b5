"""Every snippet in the manual runs, and so does every example."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import bayeszoo as bz
from bayeszoo.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_script(script, working_directory):
    """As on a machine with many cores, where `pm.sample` starts processes by default."""
    environment = os.environ | {"PYTHON_CPU_COUNT": "8", "MPLBACKEND": "agg"}
    command = [sys.executable, script]
    result = subprocess.run(command, cwd=working_directory, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode(), result.stderr.decode()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks(p, "python")], ids=lambda p: p.name
)
@pytest.mark.slow
def test_snippets_run_and_print_what_the_page_shows(page, tmp_path):
    (script := tmp_path / "snippets.py").write_text(
        "\n".join(find_code_blocks(page, "python")), "utf-8"
    )
    stdout, stderr = run_script(script, tmp_path)
    assert all(expected_output in stdout for expected_output in find_code_blocks(page, "text"))
    assert not re.search("(Model|Convergence|Tie|Fit)Warning", stderr)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
@pytest.mark.slow
def test_examples_run(script, tmp_path):
    stdout, stderr = run_script(script, tmp_path)
    assert stdout
    assert not re.search("(Model|Convergence|Tie)Warning", stderr) or "dask" in script.name


COMMANDS = [
    line.partition("#")[0]
    for page in PAGES
    for block in find_code_blocks(page, "sh")
    for line in block.replace("\\\n", "").splitlines()
    if line.startswith("bayeszoo ") and not re.search(r"\[[A-Z]{4}|MODEL", line)
]


@pytest.fixture
def files(real_data, tmp_path, monkeypatch):
    """Under the names that the manual uses."""
    monkeypatch.chdir(tmp_path)
    for name, source in {
        "nile.csv": "changepoint/nile.csv",
        "penguins.csv": "mixture/penguins.csv",
        "boards.xlsx": "censored_counts/scotland_boards_2020-04-23.xlsx",
        "data.xlsx": "matching/speed_dating_wave17.xlsx",
        "football.csv": "variance/football_672.csv",
        "results.csv": "comparisons/baseball1987.csv",
        "zip.train.gz": "dimension_reduction/zip.train.gz",
        "prostate.csv": "regression/prostate.csv",
        "genes.csv": "multiple_testing/golub_genes.csv",
        "labels.csv": "multiple_testing/golub_labels.csv",
    }.items():
        Path(name).symlink_to(real_data / source)
    Path("p_values.csv").write_text("p\n0.01\n0.2\n")
    Path("votes.csv").write_text("a,b,c,d\n41,>=11,>=11,13\n38,32,>=11,>=11\n")
    election = bz.CensoredMultinomial(bz.data.read_counts("votes.csv"), 100)
    hidden = election.fit(draws=4000, random_seed=1).posterior["hidden"].to_numpy()
    for chain in (1, 2):
        Path(f"chain{chain}.csv").write_text("\n".join(["y13", *map(str, hidden[chain, :, 1])]))


@pytest.mark.filterwarnings("ignore::bayeszoo.BayeszooWarning")
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_commands_run(command, files, capsys):
    assert main(shlex.split(command)[1:]) == 0
    assert capsys.readouterr().out.startswith("Read ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
