"""The common part of the families that have one conjugate parameter and integer observations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.validation import create_argument_error
from bayeszoo.inference.changepoint.segment_models import base
from bayeszoo.inference.changepoint.segments import Segments

_MAX_TOTAL_COUNT = 1e14  # a score's rounding error is about 1e-16 times the total


@dataclass(frozen=True)
class ScalarModel(base.SegmentModel):
    """y ~ distribution(*columns, mu). The statistics are the rows of the table after POSITION."""

    prior: Any  # has the members of conjugate.gamma_poisson.Gamma
    distribution: ClassVar[str]  # the name of a PyMC class

    def format_prior(self) -> list[str]:
        arguments = ", ".join([*self.column_names, "mu"])
        return [f"y ~ {self.distribution}({arguments})", f"mu ~ {self.prior}"]

    def compute_statistics(self, segments: Segments, starts: Ints, ends: Ints) -> Floats:
        return segments.table[1:].take(ends, axis=1) - segments.table[1:].take(starts, axis=1)

    def draw_parameters(
        self, statistics: Floats, first_segment: Ints, rng: np.random.Generator
    ) -> base.Parameters:
        return {"mu": self.prior.compute_posterior(*statistics).draw_values(rng)}

    def compute_moments(self, segments: Segments, statistics: Floats) -> base.Moments:
        return {"mu": self.prior.compute_posterior(*statistics).moments}

    def declare_parameters(self, suffix: str, dims: str) -> dict[str, Any]:
        return {"mu": self.prior.declare_variable(f"mu{suffix}", dims)}

    def declare_likelihood(self, data: base.Observations, parameters: dict[str, Any]) -> None:
        import pymc as pm

        arguments = *data.columns.values(), parameters["mu"]
        getattr(pm, self.distribution)("y", *arguments, observed=data.y.astype(int), dims="time")


def iter_count_violations(name: str, values: Floats) -> Iterator[base.Violation]:
    yield name, (values < 0) | (values > np.floor(values)), "values must be counts (0, 1, 2, ...)."
    if (total := np.nansum(values)) > _MAX_TOTAL_COUNT:
        requirement, hint = f"at most {_MAX_TOTAL_COUNT:g}", "Use family='normal'."
        raise create_argument_error(f"The sum of {name}", requirement, float(total), hint)
