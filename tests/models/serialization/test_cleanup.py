"""Removal of an earlier report's files and of abandoned staging directories."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bayeszoo as bz

pytestmark = pytest.mark.slow
VARIANCE_FILES = {"report.html", "fit.nc", "summary.csv", "picture.png", "trace.png"}
RELEASED_REPORT = Path(__file__).parents[2] / "saved/report-0.2.0"
WRITER_SCRIPT = """
import pathlib, sys
from bayeszoo.core.storage.staging import stage_output_directory
with stage_output_directory(pathlib.Path(sys.argv[1]), False) as staging:
    (staging / "other.csv").write_text("1")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def fit():
    model = bz.NormalVariance([1, 2, 4])
    return model, model.fit(draws=50, random_seed=1)


def list_names(directory):
    return {path.name for path in directory.iterdir()}


def write_current_report(directory):
    bz.report(bz.pca(np.random.default_rng(1).normal(size=(30, 3)), 2), directory)


def copy_released_report(directory):
    for path in RELEASED_REPORT.iterdir():
        os.utime(shutil.copy(path, directory), (0, 0))


@pytest.mark.parametrize("write_report", [write_current_report, copy_released_report])
@pytest.mark.parametrize("user_files", [[], ["membership.csv", "scores.csv"]])
def test_overwrite_removes_only_unmodified_report_files(write_report, user_files, fit, tmp_path):
    write_report(tmp_path)
    assert {"scores.csv", "scree.png"} <= list_names(tmp_path)
    for name in user_files:
        (tmp_path / name).write_text("user data")
    bz.report(*fit, tmp_path, overwrite=True)
    assert list_names(tmp_path) == {*VARIANCE_FILES, *user_files}


def test_overwrite_removes_fit_of_earlier_model(fit, tmp_path):
    bz.report(*fit, tmp_path)
    bz.report(bz.fdr([0.01, 0.2, 0.5]), tmp_path, overwrite=True)
    assert list_names(tmp_path) == {"report.html", "summary.csv", "picture.png"}


@pytest.mark.parametrize("is_killed", [False, True])
def test_staging_directory_is_removed_only_if_its_process_is_dead(is_killed, fit, tmp_path):
    command = [sys.executable, "-c", WRITER_SCRIPT, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list_names(tmp_path)) == 1
        if is_killed:
            process.kill()
            process.wait()
        bz.save(*fit, tmp_path / "fit.nc")
    assert list_names(tmp_path) == ({"fit.nc"} if is_killed else {"fit.nc", "other.csv"})


def test_cleanup_keeps_user_directories_and_recent_ones_of_other_hosts(fit, tmp_path):
    remaining = {".draft-chapters", ".bayeszoo-staging-notes", ".bayeszoo-staging-host-recent"}
    for name in [*remaining, ".bayeszoo-staging-host-old"]:
        (tmp_path / name / "files").mkdir(parents=True)
        (tmp_path / name / ("lock" if "host" in name else "notes.txt")).touch()
        if "recent" not in name:
            os.utime(tmp_path / name / "files", (0, 0))
    bz.save(*fit, tmp_path / "fit.nc")
    assert list_names(tmp_path) == {*remaining, "fit.nc"}
