"""Benchmarks of Hyperdirichlet against other libraries."""

from functools import partial

import harness
import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy import optimize, sparse
from sklearn.linear_model import LogisticRegression

import bayeszoo as bz
from bayeszoo import Hyperdirichlet

MAX_LOG_ERROR = 1e-3  # the largest accepted error in a log strength


def simulate_games(players, size, max_distance=None):
    rng = np.random.default_rng(1)
    skill, first = np.sort(rng.normal(0, 0.8, players)), rng.integers(players, size=2 * size)
    second = first + rng.integers(1, max_distance or players, size=2 * size)
    second = second if max_distance else second % players
    first, second = first[second < players][:size], second[second < players][:size]
    won = rng.logistic(size=size) < skill[first] - skill[second]
    names = np.array([f"player {n}" for n in rng.permutation(players)], object)
    return pd.DataFrame(
        {
            "winner": names[np.where(won, first, second)],
            "loser": names[np.where(won, second, first)],
        }
    )


def encode_players(frame):
    codes, names = pd.factorize(np.concatenate([np.asarray(frame[side]) for side in frame]))
    return codes.reshape(2, -1).T, names


def create_logistic_solver(solver):
    def solve_logistic(frame, tolerance):
        codes, names = encode_players(frame)
        signs = np.outer(outcome := np.resize([1.0, -1.0], len(codes)), [1, -1])
        design = sparse.csr_matrix((signs.ravel(), codes.ravel(), np.arange(0, codes.size + 1, 2)))
        fit = LogisticRegression(
            C=np.inf, fit_intercept=False, solver=solver, tol=tolerance, max_iter=5000
        )
        return pd.Series(fit.fit(design, outcome).coef_[0], names)

    return solve_logistic


def solve_with_evalica(frame, tolerance):
    import evalica

    winners = [evalica.Winner.X] * len(frame)
    return np.log(
        evalica.bradley_terry(
            frame["winner"], frame["loser"], winners, tolerance=tolerance, limit=500
        ).scores
    )


def solve_with_choix(frame, tolerance):
    import choix

    codes, names = encode_players(frame)
    wins = sparse.coo_array((np.ones(len(codes)), codes.T), (len(names),) * 2).toarray()
    return pd.Series(choix.ilsr_pairwise_dense(wins, tol=tolerance * 1e3), names)


def solve_rankings_with_choix(orders, tolerance):
    import choix

    return pd.Series(choix.ilsr_rankings(100, orders, tol=tolerance * 1e3))


def benchmark_mle(problem, build, peers, data):
    expected = np.log(build(data).mle().strengths)

    def compute_error(result):
        return ((difference := result - expected) - difference.mean()).abs().max()

    tolerances = 10.0 ** -np.arange(3, 13)
    harness.compare_solvers(
        problem,
        {"mle()": harness.create_timed_solver(lambda: np.log(build(data).mle().strengths))},
        {
            n: harness.bind_tolerances(harness.create_timed_solver(partial(p, data)), tolerances)
            for n, p in peers.items()
        },
        compute_error,
        MAX_LOG_ERROR,
    )


def benchmark_team_games():
    """Teams of three. Both peers use indicator matrices of the winners and of all the players."""
    rng = np.random.default_rng(1)
    strength, sides = rng.lognormal(0, 0.4, 60), rng.random((20_000, 60)).argsort()[:, :6]
    totals = strength[sides].reshape(-1, 2, 3).sum(axis=2)
    sides = np.where(
        rng.random((20_000, 1)) < totals[:, :1] / totals.sum(1)[:, None], sides, sides[:, ::-1]
    )
    frame = pd.DataFrame({"winner": sides[:, :3].tolist(), "loser": sides[:, 3:].tolist()})

    def solve_with_lbfgs(frame, tolerance):
        both = np.hstack([np.array(frame[side].tolist()) for side in frame])
        won, played = (
            sparse.csr_array(
                (np.ones(part.size), part.ravel(), np.arange(0, part.size + 1, part.shape[1]))
            )
            for part in (both[:, :3], both)
        )

        def compute_cost(logs):
            winner_sums, total_sums = won @ (p := np.exp(logs)), played @ p
            gradient = p * (1 / total_sums @ played - 1 / winner_sums @ won)
            return np.log(total_sums / winner_sums).sum(), gradient

        result = optimize.minimize(
            compute_cost, np.zeros(60), jac=True, method="L-BFGS-B", tol=tolerance / 1e3
        )
        return pd.Series(result.x)

    benchmark_mle(
        "20,000 team games among 60",
        Hyperdirichlet.from_matches,
        {"SciPy L-BFGS": solve_with_lbfgs},
        frame,
    )

    def build_model():
        return Hyperdirichlet.from_matches(frame[:2000])

    def build_pymc_model():
        indices = build_model().players.get_indexer(range(60))[sides[:2000]]
        won, played = (np.eye(60)[part].sum(axis=1) for part in (indices[:, :3], indices))
        with pm.Model() as pymc_model:
            p = pm.Dirichlet("strength", np.ones(60))
            pm.Potential("games", pt.log((won @ p) / (played @ p)).sum())
        return pymc_model

    methods, peers = (
        harness.create_fit_sampler(build_model, "auto", 2000, 500),
        {"nutpie": harness.create_nutpie_sampler(build_pymc_model, 1000, 400)},
    )
    harness.compare_samplers(
        "2,000 of them, the posterior",
        {"fit()": methods},
        peers,
        harness.compute_reference_moments(build_model(), draws=5000),
    )


def benchmark_nascar(path):
    table = bz.data.read_table(path).sort_values(["Race", "Place"])

    def build_model():
        return Hyperdirichlet.from_places(table, "Race", "DriverID", "Place")

    def build_pymc_model():
        races = [
            build_model().players.get_indexer(race[::-1])
            for _, race in table.groupby("Race")["DriverID"]
        ]
        order = np.array([np.resize(race, max(map(len, races))) for race in races])
        used = np.arange(order.shape[1]) < np.array(list(map(len, races)))[:, None]
        with pm.Model() as pymc_model:
            p = pm.Dirichlet("strength", np.ones(order.max() + 1))
            sums = (pt.log(pt.cumsum(p[order], axis=1)) * used).sum()
            pm.Potential("races", np.bincount(order[used]) @ pt.log(p) - sums)
        return pymc_model

    methods = {
        "fit()": harness.create_fit_sampler(build_model),
        "pymc": harness.create_fit_sampler(build_model, "pymc", 2000, 500),
    }
    peers = {"nutpie": harness.create_nutpie_sampler(build_pymc_model, 2000, 500)}
    harness.compare_samplers(
        "The 2002 NASCAR season", methods, peers, harness.compute_reference_moments(build_model())
    )


def main():
    logistic = {
        f"scikit-learn {solver}": create_logistic_solver(solver)
        for solver in ("lbfgs", "newton-cg")
    }
    for players, size, max_distances in (
        (10, 200, [None]),
        (1000, 10**5, [None, 20]),
        (10_000, 10**6, [None, 20]),
    ):
        peers = logistic | (
            {"evalica": solve_with_evalica, "choix": solve_with_choix} if players <= 1000 else {}
        )
        for max_distance in max_distances:
            suffix = ", near equals" if max_distance else ""
            problem = f"{size:,} games among {players:,}{suffix}"
            benchmark_mle(
                problem,
                Hyperdirichlet.from_matches,
                peers,
                simulate_games(players, size, max_distance),
            )
    rng = np.random.default_rng(1)
    skill, fields = rng.normal(size=100), rng.random((1000, 100)).argsort()[:, :20]
    order = np.argsort(-skill[fields] - rng.gumbel(size=fields.shape))
    orders = np.take_along_axis(fields, order, 1).tolist()
    benchmark_mle(
        "1,000 races of 20 among 100",
        Hyperdirichlet.from_rankings,
        {"choix": solve_rankings_with_choix},
        orders,
    )
    benchmark_team_games()
    if (path := harness.DATA / "comparisons/nascar2002.txt").exists():
        benchmark_nascar(path)
