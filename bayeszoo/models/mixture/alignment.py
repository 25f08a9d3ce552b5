"""Label alignment of draws in the data's units."""

import numpy as np
import xarray as xr

from bayeszoo.core.arrays import Ints
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.mixture import relabeling
from bayeszoo.models.mixture.problem import Problem


def relabel_draws(problem: Problem, draws: Draws, labels: Ints) -> Draws:
    """Return the relabeled draws. Their `z` is modified in place."""
    if "z" in draws:
        relabeling.relabel_allocations(draws["z"], labels)
    names = [name for name in draws if "component" in problem.schema.dims[name]]
    return draws | {name: relabeling.permute_components(draws[name], labels) for name in names}


class AlignedFit:
    """The aligned `draws` of a posterior, which are views of it if it is already aligned.

    The attribute `labels` survives a permutation of the components, so it is not trusted.
    """

    def __init__(self, problem: Problem, posterior: xr.Dataset) -> None:
        self._schema, self._posterior = problem.schema, posterior
        z, self.draws = problem.read_allocations(posterior), problem.read_parameters(posterior)
        self._labels = relabeling.find_labels(problem.standardize_draws(self.draws))
        has_moved = (self._labels != np.arange(problem.priors.components)).any()
        if z is not None:
            self.draws["z"] = z.copy() if has_moved else z
        if has_moved:
            self.draws = relabel_draws(problem, self.draws, self._labels)

    def to_dataset(self) -> xr.Dataset:
        """Include any variables that the user added, permuted along `component`."""
        posterior, dims = self._posterior, ("chain", "draw")
        aligned = self._schema.label_draws(self.draws, posterior.sizes["chain"])
        aligned = aligned.assign_coords({dim: posterior[dim].to_numpy() for dim in dims})
        for name in posterior.data_vars.keys() - self.draws.keys():
            variable = posterior[name].variable
            if "component" in variable.dims:
                order = self._labels.argsort(axis=1).reshape(aligned["weights"].shape)
                variable = variable.isel(component=xr.Variable((*dims, "component"), order))
            aligned[name] = variable
        return aligned.assign_attrs(labels="aligned")
