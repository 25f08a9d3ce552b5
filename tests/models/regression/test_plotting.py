import numpy as np

import bayeszoo as bz


def test_plot_constraint_draws_the_boundary():
    boundary = bz.ElasticNet.plot_constraint(2.5).axes[0].patches[0].get_xy()
    np.testing.assert_allclose((np.abs(boundary) + boundary**2).sum(axis=1), 2.5)
