"""Controls the garbage collector, which would repeatedly scan thousands of new row views."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_gc() -> Iterator[None]:
    """Disable the collector inside a block that allocates many long-lived objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collect_garbage_after() -> Iterator[None]:
    """Pause the collector in a block that discards simulations, then collect young generations."""
    with pause_gc():
        yield
        gc.collect(0)  # deletes their esper worlds, which releases the other objects
        gc.collect(1)
