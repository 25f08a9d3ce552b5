"""Aliases of types that are slow to import, or generic only in their stubs.

A `type` statement is evaluated lazily, so `inspect.signature` works on functions that use these.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd
    import pymc as pm

type Figure = matplotlib.figure.Figure
type PyMCModel = pm.Model
type FloatSeries = pd.Series[float]
type IntSeries = pd.Series[int]
