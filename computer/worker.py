"""Runs a computer's ticks on another thread, so that a slow program cannot freeze a window.

Lua runs concurrently, but calls Python only while the simulation's thread is waiting for it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

FIRST_WAIT_S = 0.05  # the game's tick
OVERRUN_WAIT_S, OVERRUN_WAIT_FRACTION = (
    0.005,
    0.25,
)  # limits for an overdue task's waits


class Worker:
    """Runs one task at a time on a daemon thread."""

    def __init__(self) -> None:
        self._future: Future[Any] | None = None
        self._calls_allowed, self._call_lock = threading.Event(), threading.Lock()
        self._last_wait_end_s = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether a task has started and its result has not been collected."""
        return self._future is not None

    def poll_task(self, task: Callable[[], Any]) -> Any:
        """Start `task` unless one is running, and wait briefly. Return its result, or None."""
        wait_s = min(
            OVERRUN_WAIT_S, OVERRUN_WAIT_FRACTION * (time.perf_counter() - self._last_wait_end_s)
        )
        self._calls_allowed.set()
        try:
            if self._future is None:
                self._future, wait_s = Future(), FIRST_WAIT_S
                threading.Thread(target=_run_task, args=(task, self._future), daemon=True).start()
            self._future.exception(wait_s)
        except TimeoutError:
            return None
        finally:
            self._calls_allowed.clear()
            with self._call_lock:  # lets a call that has begun finish
                self._last_wait_end_s = time.perf_counter()
        future, self._future = self._future, None
        return future.result()

    @contextmanager
    def acquire_call_lock(self) -> Iterator[None]:
        """On the worker thread, block until the simulation's thread waits, and keep it waiting."""
        while True:
            self._calls_allowed.wait()
            with self._call_lock:
                if self._calls_allowed.is_set():
                    yield
                    return

    def wake_worker_thread(self) -> None:
        """Unblock `acquire_call_lock`, so that a cancelled task can exit."""
        self._calls_allowed.set()


def _run_task(task: Callable[[], Any], future: Future[Any]) -> None:
    try:
        future.set_result(task())
    except BaseException as error:
        future.set_exception(error)
