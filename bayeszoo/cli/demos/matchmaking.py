"""`bayeszoo demo matchmaking`."""

from functools import partial

import bayeszoo as bz
from bayeszoo.cli.commands.fit import FitJob
from bayeszoo.cli.commands.matchmaking import create_extra_output


def create_job() -> FitJob:
    """The optimal three pairs between groups of 13 and 9 people."""
    model = bz.Matchmaking(*bz.Matchmaking.simulate((13, 9), random_seed=2).data)
    source = "The project's workbook is not public, so these data are simulated."
    return FitJob(model, source, partial(create_extra_output, model, simulations=100_000))
