from . import data
from .core.errors import (
    BayeszooWarning,
    ConvergenceWarning,
    FitWarning,
    InputError,
    ModelWarning,
    TieWarning,
)
from .diagnostics.calibrate import calibrate
from .diagnostics.check import check
from .diagnostics.compare import compare
from .diagnostics.summary import summary
from .inference.pymc_steps.allocations import Allocations
from .inference.pymc_steps.change_locations import ChangeLocations, segment_index
from .models.base import Model
from .models.batch import fit_many
from .models.censored.model import CensoredMultinomial
from .models.censored.pymc_model import CensoredCounts
from .models.changepoint.model import Changepoint
from .models.decomposition.autoencoder import autoencoder
from .models.decomposition.model import PPCA
from .models.decomposition.pca import pca
from .models.decomposition.plotting import plot_images
from .models.fit_report import report
from .models.hypothesis_tests.mmd import mmd_test
from .models.hypothesis_tests.multiple_testing import fdr, mean_tests
from .models.hypothesis_tests.plotting import plot_correlations, plot_p_values
from .models.matching.model import Matchmaking
from .models.mixture.model import GaussianMixture
from .models.regression.model import ElasticNet
from .models.serialization import load, save
from .models.strengths.model import Hyperdirichlet
from .models.variance.model import NormalVariance
from .reporting.plots import plot_comparison, plot_trace

__version__: str
__all__ = [
    "PPCA",
    "Allocations",
    "BayeszooWarning",
    "CensoredCounts",
    "CensoredMultinomial",
    "ChangeLocations",
    "Changepoint",
    "ConvergenceWarning",
    "ElasticNet",
    "FitWarning",
    "GaussianMixture",
    "Hyperdirichlet",
    "InputError",
    "Matchmaking",
    "Model",
    "ModelWarning",
    "NormalVariance",
    "TieWarning",
    "autoencoder",
    "calibrate",
    "check",
    "compare",
    "data",
    "fdr",
    "fit_many",
    "load",
    "mean_tests",
    "mmd_test",
    "pca",
    "plot_comparison",
    "plot_correlations",
    "plot_images",
    "plot_p_values",
    "plot_trace",
    "report",
    "save",
    "segment_index",
    "summary",
]
