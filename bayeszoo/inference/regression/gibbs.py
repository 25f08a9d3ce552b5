"""The elastic net's Gibbs kernel: initial states, the choice of update, and thinning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.progress import Progress
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.regression.block_draws import draw_block
from bayeszoo.inference.regression.design import Design
from bayeszoo.inference.regression.prior import Prior
from bayeszoo.inference.regression.sweep import (
    RATE,
    VARIANCE,
    Problem,
    State,
    build_problem,
    initialize_rate,
    run_sweeps,
)

# Times come from the cost model in `_choose_update`, never from a clock, so draws are reproducible.
_MAX_DRAW_NANOSECONDS = 2e6  # the limit of thinning
_PILOT_NANOSECONDS = 1e8
_MAX_GRAM_CONDITION = 1e10  # above this, a Cholesky factor of the Gram matrix has under 6 digits


@dataclass
class Chain:
    state: State
    rng: np.random.Generator
    update: str = "coordinate"  # or "cholesky" or "block"
    sweep_count: int = 1  # per update
    thinning: int = 1  # updates per draw


class GibbsKernel(Kernel[Chain]):
    """Chains start near `mode`, which is on the penalty's scale. Pilot runs tune each one.

    A draw is thinned to take at least `min_nanoseconds`.
    """

    def __init__(
        self, design: Design, prior: Prior, mode: Floats, min_nanoseconds: float = 0
    ) -> None:
        self.design, self.prior, self.mode = design, prior, mode
        self.problem, self.min_nanoseconds = build_problem(design, prior), min_nanoseconds

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> Chain:
        chain = Chain(_draw_initial_state(self.problem, self.mode / self.design.y_rms, rng), rng)
        cost = _choose_update(self.problem, chain, self._run_pilot(chain, 30)[-1])
        while self.prior.log_rate_sd:  # an unknown rate can mix more slowly than any coefficient
            count = int(np.clip(_PILOT_NANOSECONDS / (chain.thinning * cost), 100, 400))
            scalars = self._run_pilot(chain, count)
            cost = _choose_update(self.problem, chain, np.median(scalars, axis=0))
            logs = np.log(scalars)
            # The variance ratio is 2 (1 - rho), so the lag-3 autocorrelation rho is below 1/4.
            is_mixing = (np.var(logs[3:] - logs[:-3], axis=0) > 1.5 * logs.var(axis=0)).all()
            if is_mixing or 2 * chain.thinning * cost > _MAX_DRAW_NANOSECONDS:
                break
            chain.thinning *= 2
        chain.thinning = max(chain.thinning, int(self.min_nanoseconds / cost))
        return chain

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        return {"beta": np.empty((count, len(self.mode))), "scalars": np.empty((count, 2))}

    def advance_state(self, chain: Chain, out: Draws, is_tuning: bool) -> None:
        arguments = self.problem, chain.state, chain.rng
        beta, scalars = out["beta"], out["scalars"]
        if chain.update != "block":
            sweep_count = chain.sweep_count * chain.thinning
            run_sweeps(*arguments, chain.update == "cholesky", sweep_count, beta, scalars)
            return
        for row in np.arange(len(beta)).repeat(chain.thinning):
            run_sweeps(*arguments, False, 1, beta[row : row + 1], scalars[row : row + 1])
            draw_block(*arguments)
            beta[row] = chain.state.beta

    def finalize_draws(self, states: Sequence[Chain], draws: Draws, run: Run) -> Draws:
        """Convert to the data's units, and draw the intercept, which the sweeps integrate out."""
        design, beta, (variance, rate) = self.design, draws["beta"], draws["scalars"].T
        beta *= design.y_rms / design.scale
        sigma = design.y_rms * np.sqrt(variance)
        variables = {"beta": beta, "sigma": sigma, "penalty": rate * sigma**2 / design.row_count}
        if design.intercept:
            sd = sigma / math.sqrt(design.row_count)
            variables["intercept"] = run.rng.normal(design.compute_intercepts(beta), sd)
        return variables

    def _run_pilot(self, chain: Chain, count: int) -> Floats:
        self.advance_state(chain, draws := self.allocate_draws(count, True), True)
        return draws["scalars"]


def _compute_ridge(problem: Problem, scalars: Floats) -> float:
    """Return the variance times the precision of a normal approximation to the prior."""
    rate = scalars[RATE] * problem.y_rms
    return float(scalars[VARIANCE] * rate * (2 * problem.y_rms + rate / 2))


def _draw_initial_state(problem: Problem, mode: Floats, rng: np.random.Generator) -> State:
    variance = problem.scatter
    if problem.df:
        residual = problem.target - mode @ problem.columns
        variance = float(variance + residual @ residual) / problem.df * rng.lognormal()
    rate = problem.rate * (rng.lognormal() if problem.log_rate_sd else 1 / variance)
    scalars = np.array([variance, rate, 1])
    sd = np.sqrt(variance / (problem.squares + _compute_ridge(problem, scalars)))
    beta = rng.normal(mode, 2 * sd)
    state = State(
        beta=beta,
        residual=problem.target - beta @ problem.columns,
        precision=np.empty(len(beta)),
        scalars=scalars,
        cholesky=np.empty_like(problem.gram),
        increment=np.empty((len(beta), 1)),
    )
    if problem.log_rate_sd:
        initialize_rate(problem, state, rng)
    return state


def _choose_update(problem: Problem, chain: Chain, scalars: Floats) -> float:
    """Give `chain` the cheapest update for this variance and rate. Return its nanoseconds."""
    ridge, squares = _compute_ridge(problem, scalars), problem.squares
    p, n = problem.columns.shape
    # The relaxation time of coordinate updates is about the precision's condition number.
    condition = np.max((squares + ridge) / (problem.min_eigenvalue * squares + ridge))
    sweep_count, sweep_cost = math.ceil(condition / 4), 800 + p * (30 + n / 5)
    costs = {"coordinate": sweep_count * sweep_cost, "block": 6e4 + p * n * (2 + n / 25)}
    if len(problem.gram) and condition < _MAX_GRAM_CONDITION:
        costs["cholesky"] = sweep_cost + p**2 * (3 + p / 12)
    # Coordinate sweeps also update the scalars, so a joint update must be twice as fast.
    chain.update = min(costs, key=lambda name: costs[name] * (1 if name == "coordinate" else 2))
    chain.sweep_count = sweep_count if chain.update == "coordinate" else 1
    return costs[chain.update]
