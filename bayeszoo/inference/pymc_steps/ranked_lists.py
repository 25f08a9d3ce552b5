"""Ranked lists without repeats as a PyMC distribution, and its Metropolis step."""

from typing import Any, ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.step_methods.compound import Competence

from bayeszoo.inference.matching.ranked_lists import ListPosterior
from bayeszoo.inference.pymc_steps.conditional_step import ConditionalStep
from bayeszoo.inference.pymc_steps.variables import Point, StepResult

_CLASS_NAME = "RankedLists"


def declare_ranked_lists(name: str, posterior: ListPosterior, dims: tuple[str, str]) -> Any:
    """Declare a uniform prior on each chooser's list, with its initial value at the mode."""
    shape, log_prior = posterior.follows.shape, posterior.log_prior

    def compute_logp(value: Any, *_: Any) -> Any:
        ones = np.ones((shape[0], 1), np.int64)
        padded = pt.concatenate([-ones, pt.sort(value, axis=-1), shape[1] * ones], axis=-1)
        return pt.switch((pt.diff(padded, axis=-1) > 0).all(axis=-1), log_prior, -np.inf)

    return pm.CustomDist(
        name,
        posterior.find_mode(),  # feasible even if some follow probabilities are 0 or 1
        posterior.candidate_count,
        dist=lambda *_: pt.argsort(pm.Uniform.dist(shape=shape))[:, : posterior.rank_count],
        logp=compute_logp,
        support_point=lambda rv, size, start, _: start,
        signature="(r),()->(r)",
        class_name=_CLASS_NAME,
        dtype="int64",
        dims=dims,
    )


class ListMetropolis(ConditionalStep):
    """Proposes a uniform candidate at one rank of each list. Modified models use this step."""

    name = "list_metropolis"
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"lists_accepted": (float, [])}

    def compile_functions(self, point: Point) -> None:
        self.candidate_count = int(self.get_parameters()[1].eval().item())
        self.logp = self.compile_graph(
            sum(term.sum() for term in self.get_dependent_terms().values())
        )

    def step(self, point: Point) -> StepResult:
        lists = point[self.variable]
        rows = np.arange(len(lists))[:, None]
        rank = self.rng.integers(lists.shape[1], size=rows.shape)
        candidate = self.rng.integers(self.candidate_count, size=rows.shape)
        # A candidate who is already listed swaps ranks, which keeps the proposal symmetric.
        proposal = np.where(lists == candidate, lists[rows, rank], lists)
        proposal[rows, rank] = candidate
        point, accepted = self.accept_by_rows(point, proposal, rows, self.logp)
        return point, [{"lists_accepted": accepted}]

    @staticmethod
    def competence(var: Any, has_grad: bool) -> Competence:
        is_supported = type(var.owner.op).__name__ == _CLASS_NAME
        return Competence.IDEAL if is_supported else Competence.INCOMPATIBLE
