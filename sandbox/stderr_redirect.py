"""Suppresses the errors that ALSA and Wayland print when SDL probes for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def suppress_stderr() -> Iterator[None]:
    """Redirect file descriptor 2 to the null device inside the block."""
    saved_descriptor = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as null_device:
            os.dup2(null_device.fileno(), 2)
            yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)
