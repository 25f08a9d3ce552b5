"""The hyperdirichlet model, which delegates to its likelihood and its prior."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.formatting import format_list
from bayeszoo.core.labels import from_coordinate, to_coordinate
from bayeszoo.core.lazy_types import Figure, FloatSeries, PyMCModel
from bayeszoo.core.limits import check_pointwise_memory
from bayeszoo.core.storage.files import PathLike
from bayeszoo.core.validation import reject_unknown_arguments
from bayeszoo.data.preflib import read_preflib
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.strengths.gibbs import GibbsKernel, supports_gibbs
from bayeszoo.models.base import Groups, Model, Sampler
from bayeszoo.models.draws import build_derived_dataset
from bayeszoo.models.schema import Schema
from bayeszoo.models.strengths import formatting, matches, rankings, serialization, simulation
from bayeszoo.models.strengths.exact import ExactStrengths
from bayeszoo.models.strengths.likelihood import Likelihood
from bayeszoo.models.strengths.priors import Prior
from bayeszoo.models.strengths.summaries import (
    LikelihoodRatioTest,
    StrengthEstimate,
    tabulate_ranks,
)
from bayeszoo.models.strengths.terms import parse_terms
from bayeszoo.reporting.report import Table

_MAX_TABLE_PLAYERS = 1000  # the report's table of ranks grows quadratically

type Advantage = str | float | None


class Hyperdirichlet(Model):
    """Players' strengths, from matches, choices and rankings.

    The likelihood is a product of powers of weighted sums of strengths (Hankin, 2010), of which the
    Bradley-Terry and Plackett-Luce models are special cases. Adding two models, or a model and more
    terms, multiplies their likelihoods. The priors are::

        strength ~ Dirichlet(concentration)
        multiplier ~ Gamma(2, 1), if it is estimated
        draw_factor - 1 ~ Exponential(1), if it is estimated

    Parameters
    ----------
    terms : iterable of pairs, optional
        Each sum and its power. A sum is a player, a list of players or {player: weight}.
    players : sequence, optional
        The players in order, including any that occur in no term.
    concentration : float, sequence or mapping, default 1
        The concentration of the strengths' Dirichlet prior. It is one number, or one per
        player.

    Attributes
    ----------
    players : pandas.Index
        The players, in the order of the variable `strength`.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> model = bz.Hyperdirichlet([("a", 3), ("b", 1), (["a", "b"], -4)])
    >>> model.mle().strengths.round(2).to_dict()
    {'a': 0.75, 'b': 0.25}
    """

    title = "Players' strengths"
    _memory_hint = "Reduce draws or chains, or use mle()."

    def __init__(
        self, terms: Any = (), players: Sequence[Hashable] | None = None, *, concentration: Any = 1
    ) -> None:
        self._initialize_model(parse_terms(terms, players), concentration)

    def _initialize_model(self, likelihood: Likelihood, concentration: Any) -> None:
        self._likelihood, self._prior = likelihood, Prior(concentration, likelihood.players)
        self.players, self._terms = likelihood.players, likelihood.terms

    @classmethod
    def _from_likelihood(
        cls, likelihood: Likelihood, /, concentration: Any = 1, **unknown: Any
    ) -> Self:
        reject_unknown_arguments("Hyperdirichlet", unknown, ())
        model = cls.__new__(cls)
        model._initialize_model(likelihood, concentration)
        return model

    @classmethod
    def from_matches(
        cls,
        frame: Any,
        winner: Hashable = "winner",
        loser: Hashable = "loser",
        *,
        count: Hashable = None,
        drawn: Hashable = None,
        home: Hashable = None,
        advantage: Advantage = "multiplier",
        draw_factor: float | None = None,
        **prior: Any,
    ) -> Self:
        """Create a model from one row per match, with its winner and loser.

        Parameters
        ----------
        frame : DataFrame or dict
            The matches. A side is a name, or a list of names for a team.
        winner : label, default "winner"
            The column of winners.
        loser : label, default "loser"
            The column of losers.
        count : label, optional
            The column of each match's count or weight.
        drawn : label, optional
            The column that is true for a draw.
        home : label, optional
            The column that names the home or serving side, and is blank if there is none.
        advantage : str, float or None, default "multiplier"
            The home advantage: "multiplier" to estimate one, a number to fix it, or the name of an
            extra player who joins the home side. None omits it.
        draw_factor : float, optional
            Rao and Kupper's theta, which is estimated by default if there are draws.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> matches = {"winner": ["a", "a", "b"], "loser": ["b", "b", "a"]}
        >>> round(bz.Hyperdirichlet.from_matches(matches).win_probability("a", "b"), 3)
        0.667
        """
        results = matches.read_winners(frame, winner, loser, count, drawn, home)
        return cls._from_likelihood(matches.parse_matches(results, advantage, draw_factor), **prior)

    @classmethod
    def from_scores(
        cls,
        frame: Any,
        home: Hashable = "home_team",
        away: Hashable = "away_team",
        home_score: Hashable = "home_score",
        away_score: Hashable = "away_score",
        *,
        neutral: Hashable = None,
        tallies: bool = False,
        advantage: Advantage = "multiplier",
        draw_factor: float | None = None,
        **prior: Any,
    ) -> Self:
        """Create a model from one row per match, in which the higher score wins.

        Parameters
        ----------
        frame : DataFrame or dict
            The matches. Equal scores are a draw.
        home, away : label
            The columns of the two sides, by default "home_team" and "away_team".
        home_score, away_score : label
            The columns of their scores, by default "home_score" and "away_score".
        neutral : label, optional
            The column of a table of scores that is true if neither side was at home.
        tallies : bool, default False
            Whether each score is the side's number of wins.
        advantage : str, float or None, default "multiplier"
            The home advantage: "multiplier" to estimate one, a number to fix it, or the name of an
            extra player who joins the home side. None omits it.
        draw_factor : float, optional
            Rao and Kupper's theta, which is estimated by default if there are draws.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        results = matches.read_scores(frame, (home, away, home_score, away_score), neutral, tallies)
        return cls._from_likelihood(matches.parse_matches(results, advantage, draw_factor), **prior)

    @classmethod
    def from_win_matrix(
        cls, wins: Any, away_wins: Any = None, *, advantage: Advantage = "multiplier", **prior: Any
    ) -> Self:
        """Create a model from a square matrix of win counts.

        Parameters
        ----------
        wins : DataFrame or array_like
            The number of times that each row beat each column. The diagonal is ignored.
        away_wins : DataFrame or array_like, optional
            The number of times that each column beat each row. If it is given, the row is the home
            side in both matrices.
        advantage : str, float or None, default "multiplier"
            The home advantage, as in `from_matches`. It applies only with `away_wins`.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        advantage = None if away_wins is None else advantage
        frame = matches.tabulate_wins(wins, away_wins)
        return cls.from_scores(frame, tallies=True, advantage=advantage, **prior)

    @classmethod
    def from_choices(cls, table: Any, **prior: Any) -> Self:
        """Create a model from counts of choices among subsets of the players.

        Parameters
        ----------
        table : DataFrame or array_like
            The number of times that each column was chosen. Each row is a subset, and is blank
            outside it.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        return cls._from_likelihood(rankings.parse_choices(table), **prior)

    @classmethod
    def from_rankings(
        cls,
        orders: Iterable[Any],
        counts: Any = None,
        *,
        unlisted: Sequence[Hashable] | None = None,
        **prior: Any,
    ) -> Self:
        """Create a Plackett-Luce model from ordered lists of players.

        Parameters
        ----------
        orders : iterable of lists
            The rankings, best first. A nested list or set is a tie; a final tie can hold the
            non-finishers.
        counts : array_like, optional
            The count or weight of each ranking.
        unlisted : sequence, optional
            The players who tie for last in each ranking that omits them. Other omitted players did
            not take part.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> model = bz.Hyperdirichlet.from_rankings([["a", "b", "c"], ["c", "a", "b"]])
        >>> model.mle().strengths.idxmax()
        'a'
        """
        return cls._from_likelihood(rankings.parse_orders(orders, counts, unlisted), **prior)

    @classmethod
    def from_places(
        cls,
        frame: Any,
        event: Hashable = "race",
        player: Hashable = "player",
        place: Hashable = "place",
        **prior: Any,
    ) -> Self:
        """Create a Plackett-Luce model from one row per player and event.

        Parameters
        ----------
        frame : DataFrame or dict
            The results.
        event, player : label
            The columns of events and players, by default "race" and "player".
        place : label, default "place"
            The column of ranks. Ret, DNF, DSQ and NC follow all finishers; 0, blank, DNS and WD did
            not take part.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        return cls._from_likelihood(rankings.parse_rank_rows(frame, event, player, place), **prior)

    @classmethod
    def from_rank_table(cls, table: Any, **prior: Any) -> Self:
        """Create a Plackett-Luce model from a table of ranks.

        Parameters
        ----------
        table : DataFrame or array_like
            Ranks as in `from_places`, by player (row) and event (column). Columns named "points",
            "pts" or "total" are ignored.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        return cls._from_likelihood(rankings.parse_rank_table(table), **prior)

    @classmethod
    def from_preflib(cls, path: PathLike, **prior: Any) -> Self:
        """Create a Plackett-Luce model from a PrefLib file.

        Parameters
        ----------
        path : str or path-like
            A .soc, .soi, .toc or .toi file. Alternatives that a voter omits are not compared.
        **prior
            `concentration`, as in the constructor.

        Returns
        -------
        Hyperdirichlet
            The model.
        """
        return cls.from_rankings(*read_preflib(path), **prior)

    simulate = staticmethod(simulation.simulate_matches)

    def __add__(self, other: Any) -> Self:
        if not isinstance(other, Hyperdirichlet):
            alpha = self._prior.alpha[0] if len(self.players) else self._prior.concentration
            other = Hyperdirichlet(other, concentration=alpha)
        product = self._likelihood * other._likelihood
        concentration = self._prior.merge_concentrations(other._prior, product.players)
        return self._from_likelihood(product, concentration)

    def add(self, players: Any, power: float) -> Self:
        """Return a new model with one more term.

        Parameters
        ----------
        players : label, list or mapping
            The sum: a player, a list of players or {player: weight}.
        power : float
            The power of the sum.

        Returns
        -------
        Hyperdirichlet
            The model whose likelihood is this one's times the term.
        """
        return self + [(players, power)]  # noqa: RUF005

    @property
    def priors(self) -> dict[str, Any]:
        """A dict of the prior's `concentration`."""
        return {"concentration": self._prior.concentration}

    @property
    def terms(self) -> list[tuple[dict[Any, float], float]]:
        """The merged (weights, power) pairs. Estimated factors prefix names: "multiplier*a"."""
        return self._likelihood.list_terms()

    def __repr__(self) -> str:
        return formatting.format_model(self._likelihood, self._prior.concentration)

    def loglik(
        self, strengths: Any, multiplier: float | None = None, draw_factor: float | None = None
    ) -> float:
        """Evaluate the log likelihood.

        Parameters
        ----------
        strengths : mapping or array_like
            The strengths, by name or in the order of `players`. They are normalized to sum to one.
        multiplier, draw_factor : float, optional
            Each factor's value, required if and only if the model estimates it.

        Returns
        -------
        float
            The log likelihood.
        """
        return self._likelihood.compute_log(strengths, multiplier, draw_factor)

    def mle(self) -> StrengthEstimate:
        """Find the maximum likelihood estimate.

        Returns
        -------
        StrengthEstimate
            The estimate, its standard errors and its convergence status.

        Warns
        -----
        ModelWarning
            If the maximum is not unique, or the optimizer did not converge.
        """
        estimate = StrengthEstimate(self._likelihood.maximum, self.players)
        if caveat := estimate.caveat:
            emit_warning(caveat, ModelWarning)
        return estimate

    def test_equal(self, players: Sequence[Hashable] | None = None) -> LikelihoodRatioTest:
        """Test the null hypothesis that players have equal strengths.

        Parameters
        ----------
        players : sequence, optional
            At least two players. By default, all.

        Returns
        -------
        LikelihoodRatioTest
            The p-value, the loss of log likelihood and the constrained estimate.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> model = bz.Hyperdirichlet([("a", 3), ("b", 1)])
        >>> round(model.test_equal().p_value, 3)
        0.306
        """
        return self._likelihood.test_equal(players)

    def test_value(
        self,
        player: Hashable,
        value: float,
        alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    ) -> LikelihoodRatioTest:
        """Test the null hypothesis that a strength, or the multiplier, equals `value`.

        Parameters
        ----------
        player : label
            A player, or "multiplier".
        value : float
            The null value. For a strength of 0 or 1 the test is one-sided.
        alternative : {"two-sided", "greater", "less"}, default "two-sided"
            The alternative hypothesis.

        Returns
        -------
        LikelihoodRatioTest
            The p-value, the loss of log likelihood and the constrained estimate.
        """
        return self._likelihood.test_value(player, value, alternative)

    def test_values(self, strengths: Any) -> LikelihoodRatioTest:
        """Test the null hypothesis that the strengths equal `strengths`.

        Parameters
        ----------
        strengths : mapping or array_like
            The strengths, by name or in the order of `players`. They are normalized to sum to one.

        Returns
        -------
        LikelihoodRatioTest
            The p-value, the loss of log likelihood and the constrained estimate.
        """
        return self._likelihood.test_values(strengths)

    def support_interval(self, what: Any, units: float = 2) -> tuple[float, float]:
        """Find the values whose profile log likelihood is within `units` of the maximum.

        Parameters
        ----------
        what : label or pair of labels
            A player, for its strength; two players, for the log of their ratio; or "multiplier".
        units : float, default 2
            The decrease in log likelihood at the bounds.

        Returns
        -------
        tuple of float
            The lower and upper bounds.
        """
        return self._likelihood.find_interval(what, units)

    def profile(self, what: Any, values: Any = None) -> FloatSeries:
        """Compute a profile log likelihood.

        Parameters
        ----------
        what : label or pair of labels
            A player, for its strength; two players, for the log of their ratio; or "multiplier".
        values : array_like, optional
            The values of `what`. By default, 40 that span the 4-unit support interval.

        Returns
        -------
        pandas.Series
            The profile minus the maximum log likelihood, indexed by `values`.
        """
        return self._likelihood.compute_profile(what, values)

    def profile_pair(self, first: Hashable, second: Hashable, size: int = 30) -> pd.DataFrame:
        """Compute the joint profile log likelihood of two strengths on a triangular grid.

        Parameters
        ----------
        first, second : label
            Two players.
        size : int, default 30
            The number of grid points along each side, from 3 to 300.

        Returns
        -------
        pandas.DataFrame
            The two strengths and `support`, which is the profile minus the maximum.
        """
        return self._likelihood.compute_triangle(first, second, size)

    def plot_profile(self, what: Any, values: Any = None) -> Figure:
        """Plot a profile log likelihood and its 2-unit support interval.

        Parameters
        ----------
        what : label or pair of labels
            A player, for its strength; two players, for the log of their ratio; or "multiplier".
        values : array_like, optional
            The values of `what`. By default, 40 that span the 4-unit support interval.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        from bayeszoo.models.strengths.plotting import plot_profile

        is_multiplier = not self._likelihood.parse_target(what)
        return plot_profile(self.profile(what, values), self.support_interval(what), is_multiplier)

    def plot_triangle(self, first: Hashable, second: Hashable, size: int = 30) -> Figure:
        """Plot the joint profile log likelihood of two strengths on a ternary diagram.

        Parameters
        ----------
        first, second : label
            Two players.
        size : int, default 30
            The number of grid points along each side, from 3 to 300.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        from bayeszoo.models.strengths.plotting import plot_triangle

        return plot_triangle(self.profile_pair(first, second, size))

    def exact(self) -> ExactStrengths:
        """Compute the posterior moments by quadrature, for at most four players and factors.

        Returns
        -------
        ExactStrengths
            The means, standard deviations and log evidence.
        """
        self._prior.check_posterior(self._likelihood)
        return ExactStrengths(self._terms, self._prior.alpha, self._schema)

    def to_pymc(self) -> PyMCModel:
        """Declare the model in PyMC.

        Returns
        -------
        pymc.Model
            A new model of `strength` and the estimated factors.
        """
        from bayeszoo.models.strengths.pymc_model import build_pymc_model

        self._prior.check_posterior(self._likelihood)
        return build_pymc_model(self._terms, self._prior.alpha, self._labels)

    def win_probability(
        self, first: Any, second: Any, idata: xr.DataTree | None = None, *, at_home: bool = False
    ) -> float:
        """Compute the probability that `first` beats `second`.

        Parameters
        ----------
        first, second : label or list of labels
            A player or a team. List an extra player, such as the serve, in its team.
        idata : xarray.DataTree, optional
            A fit to average over. By default the maximum likelihood estimate is used.
        at_home : bool, default False
            Whether to apply the estimated multiplier to `first`.

        Returns
        -------
        float
            The probability of a win, which excludes a draw.
        """
        draws = None if idata is None else self._read_draws(idata)
        return self._likelihood.compute_win_probability(first, second, draws, at_home)

    def rank_probabilities(self, idata: xr.DataTree) -> pd.DataFrame:
        """Compute the posterior distribution of each player's rank.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        pandas.DataFrame
            Probabilities by player (row) and rank (column). Rank 1 is the strongest.
        """
        return tabulate_ranks(self.players, self._read_draws(idata)["strength"])

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        """List the report's tables, besides the summary.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        dict of Table
            `rank_probabilities`, if there are at most 1,000 players.
        """
        if len(self.players) > _MAX_TABLE_PLAYERS:
            return {}
        caption = "The posterior probability of each rank, by player."
        return {"rank_probabilities": Table(caption, self.rank_probabilities(idata))}

    def describe(self, idata: xr.DataTree) -> str:
        """Summarize the posterior of the eight strongest players and of the factors.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            Means, 95% credible intervals, and probabilities of being the strongest.
        """
        return formatting.describe_posterior(self.players, **self._read_draws(idata))

    def headline(self, idata: xr.DataTree) -> str:
        """Name the player who is most probably the strongest.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The sentence that opens the report.
        """
        return formatting.format_headline(self.players, self._read_draws(idata)["strength"])

    def plot(self, idata: xr.DataTree) -> Figure:
        """Posterior means and credible intervals of the strengths, in descending order.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.
        """
        from bayeszoo.models.strengths.plotting import plot_forest

        return plot_forest(self._read_draws(idata)["strength"], self.players)

    @cached_property
    def _schema(self) -> Schema:
        dims = {"strength": ("player",), **dict.fromkeys(self._terms.factors, ())}
        events = np.arange(len(self._terms.events.frequency))
        return Schema(dims, {"player": to_coordinate("player", self.players), "event": events})

    @property
    def _labels(self) -> Array:
        """The players' names as a fit stores them."""
        return np.asarray(self._schema.coords["player"])

    def _samplers(self) -> dict[str, Sampler]:
        gibbs = {"gibbs": self._create_mcmc_sampler(self._create_kernel)}
        return (gibbs if supports_gibbs(self._terms) else {}) | {"pymc": self._sample_with_pymc}

    def _create_kernel(self) -> GibbsKernel:
        self._prior.check_posterior(self._likelihood)
        return GibbsKernel(self._terms, self._prior.alpha)

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        terms, truth = simulation.resample_winners(self._terms, self._prior.alpha, rng)
        model = self._from_likelihood(Likelihood(self.players, terms), **self.priors)
        return model, self._label_draws(truth, 1)

    def _read_draws(self, idata: xr.DataTree) -> Draws:
        posterior = self._get_posterior(idata)
        if {*posterior.indexes.get("player", ())} != {*self._labels}:
            raise InputError(f"idata has other players than {format_list(self.players)}.")
        return self._schema.read_draws(posterior.sel(player=self._labels))

    def _matches_data(self, idata: xr.DataTree) -> bool:
        if "power" not in idata.children.get("constant_data", ()):
            return super()._matches_data(idata)
        return serialization.matches_likelihood(idata, self._terms, self._labels)

    def _data_groups(self) -> Groups:
        return serialization.build_data_groups(self._terms, self._schema.coords)

    def _settings(self) -> dict[str, Any]:
        return self.priors | {"ordered": self._terms.is_ordered, "thetas": self._terms.fixed_thetas}

    def _get_posterior_settings(self) -> dict[str, Any]:
        """Return settings that ignore the players' order. `_matches_data` covers the terms."""
        if len(distinct := np.unique(self._prior.alpha)) == 1:
            return {"concentration": distinct[0]}
        return {"concentration": self._prior.alpha[self._labels.argsort()]}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        stored = idata.children["constant_data"].to_dataset()
        players = from_coordinate(stored["player"])
        terms = serialization.restore_terms(stored, len(players), settings)
        return cls._from_likelihood(Likelihood(players, terms), settings["concentration"])

    def _compute_event_logs(self, idata: xr.DataTree) -> Floats:
        if not self._terms.has_events:
            raise InputError(
                "predict and log_likelihood need observations; explicit terms have none."
            )
        draws = self._read_draws(idata)
        size = len(self._terms.events.frequency) + 2 * len(self.players)
        check_pointwise_memory(2 * len(draws["strength"]) * size)
        return self._terms.compute_event_logs(draws)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        logs = self._compute_event_logs(idata)
        is_repeated = (logs > -rng.exponential(size=logs.shape)).astype(np.int8)
        return build_derived_dataset(idata, "result", ("event",), is_repeated, self._schema.coords)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        logs = self._compute_event_logs(idata) * self._terms.events.frequency
        return build_derived_dataset(idata, "result", ("event",), logs, self._schema.coords)
