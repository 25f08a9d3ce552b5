"""Text descriptions of the model and of its posterior."""

from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.formatting import (
    format_count,
    format_label,
    format_list,
    format_mean_and_interval,
)
from bayeszoo.models.strengths.likelihood import Likelihood

_MAX_PRINTED_TERMS, _MAX_PRINTED_PLAYERS = 16, 8
_MAX_MERGED_ENTRIES = 6400  # merging more takes too long for a repr
_PRIORS = {"multiplier": "~ Gamma(2, 1)", "draw_factor": "- 1 ~ Exponential(1)"}


def format_model(likelihood: Likelihood, concentration: Any) -> str:
    alpha = format_list([f"{value:g}" for value in np.ravel(concentration)])
    lines = [
        f"Hyperdirichlet: {format_count(len(likelihood.players), 'player')}",
        f"strength ~ Dirichlet({alpha})",
        *(f"{name} {_PRIORS[name]}" for name in likelihood.terms.factors),
        "\n    ".join(["likelihood:", *_format_terms(likelihood)]),
    ]
    return "\n  ".join(lines)


def _format_terms(likelihood: Likelihood) -> list[str]:
    if len(likelihood.terms.rows.column) > _MAX_MERGED_ENTRIES:
        return [f"a product of {len(likelihood.terms.power):,} ratios and sums"]
    terms = likelihood.list_terms()
    lines = [_format_term(*term) for term in terms[:_MAX_PRINTED_TERMS]]
    if len(terms) > len(lines):
        lines.append(f"and {len(terms) - len(lines):,} more")
    if drawn_count := likelihood.terms.drawn_count:
        lines.append(f"(draw_factor^2 - 1)^{drawn_count:g}")
    return lines or ["1"]


def _format_term(members: dict[Any, float], power: float) -> str:
    total = " + ".join(
        format_label(name) if w == 1 else f"{w:g} {format_label(name)}"
        for name, w in members.items()
    )
    if len(total) >= 90:
        total = f"{total[:86]} ..."
    if len(members) > 1:
        total = f"({total})"
    return total if power == 1 else f"{total}^{power:g}"


def _compute_top_probabilities(strength: Floats) -> Floats:
    return np.bincount(strength.argmax(axis=1), minlength=strength.shape[1]) / len(strength)


def describe_posterior(players: pd.Index, strength: Floats, **factors: Floats) -> str:
    probability = _compute_top_probabilities(strength)
    lines = [
        f"  {format_label(players[i])}: {format_mean_and_interval(strength[:, i])}, "
        f"the strongest with probability {probability[i]:.2f}"
        for i in np.argsort(-strength.mean(axis=0))[:_MAX_PRINTED_PLAYERS]
    ]
    if len(players) > len(lines):
        lines.append(f"  and {len(players) - len(lines):,} more")
    lines += [f"{name}: {format_mean_and_interval(draws)}" for name, draws in factors.items()]
    return "\n".join(["Posterior strengths:", *lines])


def format_headline(players: pd.Index, strength: Floats) -> str:
    probability = _compute_top_probabilities(strength)
    name = format_label(players[int(probability.argmax())])
    return f"{name} is most probably the strongest, with probability {probability.max():.2f}."
