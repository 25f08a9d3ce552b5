"""`bayeszoo demo`."""

import pkgutil
from functools import partial
from pathlib import Path

from bayeszoo.cli.options import Flag, OutputOptions
from bayeszoo.cli.output import CommandResult, print_stdout, write_outputs
from bayeszoo.core.errors import InputError

# The function that defines each problem. Its docstring is the printed heading.
PROBLEMS = {
    "mixture": "gibbs_sampling:create_mixture_job",
    "changepoint": "gibbs_sampling:create_changepoint_job",
    "censored": "gibbs_sampling:create_censored_job",
    "matchmaking": "matchmaking:create_job",
    "variance": "variance:create_job",
    "table-tennis": "table_tennis:create_job",
    "digits": "high_dimensional:create_digits_job",
    "leukaemia": "high_dimensional:run_leukemia_tests",
    "prostate": "high_dimensional:create_prostate_job",
}


def run_demos(*problems: str, out: Path | None = None, overwrite: Flag = False) -> None:
    """Run the worked problems.

    Parameters
    ----------
    problems
        Any of mixture, changepoint, censored, matchmaking, variance, table-tennis, digits,
        leukaemia and prostate. The default is all of them.
    out
        Output directory for one report per problem, and an index page.
    overwrite
        Replace existing results in the output directory.
    """
    from bayeszoo.core.storage.files import check_overwrite
    from bayeszoo.reporting.report import INDEX, prepare_output_directory, write_index

    if unknown := [name for name in problems if name not in PROBLEMS]:
        raise InputError(f"PROBLEMS must be among {', '.join(PROBLEMS)}, got {unknown[0]!r}.")
    names = dict.fromkeys(problems or PROBLEMS)
    if out is not None:
        check_overwrite(out / INDEX, overwrite)
        for name in names:
            prepare_output_directory(out / name, overwrite)
    reports = {}
    for name in names:
        options = OutputOptions(out=out and out / name, overwrite=overwrite)
        if report := write_outputs(partial(_solve_problem, name), options, f"bayeszoo demo {name}"):
            reports[name] = report
        print_stdout()
    if out is not None:
        print_stdout(f"Index: {write_index(out, reports, overwrite)}")


def _solve_problem(name: str) -> CommandResult:
    from bayeszoo.cli.commands.fit import FitJob, fit_model

    define_problem = pkgutil.resolve_name(f"{__package__}.{PROBLEMS[name]}")
    print_stdout(f"== {name}: {define_problem.__doc__}")
    problem = define_problem()
    return fit_model(problem, random_seed=1) if isinstance(problem, FitJob) else problem
