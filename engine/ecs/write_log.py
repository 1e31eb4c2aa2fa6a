"""Logs the component fields that Python code writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .tables import Component


class WriteLog:
    """The (component, field name) pairs written since the log was last cleared, in order."""

    __slots__ = ("is_muted", "logs_inputs", "writes")

    def __init__(self) -> None:
        self.is_muted = False
        self.logs_inputs = False  # while false, fast paths may skip logging an input
        self.writes: dict[tuple[Component, str], None] = {}

    @contextmanager
    def suppress_writes(self) -> Iterator[None]:
        """Do not log the writes made inside the block."""
        was_muted, self.is_muted = self.is_muted, True
        try:
            yield
        finally:
            self.is_muted = was_muted


DETACHED_LOG = WriteLog()  # for components that belong to no simulation
DETACHED_LOG.is_muted = True
