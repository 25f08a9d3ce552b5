"""Matching a scale parameter that the draws give as an sd, a variance or a precision."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xarray as xr

from bayeszoo.core.arrays import Floats

# The power of the sd that each name denotes. "tau" is absent because its meaning varies by field.
_SD_POWERS = {
    **dict.fromkeys(["sd", "std", "stdev", "sigma"], 1),
    **dict.fromkeys(["var", "variance", "cov", "covariance", "Sigma", "s2"], 2),
    **dict.fromkeys(["sigma2", "sigma^2", "sigmasq", "sigma_sq", "sigma.sq", "sigma_squared"], 2),
    **dict.fromkeys(["prec", "precision"], -2),
}
_KINDS = {1: "an sd", 2: "a variance", -2: "a precision"}
_SCALE = "|".join(map(re.escape, sorted(_SD_POWERS, key=len, reverse=True)))
_NAME = re.compile(rf"(?:(\w+)[._])??({_SCALE})s?(?:[._](\w+))?")


class ScaleEquivalent(NamedTuple):
    variable: str  # the model's
    draws_power: int
    variable_power: int

    def convert_draws(self, draws: Floats) -> Floats:
        """Keep the sign, so that a negative scale remains an impossible value."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.sign(draws) * np.abs(draws) ** (self.variable_power / self.draws_power)

    def describe_conversion(self, name: str) -> str:
        return f"{name} was read as {_KINDS[self.draws_power]}, and compared with {self.variable}."


def _parse_name(name: str) -> tuple[str, int] | None:
    """Return the qualifier, such as "y" in "sigma_y", and the power of the sd."""
    if not (match := _NAME.fullmatch(name)):
        return None
    qualifier = (match[1] or "") + (match[3] or "")
    return "" if qualifier == "noise" else qualifier, _SD_POWERS[match[2]]


def _is_matrix(variable: xr.DataArray) -> bool:
    return variable.ndim > 1 and variable.shape[-1] == variable.shape[-2] > 1


def find_scale_equivalents(
    names: Iterable[str], template: xr.Dataset
) -> dict[str, ScaleEquivalent]:
    """Match each of `names` that the model lacks to a scale variable that `names` lacks."""
    names = list(names)
    unmatched = {
        str(name): parsed
        for name in template
        if name not in names and (parsed := _parse_name(str(name)))
    }
    equivalents = {}
    for name in names:
        if name not in template and (parsed := _parse_name(name)):
            variables = [
                variable
                for variable, (qualifier, power) in unmatched.items()
                # An elementwise power does not convert a matrix.
                if qualifier == parsed[0]
                and (power == parsed[1] or not _is_matrix(template[variable]))
            ]
            if len(variables) == 1:
                _, power = unmatched.pop(variables[0])
                equivalents[name] = ScaleEquivalent(variables[0], parsed[1], power)
    return equivalents
