"""The censored multinomial by brute force."""

import itertools

import numpy as np
from scipy import special, stats


def _parse_cell(cell, total):
    if not isinstance(cell, str):
        return [cell]
    if cell.startswith(">="):
        return range(int(cell[2:]), total + 1)
    if cell.startswith("<"):
        return range(int(cell[1:]))
    low, high = (0, total) if cell == "*" else map(int, cell.split("-"))
    return range(low, high + 1)


def list_completions(row, total):
    candidates = itertools.product(*(_parse_cell(cell, total) for cell in row))
    return [completion for completion in candidates if sum(completion) == total]


def _parse_table(table, totals):
    table = np.array(table, object)
    return table, np.resize(totals, len(table)), np.vectorize(lambda c: isinstance(c, str))(table)


def compute_log_density(table, totals, alpha, draw):
    table, totals, hidden = _parse_table(table, totals)
    table[hidden] = draw.get("hidden", [])
    prior = stats.dirichlet.logpdf(draw["p"], np.resize(alpha, table.shape[1]))
    return prior + stats.multinomial.logpmf(table.astype(int), totals, draw["p"]).sum()


def compute_row_log_likelihood(row, total, p):
    return special.logsumexp(stats.multinomial.logpmf(list_completions(row, total), total, p))


def compute_posterior(table, totals, alpha):
    """Return the log evidence and the means of p and the hidden cells, by sequential updates."""
    (table, totals, hidden), log_weights, means, cells = _parse_table(table, totals), [], [], []
    for completion in itertools.product(*map(list_completions, table, totals, strict=True)):
        concentration, log_weight = np.resize(alpha, table.shape[1]).astype(float), 0.0
        for row, total in zip(completion, totals, strict=True):
            log_weight += (
                stats.dirichlet_multinomial.logpmf(row, concentration, total) if total else 0.0
            )
            concentration += row
        log_weights.append(log_weight)
        means.append(concentration / concentration.sum())
        cells.append(np.array(completion)[hidden])
    weights = special.softmax(log_weights)
    return special.logsumexp(log_weights), weights @ means, weights @ np.array(cells)
