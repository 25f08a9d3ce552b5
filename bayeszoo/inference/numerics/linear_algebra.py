"""Linear algebra inside compiled loops, for matrices with few rows. `root` is lower triangular."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.jit import jit_function, jit_inline, jit_reduction


@jit_reduction
def compute_dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit_reduction
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@jit_inline
def _scale_vector(values: Floats, factor: float) -> None:
    for i in range(len(values)):
        values[i] *= factor


@jit_function
def compute_gram(rows: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = compute_dot(rows[i], rows[j])


@jit_inline
def factor_cholesky(matrix: Floats, root: Floats) -> None:
    """Of the lower triangle; the two may be one array. Rounding never makes a pivot negative."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            residual = matrix[i, j]
            for m in range(j):
                residual -= root[i, m] * root[j, m]
            min_pivot = 1e-15 * matrix[i, i]
            root[i, j] = math.sqrt(max(residual, min_pivot)) if i == j else residual / root[j, j]


@jit_function
def solve_lower_triangular(root: Floats, rows: Floats) -> None:
    """rows <- inverse(root) @ rows"""
    for i in range(len(root)):
        for j in range(i):
            add_multiple(rows[i], -root[i, j], rows[j])
        _scale_vector(rows[i], 1 / root[i, i])


@jit_function
def solve_lower_transposed(root: Floats, rows: Floats) -> None:
    for i in range(len(root) - 1, -1, -1):
        for j in range(i + 1, len(root)):
            add_multiple(rows[i], -root[j, i], rows[j])
        _scale_vector(rows[i], 1 / root[i, i])


@jit_function
def multiply_by_transpose(root: Floats, rows: Floats) -> None:
    for i in range(len(root)):
        _scale_vector(rows[i], root[i, i])
        for j in range(i + 1, len(root)):
            add_multiple(rows[i], root[j, i], rows[j])


@jit_function
def draw_bartlett(
    degrees_of_freedom: float, rng: np.random.Generator, rows: Floats, first_column: int
) -> None:
    """A root of a standard Wishart matrix, in the square of columns that starts at `first`."""
    for i in range(len(rows)):
        for j in range(len(rows)):
            if j > i or j >= degrees_of_freedom:
                rows[i, first_column + j] = 0.0
            elif j < i:
                rows[i, first_column + j] = rng.standard_normal()
            else:
                rows[i, first_column + j] = math.sqrt(
                    2 * rng.standard_gamma((degrees_of_freedom - i) / 2) + 1e-300
                )
