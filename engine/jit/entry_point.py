"""A function of one root component, compiled the first time that it is needed."""

import logging
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ..ecs.tables import Component
from ..garbage_collection import pause_gc
lazy from . import compiler

JIT_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")


class CompiledEntryPoint[Root: Component]:
    """`progress` goes from 0 to 1 while numba compiles, for a thread that shows it.

    The machine code is cached in a file called `name`. `checksum` must change whenever any code
    that `function` reaches does; `fingerprint.py` computes such checksums.
    """

    def __init__(
        self,
        function: Callable[[Any, int, int], int],
        root_type: type[Root],
        name: str,
        checksum: bytes,
    ) -> None:
        self.function, self.root_type, self.name, self.checksum = (
            function,
            root_type,
            name,
            checksum,
        )
        self.progress = 0.0
        self.is_compiling = False
        self._entry: Callable[[int, int, int], int] | None = None
        self._lock = threading.Lock()

    def load(self) -> Callable[[int, int, int], int]:
        """Return the machine code, compiling it unless it is cached. This is thread-safe."""
        with self._lock:
            if self._entry is None:
                with pause_gc():
                    compile_entry = compiler.compile_entry  # imports numba, which is slow
                self._entry = compile_entry(
                    self.function, self.root_type, self.name, self.checksum, self._report_progress
                )
                self.progress, self.is_compiling = 1.0, False
            return self._entry

    def bind(self, root: Root) -> Callable[[int, int], int]:
        """Return the compiled function bound to `root`, which the caller must keep alive."""
        return partial(self.load(), root.get_address())

    def _report_progress(self, progress: float) -> None:
        if not self.is_compiling:
            logging.getLogger("trimtab").warning(
                "Compiling the flight engine. This happens once, and takes under a minute."
            )
        self.progress, self.is_compiling = progress, True
