# pyright: basic, reportAttributeAccessIssue=false
"""A disk cache of compiled functions that detects damage. Importing this imports numba.

numba's own cache raises on a truncated file, and executes a corrupted one. This one has no index.
Each file starts with the SHA-256 of its key and contents, so stale and damaged files are misses.
"""

import logging
import pickle
import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import config, sigutils
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from ..errors import InputError

_DIGEST_BYTES = sha256().digest_size


class CheckedCache(FunctionCache):
    """Keeps one file for each `name`, signature and platform. A new `version` overwrites it.

    `version` must describe everything outside the function's file that its machine code depends on.
    """

    def __init__(self, function: Callable[..., Any], name: str, version: bytes) -> None:
        try:
            super().__init__(function)
        except RuntimeError:  # neither the source's directory nor the user's cache is writable
            raise InputError(
                "no directory for compiled code is writable; set NUMBA_CACHE_DIR to one that is"
            ) from None
        self._file_stem = name
        self._key = repr((numba.__version__, self._cache_file._source_stamp, version)).encode()

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            contents = self._get_path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        digest, payload = contents[:_DIGEST_BYTES], contents[_DIGEST_BYTES:]
        if digest != self._compute_digest(payload):
            return None
        return self._impl.rebuild(target_context, pickle.loads(payload))

    def _save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        payload, path = dumps(self._serialize(data)), self._get_path(sig, data.codegen)
        try:
            self._impl.locator.ensure_cache_path()
            with self._cache_file._open_for_write(str(path)) as file:
                file.write(self._compute_digest(payload) + payload)
        except OSError as error:  # such as a full disk, which need not stop the flight
            logging.getLogger("trimtab").warning("The compiled code was not cached: %s", error)

    def _serialize(self, result: Any) -> tuple[Any, ...]:
        return self._impl.reduce(result)

    def _compute_digest(self, payload: bytes) -> bytes:
        return sha256(self._key + payload).digest()

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        argument_types, _ = sigutils.normalize_signature(signature)
        platform = (argument_types, codegen.magic_tuple(), sys.implementation.cache_tag)
        suffix = sha256(repr(platform).encode()).hexdigest()[:12]
        return Path(self.cache_path, f"{self._file_stem}.{suffix}.nbc")


def compile_cached(
    function: Callable[..., Any], signature: str, version: bytes, **options: Any
) -> Callable[..., Any]:
    """Do what `numba.njit(signature, cache=True, **options)` does, with a `CheckedCache`."""
    dispatcher: Any = numba.njit(**options)(function)
    if not config.DISABLE_JIT:
        name = f"{function.__module__}.{function.__name__}"
        dispatcher._cache = CheckedCache(function, name, version)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher
