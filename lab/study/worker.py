"""The function that a study's workers call, in a local process or on a Dask cluster."""

import pickle
import threading
from functools import lru_cache

from ...aircraft.edits import Setting
from ...sim import Simulation
from ..scenario import Template
from .batch import Result, fly_batch
from .digests import hash_source

SOURCE_DIGEST = hash_source()  # taken at import, so that it describes the code that is running
FUNCTION_NAME = f"{__name__}:run_batch"

_lock = threading.Lock()  # a Dask worker has threads, and esper's current world is global


def run_batch(
    source_digest: str, payload: bytes, variants: list[list[Setting]] | None
) -> list[Result] | None:
    """Fly `variants` of the pickled Template `payload`. With None, fly and load nothing.

    Return None if `source_digest`, the caller's SOURCE_DIGEST, differs from this process's.
    """
    if source_digest != SOURCE_DIGEST:
        return None
    if variants is None:
        return []
    with _lock:
        if not variants:  # an empty batch prepares the worker, by loading the compiled engine
            Simulation().step()
        return fly_batch(_load_template(payload), variants)


@lru_cache(maxsize=1)
def _load_template(payload: bytes) -> Template:
    return pickle.loads(payload)
