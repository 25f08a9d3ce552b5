"""Matchmaking by enumeration of every list, pairing and data set."""

import itertools
import math

import numpy as np


def compute_likelihood(row, favorites, follow):
    probabilities = [
        follow[favorites.index(j)] if j in favorites else follow[-1] for j in range(len(row))
    ]
    return math.prod(
        c if is_followed else 1 - c for c, is_followed in zip(probabilities, row, strict=True)
    )


def enumerate_lists(candidate_count, follow):
    return list(
        itertools.permutations(range(candidate_count), min(len(follow) - 1, candidate_count))
    )


def tabulate_likelihoods(row, follow):
    return {
        favorites: compute_likelihood(row, favorites, follow)
        for favorites in enumerate_lists(len(row), follow)
    }


def compute_log_density(model, draw):
    follow, total = model.priors["follow"], 0.0
    for table, lists in ((model.x, draw["favourite_x"]), (model.y, draw["favourite_y"])):
        for row, favorites in zip(table.to_numpy(), lists.tolist(), strict=True):
            total += np.log(
                compute_likelihood(row, favorites, follow) / len(enumerate_lists(len(row), follow))
            )
    return total


def compute_expected_scores(table, follow, scores):
    expected = np.zeros(np.shape(table))
    for i, row in enumerate(table):
        likelihoods = tabulate_likelihoods(row, follow)
        for (favorites, weight), j in itertools.product(likelihoods.items(), range(len(row))):
            score = scores[favorites.index(j)] if j in favorites else scores[-1]
            expected[i, j] += score * weight / sum(likelihoods.values())
    return expected


def score_pairings(score, pairs):
    rows = itertools.combinations(range(score.shape[0]), pairs)
    pairings = itertools.product(rows, itertools.permutations(range(score.shape[1]), pairs))
    return {tuple(zip(i, j, strict=True)): score[i, j].sum() for i, j in pairings}


def compute_log_ratio(row, candidate, follow):
    likelihoods = tabulate_likelihoods(row, follow)
    null = max(weight for favorites, weight in likelihoods.items() if favorites[0] == candidate)
    return math.log(max(likelihoods.values()) / null) if null else math.inf


def run_favorite_test(table, candidate, follow, null_list):
    """The statistic, and its p-value when every chooser has `null_list`."""
    observed = sum(compute_log_ratio(row, candidate, follow) for row in table)
    rows = list(itertools.product([0, 1], repeat=len(table[0])))
    probabilities = np.array([compute_likelihood(row, null_list, follow) for row in rows])
    values = np.array([compute_log_ratio(row, candidate, follow) for row in rows])[
        probabilities > 0
    ]
    totals, weights = np.zeros(1), np.ones(1)
    for _ in table:
        totals = np.add.outer(totals, values).ravel()
        weights = np.outer(weights, probabilities[probabilities > 0]).ravel()
    return observed, weights[totals >= observed - 1e-9].sum()
