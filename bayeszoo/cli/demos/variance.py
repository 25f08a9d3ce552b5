"""`bayeszoo demo variance`."""

from functools import partial

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.inputs import load_cached_dataset


def create_job() -> FitJob:
    """The variance of 672 American football results around their point spreads."""
    games, source = load_cached_dataset("football")
    if games is None:
        d = bz.NormalVariance.simulate(672, variance=1, random_seed=1).data
        model = bz.NormalVariance(0.07 + (d - d.mean()) / d.std() * (191.8 - 0.07**2) ** 0.5)
        source += ", so these are simulated to have the quiz's n = 672 and mean square 191.8."
    else:
        model = bz.NormalVariance(games["d"].head(672))
    draw_figure = partial(model.plot, span=(160, 240), prior_height=2.5)
    return FitJob(model, source, lambda _: ExtraOutput(draw_main_figure=draw_figure))
