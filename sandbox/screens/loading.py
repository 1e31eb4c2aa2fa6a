"""The first screen: a progress bar, while a thread compiles the engine and the drawing kernels."""

import importlib
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...lab.worker_process import WorkerProcess, WorkerProcessError
from ..draw.canvas import ACCENT, BACKGROUND, MUTED, Box, Canvas
from ..ui.screen import Screen

if TYPE_CHECKING:
    from ...engine.jit.entry_point import CompiledEntryPoint
    from ..app import App

_PACKAGE = __name__.rsplit(".", 2)[0]
_KERNEL_MODULES = [
    f"{_PACKAGE}.draw.{name}" for name in ("raster", "backdrop", "terrain_kernel", "strokes")
]
_PRELOADED_MODULES = [
    *_KERNEL_MODULES,
    *(f"{_PACKAGE}.{name}" for name in ("screens.hangar", "files")),
]
_ENGINE_WEIGHT = 0.9  # the engine's fraction of the progress bar


def import_kernels() -> None:
    """Import the drawing kernels, which compiles them into numba's cache."""
    for name in _KERNEL_MODULES:
        importlib.import_module(name)


class LoadingScreen(Screen):
    """Shows progress, then replaces itself with the screen from `screen_factory`.

    An exception during loading or from the factory is stored in `error`, and closes the window.
    """

    def __init__(self, app: App, screen_factory: Callable[[App], Screen]) -> None:
        super().__init__(app)
        self._screen_factory, self._elapsed_s, self._imported_count = screen_factory, 0.0, 0
        self._entry_point: CompiledEntryPoint | None = None
        self._compiler: WorkerProcess | None = None
        self._compiler_thread = threading.Thread(target=self._compile_kernels, daemon=True)
        self._dropped_path: Path | None = None
        self.error: BaseException | None = None
        self.thread = threading.Thread(target=self._load_modules, daemon=True)
        self.thread.start()

    @property
    def progress(self) -> float:
        """The completed fraction of the loading, from 0 to 1."""
        engine_progress = self._entry_point.progress if self._entry_point else 0.0
        import_progress = self._imported_count / len(_PRELOADED_MODULES)
        return engine_progress * _ENGINE_WEIGHT + import_progress * (1 - _ENGINE_WEIGHT)

    def _load_modules(self) -> None:
        try:
            from ...sim.physics import get_default_entry_point

            self._entry_point = get_default_entry_point()
            self._entry_point.load()
            if self._compiler_thread.is_alive():
                self._compiler_thread.join()
            for name in _PRELOADED_MODULES:
                importlib.import_module(name)
                self._imported_count += 1
            importlib.import_module("scipy.linalg")  # importing it in flight would drop frames
        except Exception as error:
            self.error = error

    def _compile_kernels(self) -> None:
        assert self._compiler
        with suppress(WorkerProcessError):  # `_load_modules` retries, and reports any error
            self._compiler.call()
        self._compiler.close()

    def close(self) -> None:
        """Terminate the compiler process, if one was started."""
        if self._compiler:
            self._compiler.close()

    def open_file(self, path: Path) -> None:
        """Defer opening `path` until loading has finished."""
        self._dropped_path = path

    def update_state(self, dt_s: float) -> None:
        """Start the compiler process if needed, and open the next screen when loading ends."""
        self._elapsed_s += dt_s
        if self._entry_point and self._entry_point.is_compiling and not self._compiler:
            # numba compiles serially, so another process caches the kernels in parallel.
            self._compiler = WorkerProcess(f"{__name__}:{import_kernels.__name__}")
            self._compiler_thread.start()
        self.thread.join(1 / 15)  # a lower frame rate leaves the GIL to the compiler
        if self.thread.is_alive():
            return
        try:
            if not self.error:
                self.app.replace_screens(self._screen_factory(self.app))
        except Exception as error:
            self.error = error
        if self.error:
            self.app.request_exit()
        elif self._dropped_path:
            self.app.screen.open_file(self._dropped_path)

    def draw_frame(self, canvas: Canvas) -> None:
        """Draw the title and the progress bar."""
        x, y = canvas.area.center
        canvas.fill_rect(canvas.area, BACKGROUND)
        canvas.draw_text("TRIMTAB", (x, y - 60), 56, style="bold", anchor="center")
        canvas.draw_text("Fly it before you build it", (x, y - 10), 17, ACCENT, anchor="center")
        canvas.draw_progress_bar(Box(x - 200, y + 40, 400, 6), self.progress, ACCENT)
        if self._elapsed_s > 2.5:
            message = "Compiling the flight engine. This happens once, and takes under a minute."
            canvas.draw_text(
                f"{message}  {self.progress:.0%}", (x, y + 74), 14, MUTED, anchor="center"
            )
