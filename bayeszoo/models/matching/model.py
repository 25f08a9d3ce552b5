"""The matchmaking model: latent ranked lists of favourites, observed through follows."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError, TieWarning, emit_warning
from bayeszoo.core.formatting import format_count, format_list
from bayeszoo.core.labels import from_coordinate, to_coordinate
from bayeszoo.core.lazy_types import Figure, FloatSeries, PyMCModel
from bayeszoo.core.limits import check_memory_limit, check_pointwise_memory
from bayeszoo.core.random import create_rng
from bayeszoo.core.storage.files import PathLike, validate_path
from bayeszoo.core.validation import (
    create_argument_error,
    reject_unknown_arguments,
    validate_integer,
    validate_location,
    validate_pair,
)
from bayeszoo.data.tabular.reader import read_table
from bayeszoo.inference.matching.ranked_lists import ExactListKernel, ListPosterior
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.base import Groups, Model, Sampler
from bayeszoo.models.draws import build_derived_dataset, pool_chains
from bayeszoo.models.matching import decision, simulation, summaries
from bayeszoo.models.matching.exact import ExactMatchmaking
from bayeszoo.models.matching.favorite_tests import run_test, tabulate_tests
from bayeszoo.models.matching.group import Group, GroupLabel, find_person, select_groups
from bayeszoo.models.matching.validation import validate_follow, validate_tables
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Table

_DEFAULT_PAIR_COUNT, _DEFAULT_MAX_TIES = 3, 1000
_TIE_JITTER = 1e-10
_FOLLOW_DIMS = ("chooser", "person_x", "person_y")


class Matchmaking(Model):
    """Each person has a latent ranked list of favourites, whose ranks set follow probabilities.

    ::

        favourite[person] ~ uniform over lists of the other group without repeats
        follows[person, candidate] ~ Bernoulli(follow[rank]), or follow[-1] if unlisted

    Parameters
    ----------
    x, y : DataFrame or array_like
        Tables of 0s and 1s: whether each person of one group (a row) follows each of the
        other (a column). People are matched by name, or by position if there are no names.
    follow : sequence of float, default (0.9, 0.75, 0.6, 0.3)
        The probability of following the candidate at each rank and, last, an unlisted one.
    scores : sequence of float, default (5, 3, 2, 1)
        The satisfaction with a partner at each rank and, last, with an unlisted one.
        Unpaired people score 0.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> (x, y), _ = bz.Matchmaking.simulate((13, 9), random_seed=2)
    >>> model = bz.Matchmaking(x, y)
    >>> model.rank_probabilities("X01").shape
    (9, 3)
    >>> model.test_favourite("X09")
    Is X09 everyone's first choice? Log ratio 6.0890, p-value 0.1861
    """

    title = "Matchmaking"
    latent = ("favourite_x", "favourite_y")
    simulate = staticmethod(simulation.simulate_follows)
    _memory_hint = "Reduce draws. best_pairing and test_favourite need none."

    def __init__(
        self,
        x: Any,
        y: Any,
        follow: Sequence[float] = simulation.DEFAULT_FOLLOW,
        scores: Sequence[float] = (5, 3, 2, 1),
    ) -> None:
        self.x, self.y = validate_tables(x, y)
        self._follow = validate_follow(follow)
        self._scores = validate_numbers("Each value of scores", scores, validate_location).ravel()
        if len(self._scores) != len(self._follow):
            raise create_argument_error(
                "scores", f"{len(self._follow)} values, like follow", scores
            )
        x_lists, y_lists = (ListPosterior(t.to_numpy(), self._follow) for t in (self.x, self.y))
        self._group_pair = (
            Group("x", self.x.index, x_lists, self.y.index, y_lists),
            Group("y", self.y.index, y_lists, self.x.index, x_lists),
        )
        for group in self._group_pair:
            if (rows := group.posterior.is_impossible).any():
                count = group.posterior.follow_counts[rows][0]
                raise InputError(
                    f"The row of {format_list(group.names[rows])} is impossible: with follow="
                    f"{tuple(self._follow.tolist())}, following "
                    f"{count} of {len(group.candidates)} has probability 0."
                )
        self._kernel = ExactListKernel({g.variable: g.posterior for g in self._group_pair})

    @classmethod
    def from_excel(
        cls, path: PathLike, sheets: tuple[str, str] = ("data X", "data Y"), **settings: Any
    ) -> Self:
        """Build the model from a workbook.

        Parameters
        ----------
        path : str or Path
            The .xlsx file.
        sheets : (str, str), default ("data X", "data Y")
            The sheets of `x` and `y`, each with names in its first row and first column.
        **settings
            The constructor's `follow` and `scores`.

        Returns
        -------
        Matchmaking
            The model.
        """
        reject_unknown_arguments("from_excel", settings, ("follow", "scores"))
        pair: Any = validate_pair("sheets", sheets, "x's, y's")
        x, y = (read_table(validate_path(path), sheet, labelled=True) for sheet in pair)
        labels = f"sheet {pair[0]!r}", f"sheet {pair[1]!r}"
        return cls(*validate_tables(x, y, labels), **settings)

    @property
    def priors(self) -> dict[str, Any]:
        return {"follow": self._follow.tolist(), "scores": self._scores.tolist()}

    def __repr__(self) -> str:
        p, scores = (format_list([f"{v:g}" for v in a[:-1]]) for a in (self._follow, self._scores))
        return (
            f"Matchmaking: groups of {len(self.x):,} and {len(self.y):,}\n"
            f"  favourites ~ uniform over lists of {format_count(len(self._follow) - 1, 'rank')}\n"
            f"  follows ~ Bernoulli({p}) by rank, else Bernoulli({self._follow[-1]:g})\n"
            f"  a partner scores {scores} by rank, else {self._scores[-1]:g}"
        )

    def exact(self) -> ExactMatchmaking:
        """Compute the exact posterior.

        Returns
        -------
        ExactMatchmaking
            Its `pmf`, `mode`, `mean`, `sd` and `log_evidence`.
        """
        return ExactMatchmaking(self._group_pair, self._schema.coords)

    def to_pymc(self) -> PyMCModel:
        from bayeszoo.models.matching.pymc_model import build_model

        return build_model(self._group_pair, self._kernel, self._schema.coords, self._observed)

    def rank_probabilities(self, name: Hashable, group: GroupLabel = None) -> pd.DataFrame:
        """Compute the marginal posterior of each rank of one person's list.

        Parameters
        ----------
        name : hashable
            The person.
        group : {"x", "y"}, optional
            The person's group, if both groups contain the name.

        Returns
        -------
        DataFrame
            Probabilities by (candidate, rank).
        """
        return summaries.tabulate_ranks(*find_person(self._group_pair, name, group))

    def list_posterior(self, name: Hashable, group: GroupLabel = None) -> FloatSeries:
        """Compute the joint posterior of one person's list.

        Parameters
        ----------
        name : hashable
            The person.
        group : {"x", "y"}, optional
            The person's group, if both groups contain the name.

        Returns
        -------
        Series
            The probability of every list in decreasing order, with one index level per rank.
        """
        return summaries.tabulate_lists(*find_person(self._group_pair, name, group))

    def expected_scores(self) -> pd.DataFrame:
        """Compute the posterior expected satisfaction of every possible pair.

        Returns
        -------
        DataFrame
            The sum over both partners, by (person of x, person of y).
        """
        scores = decision.compute_pair_scores(self._group_pair, self._scores)
        return pd.DataFrame(scores, self.x.index, self.y.index)

    def best_pairing(
        self,
        pairs: int = _DEFAULT_PAIR_COUNT,
        enumerate: bool = False,
        *,
        most_ties: int = _DEFAULT_MAX_TIES,
        runners_up: int = 10,
    ) -> decision.Pairing:
        """Find the pairs with the greatest total expected satisfaction.

        It emits a TieWarning if the optimum is not unique.

        Parameters
        ----------
        pairs : int, default 3
            The number of pairs.
        enumerate : bool, default False
            Score every pairing, which is slower and gives the same result.
        most_ties : int, default 1000
            The maximum number of tied pairings to list.
        runners_up : int, default 10
            The number of suboptimal pairings to list.

        Returns
        -------
        Pairing
            The pairs, their expected score, the ties and the runners-up.
        """
        pairing = decision.find_best_pairing(
            self._group_pair, self._scores, pairs, enumerate, most_ties, runners_up
        )
        if pairing.ties or pairing.more_ties:
            emit_warning(
                f"The best pairing is not unique. {pairing.tie_summary} See .ties.", TieWarning
            )
        return pairing

    def test_favourite(
        self,
        name: Hashable = None,
        group: GroupLabel = None,
        *,
        simulations: int = 0,
        random_seed: Seed = None,
    ) -> Any:
        """Test by likelihood ratio that a person is the first choice of the whole other group.

        Parameters
        ----------
        name : hashable, optional
            The person. The default is everyone.
        group : {"x", "y"}, optional
            The person's group, if both groups contain the name. Without `name`, the only group
            to test.
        simulations : int, default 0
            The number of simulated data sets for a Monte Carlo cross-check of the p-value.
        random_seed : int, SeedSequence or Generator, optional
            The seed of the simulation.

        Returns
        -------
        FavoriteTest or DataFrame
            One person's test or, without `name`, one row per person. The p-values are not
            adjusted for multiple testing.
        """
        count, rng = validate_integer("simulations", simulations, 0), create_rng(random_seed)
        check_memory_limit(3 * count, "The simulated statistics", "Reduce simulations.")
        if name is not None:
            return run_test(*find_person(self._group_pair, name, group), count, rng)
        groups = select_groups(self._group_pair, group)
        return pd.concat(tabulate_tests(selected, count, rng) for selected in groups)

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Find each person's most probable list. Ties, which are common, go to the lowest indices.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            The lists as indices, and as names in the variables with the suffix `_label`.
        """
        self._get_posterior(idata)
        modes = self.exact().mode
        for name, dim in zip(self.latent, ("person_y", "person_x"), strict=True):
            modes[f"{name}_label"] = modes[name].dims, modes[dim].to_numpy()[modes[name].to_numpy()]
        return modes

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        summary = summaries.tabulate_first_choices(self._group_pair)
        return {
            "summary": Table("Most probable first choices, with their numbers of ties.", summary),
            "favourite_tests": Table(
                "Likelihood-ratio tests of being everyone's first choice.", self.test_favourite()
            ),
        }

    def describe(self, idata: xr.DataTree | None = None, pairs: int | None = None) -> str:
        """Describe the optimal pairing.

        Parameters
        ----------
        idata : xarray.DataTree, optional
            A fit of this model. It is validated but not needed, since the result is exact.
        pairs : int, optional
            The number of pairs. The default is 3, or the smaller group's size if that is less.

        Returns
        -------
        str
            The pairs, their expected satisfaction, the ties and the runners-up.
        """
        return repr(self._find_pairing(idata, pairs))

    def plot(self, idata: xr.DataTree | None = None, pairs: int | None = None) -> Figure:
        """Posterior first-choice probabilities, with the optimal pairs outlined.

        Parameters
        ----------
        idata : xarray.DataTree, optional
            A fit of this model. It is validated but not needed, since the result is exact.
        pairs : int, optional
            The number of pairs. The default is 3, or the smaller group's size if that is less.

        Returns
        -------
        matplotlib.figure.Figure
            One heat map per group.
        """
        from bayeszoo.models.matching.plotting import plot_first_choices

        return plot_first_choices(self._group_pair, self._find_pairing(idata, pairs))

    def _find_pairing(self, idata: xr.DataTree | None, pairs: int | None) -> decision.Pairing:
        self._validate_optional_fit(idata)
        pairs = min(_DEFAULT_PAIR_COUNT, *self.x.shape) if pairs is None else pairs
        return decision.find_best_pairing(
            self._group_pair, self._scores, pairs, False, _DEFAULT_MAX_TIES, decision.MAX_PRINTED
        )

    @cached_property
    def _schema(self) -> Schema:
        coords: dict[str, Any] = {"chooser": np.array(["x", "y"])}
        for group in self._group_pair:
            person, rank = group.dims
            coords[person] = to_coordinate(person, group.names)
            coords[rank] = np.arange(1, group.posterior.rank_count + 1)
        dims = {group.variable: group.dims for group in self._group_pair}
        return Schema(dims, coords, dict.fromkeys(dims, np.int16))

    def _samplers(self) -> dict[str, Sampler]:
        exact = self._create_sampler(lambda run, _: self._kernel.finalize_draws((), {}, run))
        return {"exact": exact, "pymc": self._sample_with_pymc}

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        (x, y), truth = simulation.draw_tables(self.x.axes, self._follow, create_rng(rng))
        model = type(self)(x, y, **self.priors)
        return model, self._label_draws({name: lists[None] for name, lists in truth.items()}, 1)

    @property
    def _observed(self) -> xr.DataArray:
        follows = np.stack([self.x.to_numpy(), self.y.to_numpy().T]).astype(np.int8)
        coords = {dim: self._schema.coords[dim] for dim in _FOLLOW_DIMS}
        return xr.DataArray(follows, coords, _FOLLOW_DIMS)

    def _data_groups(self) -> Groups:
        return {"observed_data": xr.Dataset({"follows": self._observed})}

    def _get_posterior_settings(self) -> dict[str, Any]:
        return {"follow": self._follow}  # scores affect only the decision

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        follows = idata.children["observed_data"].to_dataset()["follows"]
        names = from_coordinate(follows["person_x"]), from_coordinate(follows["person_y"])
        x, y = (pd.DataFrame(values, *names) for values in follows.to_numpy())
        return cls(x, y.T, **settings)

    def _compute_follow_probabilities(self, idata: xr.DataTree) -> Floats:
        """Return probabilities by (draw, chooser, person_x, person_y)."""
        posterior = self._get_posterior(idata)
        x_lists, y_lists = (pool_chains(posterior[name]) for name in self.latent)
        check_pointwise_memory(6 * len(x_lists) * self.x.size)
        x = simulation.compute_follow_probabilities(x_lists, len(self.y), self._follow)
        y = simulation.compute_follow_probabilities(y_lists, len(self.x), self._follow)
        return np.stack([x, y.mT], axis=1)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        probabilities = self._compute_follow_probabilities(idata)
        follows = (rng.random(probabilities.shape) < probabilities).astype(np.int8)
        return build_derived_dataset(idata, "follows", _FOLLOW_DIMS, follows, self._schema.coords)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        probabilities = self._compute_follow_probabilities(idata)
        values = np.log(np.where(self._observed, probabilities, 1 - probabilities))
        # A cell takes only a few values, and az.loo raises on a tail of exact ties.
        values -= np.linspace(0, _TIE_JITTER, len(values))[:, None, None, None]
        return build_derived_dataset(idata, "follows", _FOLLOW_DIMS, values, self._schema.coords)
