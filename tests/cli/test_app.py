import re
import subprocess
import sys

import pytest

from bayeszoo.cli import main
from bayeszoo.cli.app import app

# The options of release 0.2.0. "/n" is the number of values, if not 1; "/*" is any number.
TABLE = "columns/* column/* drop/* transpose/0 sheet"
OUTPUT = "out overwrite/0 json/0"
RUNNER_OPTIONS = {
    "fit": f"{OUTPUT} method draws tune chains cores random-seed seed progressbar/0 "
    "no-progressbar/0 compute-convergence-checks/0 no-compute-convergence-checks/0 compare/0",
    "check": "draws/* burn burn-in burnin rename/* json/0",
}
MODEL_OPTIONS = {
    "changepoint": "column time sheet changes family sigma mean-prior/2 variance-prior/2 "
    "min-size/* expected-changes outliers/0 no-outliers/0 rounding",
    "gaussian-mixture": f"{TABLE} components sigma concentration mean-prior/* variance-prior/2 "
    "keep-allocations/0 no-keep-allocations/0",
    "censored-multinomial": "totals/* totals-file suppressed/2 concentration/* labels sheet "
    "totals-sheet",
    "matchmaking": "sheets/2 follow/* scores/* pairs enumerate/0 person group simulations",
    "normal-variance": "column sheet mean n mean-square variance-prior/2",
    "hyperdirichlet": "layout columns/* winner loser count drawn home neutral advantage "
    "draw-factor concentration sheet no-advantage/0",
    "ppca": f"{TABLE} components labels variance-prior/2 loading-prior/2",
    "elasticnet": f"{TABLE} response y penalty standardize/0 no-standardize/0 intercept/0 "
    "no-intercept/0 sigma variance-prior/2",
}
RELEASED_OPTIONS = {
    "demo": "out overwrite/0",
    "data": "out overwrite/0",
    "pca": f"{OUTPUT} {TABLE} components labels standardize/0",
    "autoencoder": f"{OUTPUT} {TABLE} components activation labels standardize/0",
    "mmd-test": f"{OUTPUT} {TABLE} groups labels beta permutations level random-seed seed",
    "mean-tests": f"{OUTPUT} {TABLE} groups labels pooled/0 level method",
    "fdr": f"{OUTPUT} column level method sheet",
} | {
    f"{runner} {model}": f"{runner_options} {model_options}"
    for runner, runner_options in RUNNER_OPTIONS.items()
    for model, model_options in MODEL_OPTIONS.items()
}


def get_arguments(command):
    subcommand = app.parse_commands(command.split())[1][-1]
    return [
        item
        for item in subcommand.assemble_argument_collection(parse_docstring=True)
        if not item.children
    ]


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_command_has_released_options(command):
    actual = set()
    for argument in get_arguments(command):
        count, is_variadic = argument.token_count()
        suffix = "/*" if is_variadic else f"/{0 if argument.hint == bool | None else count}"
        actual |= {name.removeprefix("--") + suffix.removesuffix("/1") for name in argument.names}
    assert set(RELEASED_OPTIONS[command].split()) - actual == set()


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_help_lists_every_option(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert main([*command.split(), "--help"]) == 0
    words = capsys.readouterr().out.split()
    assert [item.name for item in get_arguments(command) if item.name not in words] == []


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_every_option_has_help(command):
    assert [item.name for item in get_arguments(command) if not item.parameter.help] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [("--help", []), ("fit --help", []), ("fit variance --help", ["variance"])],
)
def test_main_imports_only_the_requested_model(command, expected):
    script = "import sys, bayeszoo.cli as cli; cli.main(); print(*sys.modules, file=sys.stderr)"
    arguments = [sys.executable, "-c", script, *command.split()]
    modules = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.split()
    assert [
        name.split(".")[2]
        for name in modules
        if re.fullmatch(r"bayeszoo\.models\.\w+\.model", name)
    ] == expected
    assert not {"pymc", "matplotlib"} & set(modules)
    assert expected or "pandas" not in modules


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--column profit", "no column 'profit'"),
        ("--changes 40", "do not fit"),
        ("--changes many", "many"),
        ("--family poisson", "counts"),
        ("--colour red", "--colour"),
        ("--method nuts", "method must be one of"),
        ("--sheet one", "no sheet"),
    ],
)
def test_main_exits_2_with_one_line_on_invalid_input(step_series_path, options, message, capsys):
    assert main(["fit", "changepoint", step_series_path, "--json", *options.split()]) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert message in output.err
    assert output.err.count("\n") == 1
