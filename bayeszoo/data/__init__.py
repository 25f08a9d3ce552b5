"""Readers for tabular files, and named data sets. They return pandas objects."""

from bayeszoo.data.datasets import load
from bayeszoo.data.tabular.columns import find_column, read_counts, read_measurements, read_series
from bayeszoo.data.tabular.reader import read_table

__all__ = ["find_column", "load", "read_counts", "read_measurements", "read_series", "read_table"]
