"""Decorators, compilation, and every use of numba's internals."""
