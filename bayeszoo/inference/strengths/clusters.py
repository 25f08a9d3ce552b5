"""Spectral clustering of players who mostly play each other, whose total mixes slowly."""

from typing import Any

import numpy as np
from scipy import sparse

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, NONE

# Fewer players mix well without clusters; more make the eigendecomposition too slow.
_PLAYER_COUNT_RANGE = range(8, 2001)
_SLOW_EIGENVALUE = 0.825  # a relaxation time of about 6 steps
_MAX_MODES = 40


def find_cluster_partitions(matrix: Any, frequency: Floats) -> tuple[Ints, Ints]:
    """Return cluster indices by (partition, player) and by (partition, row), coarsest first.

    A row that spans clusters has the index NONE. The clusters come from the slowest modes of a
    random walk between opponents; with fewer than two slow modes there are no partitions.
    """
    player_count = matrix.shape[1] // BLOCK_SIZE
    no_partitions = np.zeros((0, player_count), int), np.zeros((0, len(frequency)), int)
    if player_count not in _PLAYER_COUNT_RANGE or not len(frequency):
        return no_partitions
    player, start = matrix.indices // BLOCK_SIZE, matrix.indptr
    member = sparse.csr_array((np.ones(len(player)), player, start), (len(frequency), player_count))
    adjacency = (member.T @ (member * (frequency / np.diff(start) ** 2)[:, None])).toarray()
    root = np.sqrt(adjacency.sum(axis=1) + 0.5)
    values, vectors = np.linalg.eigh(adjacency / root / root[:, None])
    mode_count = min(int((values > _SLOW_EIGENVALUE).sum()), _MAX_MODES)
    if mode_count < 2:
        return no_partitions
    from scipy.cluster import hierarchy  # 20 ms, which most fits do not need

    tree = hierarchy.ward(vectors[:, -mode_count:] / root[:, None])
    counts = np.unique(np.geomspace(2, min(2 * mode_count, player_count // 2), 5).astype(int))
    cluster = np.array([hierarchy.fcluster(tree, count, "maxclust") - 1 for count in counts], int)
    entry_cluster = cluster[:, member.indices]
    low = np.minimum.reduceat(entry_cluster, member.indptr[:-1], axis=1)
    high = np.maximum.reduceat(entry_cluster, member.indptr[:-1], axis=1)
    return cluster, np.ascontiguousarray(np.where(low == high, low, NONE))
