"""The command tree and the entry point."""

import pkgutil
import shlex
import signal
import sys
import warnings
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError

from bayeszoo import __version__
from bayeszoo.cli.output import COMMAND_LINE, print_stderr
from bayeszoo.cli.signatures import create_command
from bayeszoo.core.errors import InputError

# Each command's name, its function in commands/ and its summary. A model's function returns a
# FitJob, for both `fit` and `check`; a tool's returns a CommandResult.
_MODELS = {
    "censored": ("censored:create_job", "Multinomial counts with cells such as <5 or *."),
    "changepoint": ("changepoint:create_job", "Change points in a series."),
    "elastic-net": ("elastic_net:create_job", "Linear regression with the elastic net penalty."),
    "matchmaking": ("matchmaking:create_job", "Optimal pairing, and first-choice tests."),
    "mixture": ("mixture:create_job", "Gaussian mixture of the rows of a table."),
    "ppca": ("decomposition:create_ppca_job", "Probabilistic PCA: the MLE and the posterior."),
    "strengths": ("strengths:create_job", "Player strengths from matches, choices or rankings."),
    "variance": ("variance:create_job", "Variance of normal values with a known mean."),
}
_TOOLS = {
    "autoencoder": ("decomposition:run_autoencoder", "Reduce a table with a three-layer network."),
    "fdr": ("hypothesis_tests:run_fdr", "Control the false discovery rate of many p-values."),
    "mean-tests": (
        "hypothesis_tests:run_mean_tests",
        "Run a t test per variable, with FDR control.",
    ),
    "mmd-test": ("hypothesis_tests:run_mmd_test", "Run a multivariate kernel two-sample test."),
    "pca": ("decomposition:run_pca", "Reduce a table to its principal components."),
}
_ALIASES = {
    "censored": "censored-multinomial",
    "elastic-net": "elasticnet",
    "mixture": "gaussian-mixture",
    "strengths": "hyperdirichlet",
    "variance": "normal-variance",
}
_IMPORT_PATHS: dict[str, list[str]] = {}  # of the arguments of create_command, by command


def _register_commands(parent: App, commands: dict[str, tuple[str, str]], runner: str) -> None:
    for name, (function, summary) in commands.items():
        key = f"{parent.name[0]} {name}"
        _IMPORT_PATHS[key] = [f"bayeszoo.cli.commands.{function}", runner]
        parent.command(f"{__name__}:{key}", name=name, alias=_ALIASES.get(name), help=summary)


def __getattr__(key: str) -> Callable[..., int]:
    """Build a command when cyclopts first resolves it, since that imports its model."""
    if key not in _IMPORT_PATHS:
        raise AttributeError(f"module {__name__!r} has no attribute {key!r}")
    return create_command(*map(pkgutil.resolve_name, _IMPORT_PATHS[key]))


app = App("bayeszoo", "Bayesian models whose answers can be checked.", version=__version__)
app.command(App("fit", "Fit a model to a file."))
app.command(App("check", "Test a sampler's draws. Exit status: 0 pass, 1 fail, 3 inconclusive."))
app.command("bayeszoo.cli.commands.data:run_data", "data", help="Load or list the named data sets.")
app.command("bayeszoo.cli.demos.command:run_demos", "demo", help="Run the worked problems.")
_register_commands(app["fit"], _MODELS, "bayeszoo.cli.commands.fit:run_fit")
_register_commands(app["check"], _MODELS, "bayeszoo.cli.commands.check:run_check")
_register_commands(app, _TOOLS, "bayeszoo.cli.output:run_tool")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `bayeszoo` command.

    Warnings are printed after the output, and are suppressed if there is an error.

    Parameters
    ----------
    arguments : sequence of str, optional
        The command-line arguments. The default is `sys.argv[1:]`.

    Returns
    -------
    int
        The exit status: 0 on success, 2 for invalid input and 130 on interruption. `check` returns
        1 for a failed and 3 for an inconclusive verdict.
    """
    tokens = sys.argv[1:] if arguments is None else arguments
    COMMAND_LINE.set(shlex.join(["bayeszoo", *tokens]))
    if arguments is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # to remove staged output files
    with warnings.catch_warnings(record=True) as caught_warnings:
        try:
            command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
            status: int = command(*bound.args, **bound.kwargs) or 0
        except (InputError, CycloptsError, OSError) as error:
            print_stderr(f"error: {error}")
            return 2
        except KeyboardInterrupt:
            print_stderr("interrupted")
            return 130
    for message in dict.fromkeys(str(warning.message) for warning in caught_warnings):
        print_stderr(f"warning: {message}")
    return status
