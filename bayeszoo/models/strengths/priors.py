"""The Dirichlet prior of the strengths, and whether it makes the posterior proper."""

from numbers import Real
from typing import Any

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.inference.strengths.propriety import find_improper_players
from bayeszoo.models.arguments import validate_concentration
from bayeszoo.models.strengths.likelihood import Likelihood


class Prior:
    """`alpha` is by player. `concentration` is the same, or one float if the argument was one."""

    def __init__(self, concentration: Any, players: pd.Index) -> None:
        self._players = players
        self.alpha = validate_concentration(concentration, players, "player")
        is_scalar = isinstance(concentration, Real)
        self.concentration: Any = float(concentration) if is_scalar else self.alpha.tolist()

    def merge_concentrations(self, other: Prior, players: pd.Index) -> Any:
        """Return the concentration of `players`. `other` applies only to those that are new."""
        first = dict(zip(self._players, self.alpha.tolist(), strict=True))
        second = dict(zip(other._players, other.alpha.tolist(), strict=True))
        merged = second | first
        if any(alpha not in (1, merged[name]) for name, alpha in second.items()):
            raise InputError("The models' priors differ. Set concentration on the first only.")
        values = [merged[name] for name in players]
        if len(set(values)) > 1:
            return values
        return values[0] if values else self.concentration

    def check_posterior(self, likelihood: Likelihood) -> None:
        """Raise InputError unless the posterior is provably proper."""
        likelihood.check_player_count()
        is_improper = find_improper_players(likelihood.terms, self.alpha)
        hint = "Check the negative powers, or increase concentration."
        if is_improper is None:
            raise InputError(f"The posterior cannot be shown to be proper. {hint}")
        if is_improper.any():
            names = format_list(self._players[is_improper])
            raise InputError(f"The posterior is improper where {names} vanish. {hint}")
