"""The Markov kernel of probabilistic PCA, and the map from its basis to that of the features."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.parallel import map_in_threads
from bayeszoo.core.progress import Progress
from bayeszoo.inference.decomposition.gibbs import Problem, State, initialize_state, run_sweeps
from bayeszoo.inference.decomposition.principal_axes import compute_principal_axes
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run

type Chain = tuple[State, np.random.Generator]

_BATCH_VALUE_COUNT = 500_000  # 4 MB of loadings per job bounds the temporary arrays


def _compute_rotation(projections: Floats) -> Floats:
    """Return Q such that Q' `projections` is upper triangular with a positive diagonal."""
    rotation, triangle = np.linalg.qr(projections)
    return rotation * np.where(np.diagonal(triangle, 0, -2, -1) < 0, -1.0, 1.0)[..., None, :]


class PPCAKernel(Kernel[Chain]):
    """Samples the loadings as `coordinates` in the basis of the data's singular vectors."""

    def __init__(self, x: Floats, mean: Floats, k: int, *prior_parameters: float) -> None:
        n, q = x.shape
        axes = compute_principal_axes(x, mean, min(n - 1, q))
        self.mean, self.basis, self.leading_axes = mean, axes.directions, axes.directions[:, :k]
        self.problem = Problem(np.sqrt(axes.sums_of_squares), k, n - 1, q, *prior_parameters)

    def rotate_loadings(self, loadings: Floats) -> Floats:
        """Rotate so that column j is orthogonal to the principal axes before axis j."""
        return loadings @ _compute_rotation(loadings.mT @ self.leading_axes)

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> Chain:
        return initialize_state(self.problem, rng), rng

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        k = 0 if is_tuning else self.problem.component_count
        coordinates = np.zeros((count, k, self.basis.shape[1] + k))
        return {"coordinates": coordinates, "noise_variance": np.empty(count)}

    def advance_state(self, state: Chain, out: Draws, is_tuning: bool) -> None:
        run_sweeps(self.problem, *state, out["coordinates"], out["noise_variance"])

    def finalize_draws(self, states: object, draws: Draws, run: Run) -> Draws:
        coordinates, noise = draws["coordinates"], draws["noise_variance"]
        loadings = np.empty((len(noise), *self.leading_axes.shape))
        mu = np.empty(loadings.shape[:2])
        batch_size = max(_BATCH_VALUE_COUNT // self.leading_axes.size, 1)
        rngs = run.rng.spawn(math.ceil(len(noise) / batch_size))

        def fill_batch(index: int) -> None:
            rows = slice(index * batch_size, (index + 1) * batch_size)
            mu[rows], loadings[rows] = self._convert_draws(
                coordinates[rows], noise[rows], rngs[index]
            )

        map_in_threads(fill_batch, range(len(rngs)), run.cores, run.progress)
        return {"mu": mu, "loadings": loadings, "noise_variance": noise}

    def _convert_draws(
        self, coordinates: Floats, noise: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Return mu, drawn from its conditional, and the loadings in the basis of the features."""
        (q, rank), (count, k, _) = self.basis.shape, coordinates.shape
        coordinates = _compute_rotation(coordinates[..., :k]).mT @ coordinates
        loadings = (coordinates[..., :rank].reshape(-1, rank) @ self.basis.T).reshape(count, k, q)
        if null_rank := min(q - rank, k):
            # The remaining coordinates lie along uniform directions in the data's null space.
            directions = rng.standard_normal((count * null_rank, q))
            directions -= directions @ self.basis @ self.basis.T
            directions = directions.reshape(count, null_rank, q)
            inverse_root = np.linalg.inv(np.linalg.cholesky(directions @ directions.mT))
            loadings += coordinates[..., rank : rank + null_rank] @ inverse_root @ directions
        error = np.vecmat(rng.standard_normal((count, k)), loadings)
        error += np.sqrt(noise)[:, None] * rng.standard_normal((count, q))
        return self.mean + error / math.sqrt(self.problem.row_count + 1), loadings.mT
