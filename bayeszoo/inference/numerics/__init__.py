"""Compilation, vectorisable arithmetic, linear algebra and quadrature."""
