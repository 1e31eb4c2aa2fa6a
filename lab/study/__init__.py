"""Experiments, sweeps, tuning, plots and comparison with logs."""

lazy from ..logs.comparison import compare
lazy from ..logs.log import read_log
lazy from ..logs.plots import plot
lazy from ..scenarios.runner import assert_passes
lazy from .experiments import experiment
lazy from .fitting import fit
lazy from .sweeps import sweep
lazy from .tuning import tune

__all__ = ["assert_passes", "compare", "experiment", "fit", "plot", "read_log", "sweep", "tune"]
