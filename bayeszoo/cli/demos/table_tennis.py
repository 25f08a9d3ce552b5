"""`bayeszoo demo table-tennis`."""

import math

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.core.errors import collect_warnings
from bayeszoo.reporting.report import Picture


def create_job() -> FitJob:
    """Three table-tennis players, and the strength of the serve."""
    games = {
        "home_team": [*"abac"],
        "away_team": [*"baca"],
        "home_score": [5, 3, 4, 2],
        "away_score": [1] * 4,
    }
    model, estimated, fixed, extended = (
        bz.Hyperdirichlet.from_scores(games, tallies=True, advantage=advantage)
        for advantage in ("S", "multiplier", 1.8, 3.35)
    )
    extended += bz.Hyperdirichlet.from_scores(
        {"home_team": ["c"], "away_team": ["d"], "home_score": [0], "away_score": [1]},
        advantage=3.35,
    )
    low, high = model.support_interval(("b", "c"))
    with collect_warnings():
        multiplier_interval = estimated.support_interval("multiplier")
        lines = [
            model.mle(),
            f"S = 0.01. {model.test_value('S', 0.01)}",
            f"S = 0, on the boundary. {model.test_value('S', 0)}",
            f"a = b = c. {model.test_equal([*'abc'])}",
            "Two-unit support for S: {:.7f} to {:.7f}".format(*model.support_interval("S")),
            f"b beats c with probability {model.win_probability(['b', 'S'], 'c'):.4f} when "
            f"serving, and {model.win_probability('b', ['c', 'S']):.4f} when not",
            f"Two-unit support for log(b / c): {low:.6f} to {high:.6f}; for b / (b + c): "
            f"{1 / (1 + math.exp(-low)):.4f} to {1 / (1 + math.exp(-high)):.4f}",
            f"\nWith the serve as a multiplier of 1.8\n{fixed.mle()}",
            f"\nWith the multiplier estimated\n{estimated.mle()}",
            "Two-unit support for the multiplier: {:.4f} to {:.4f}".format(*multiplier_interval),
            f"\nAfter d wins at c's table\n{extended.mle()}\nAll equal. {extended.test_equal()}",
        ]
    pictures = {
        "profile": Picture("Profile likelihood of S.", lambda: model.plot_profile("S")),
        "triangle": Picture("Support for b and c.", lambda: model.plot_triangle("b", "c")),
        "contrast": Picture("Profile of log(b / c).", lambda: model.plot_profile(("b", "c"))),
        "multiplier": Picture(
            "Profile likelihood of the serve multiplier.",
            lambda: estimated.plot_profile("multiplier"),
        ),
    }
    serve, test = model.mle().strengths["S"], model.test_value("S", 0)
    headline = f"The serve has a strength of {serve:.2f}, with p = {test.p_value:.3f} for S = 0."
    extra = ExtraOutput(headline=headline, preface="\n".join(map(str, lines)), pictures=pictures)
    source = "Data: Hankin's vignette for the R package hyper2."
    return FitJob(model, source, lambda _: extra)
