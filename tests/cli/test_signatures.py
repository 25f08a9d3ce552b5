from typing import Annotated, Any

import pytest
from cyclopts import App, CycloptsError

from bayeszoo.cli.options import Arguments, Values
from bayeszoo.cli.signatures import OptionsOf, create_command


def smooth_series(
    y: Any,
    window: int,
    weights: Any = None,
    *,
    kind: str = "mean",
    trim: bool = False,
    pad: bool = True,
):
    """Smooth a series.

    Parameters
    ----------
    y : array_like
        The series.
    window : int
        Window length, in
        points. Python callers may pass a NumPy integer.
    weights : array_like, optional
        Weight of each lag. They are normalized. The default is uniform.
    kind : {"mean", "median"}
        The statistic.
    trim, pad : bool
        Edge handling.
    """


@pytest.fixture
def calls():
    return []


@pytest.fixture
def app(calls):
    options = OptionsOf(smooth_series, exclude=["y"], types={"weights": Values[float]})

    def record_arguments(file: str, /, *, arguments: Annotated[Arguments, options], name: str = ""):
        return file, arguments, name

    def run_function(function, *, verbose: bool = False):
        calls.append((function(), verbose))

    command = create_command(record_arguments, run_function)
    return App(default_command=command, result_action="return_value", exit_on_error=False)


def test_command_forwards_only_the_options_passed(app, calls):
    app("a.csv --window 3 --weights 1 2.5 --no-pad --name b --verbose")
    assert calls == [(("a.csv", {"window": 3, "weights": [1, 2.5], "pad": False}, "b"), True)]


@pytest.mark.parametrize("options", ["", "--window 3 --y 1", "--window 3 --no-trim"])
def test_command_raises_on_missing_excluded_or_redundant_option(app, options):
    with pytest.raises(CycloptsError):
        app(f"a.csv {options}")


def test_help_is_first_sentence_default_and_choices(app):
    help_texts = {item.name: item.parameter.help for item in app.assemble_argument_collection()}
    assert help_texts["--window"] == "Window length, in points."
    assert help_texts["--weights"] == "Weight of each lag. The default is uniform."
    assert help_texts["--kind"] == "The statistic. One of mean, median."
    assert help_texts["--trim"] == help_texts["--pad"] == "Edge handling."
