"""The "will it fly" card. `figures.measure` and `faults.diagnose` are its fast subset."""

from .checking import check, get_verdict

__all__ = ["check", "get_verdict"]
