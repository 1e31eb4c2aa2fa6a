# pyright: basic, reportAttributeAccessIssue=false
"""Compiles the marked functions into one cached entry point. Importing this imports numba."""

import operator
import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from typing import Any

from numba import njit, types
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.typing.templates import infer, infer_global, make_overload_template

from ..errors import InputError
from ..vectors import VALUE_TYPES
from .compile_cache import CheckedCache
from .decorators import MARKED, SPECIALIZED
from .linking import LinkingCompiler, UnlinkedCompiler
from .lowering import get_value_type, make_row_reader

# No reference counts or division checks, which are slow, and no fastmath, which changes the bits.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER_OPTIONS: Any = {
    **OPTIONS,
    "pipeline_class": UnlinkedCompiler,
    "nopython": True,
    "no_cpython_wrapper": True,
    "forceinline": False,
}
_INLINE_OPTIONS: Any = {**_INNER_OPTIONS, "forceinline": True}
_OPERATORS = {
    "__add__": (operator.add, operator.iadd),
    "__sub__": (operator.sub, operator.isub),
    "__mul__": (operator.mul, operator.imul),
    "__matmul__": (operator.matmul,),
}


class _ProgressListener(event.Listener):
    """Reports the fraction of the marked functions that numba has compiled."""

    def __init__(self, report_progress: Callable[[float], None]) -> None:
        self.report_progress, self.finished_functions = report_progress, set()

    def on_start(self, event: Any) -> None:
        self.report_progress(len(self.finished_functions) / (len(MARKED) + 1))

    def on_end(self, event: Any) -> None:
        self.finished_functions |= {event.data["dispatcher"].py_func} & MARKED.keys()


class _Implementations(dict[Any, Any]):
    """An overload's compiled bodies, by argument types and by the caller's fastmath setting.

    numba keys them by all of the caller's flags, and so compiles a function once for inlined
    callers and again for others. Only fastmath is inherited here.
    """

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._normalize_key(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(self._normalize_key(key), value)

    @staticmethod
    def _normalize_key(key: Any) -> Any:
        *arguments, flags = key
        return (*arguments, flags and frozenset(flags.fastmath.flags))


def _register_overload(function: Any, get_body: Callable[..., Any], options: Any) -> None:
    """Compile a call of `function` as a call of `get_body(*argument_types)`."""
    template = make_overload_template(function, get_body, options, strict=False, inline="never")
    template._impl_cache = _Implementations()
    infer(template)
    infer_global(function, types.Function(template))


def _register_operator(method: str, symbol: Callable[..., Any]) -> None:
    methods_by_type = {get_value_type(kind): vars(kind).get(method) for kind in VALUE_TYPES}
    _register_overload(symbol, lambda self, other: methods_by_type.get(self), _INLINE_OPTIONS)


@cache
def _register_operators() -> None:
    for method, symbols in _OPERATORS.items():
        for symbol in symbols:
            _register_operator(method, symbol)


@cache
def _register_function(function: Callable[..., Any]) -> None:
    options = _INNER_OPTIONS | MARKED[function]
    if get_implementation := SPECIALIZED.get(function):
        _register_overload(function, lambda *rows: get_implementation(rows[0].component), options)
    else:
        _register_overload(function, lambda *_, **__: function, options)


class _EntryCache(CheckedCache):
    def _serialize(self, result: Any) -> tuple[Any, ...]:
        """Omit the inner functions' environments, which are unused and would import modules."""
        *parts, _ = super()._serialize(result)
        return (*parts, ())


def compile_entry(
    function: Callable[[Any, int, int], int],
    root_type: type,
    name: str,
    checksum: bytes,
    report_progress: Callable[[float], None],
) -> Callable[[int, int, int], int]:
    """Return `function` compiled to take the address of a `root_type` row.

    `report_progress` is called only on a cache miss.
    """
    row_at = make_row_reader(root_type)

    def entry(address: int, job: int, amount: int) -> int:
        return function(row_at(address), job, amount)

    # Symbols are global to the process, which may load several programs from the cache.
    entry.__qualname__ = f"entry_{sha256(checksum).hexdigest()[:16]}"
    dispatcher: Any = njit(nogil=True, pipeline_class=LinkingCompiler, **OPTIONS)(entry)
    dispatcher._cache = _EntryCache(entry, name, checksum)
    signature = (types.int64, types.int64, types.int64)
    with global_compiler_lock:
        # `compile` would read the cache too, but only after importing all of numba's library.
        if cached := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
            return cached.entry_point
        _register_operators()
        for marked in list(MARKED):
            _register_function(marked)
        with event.install_listener("numba:compile", _ProgressListener(report_progress)):
            try:
                return dispatcher.compile(signature)
            except NumbaError as error:
                raise InputError(_summarize_error(error)) from error


def _summarize_error(error: NumbaError) -> str:
    """Return the innermost cause and its location: numba repeats it for every enclosing call."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    innermost = re.split(r"Failed in nopython mode pipeline.*\n", text)[-1]
    cause = " ".join(re.split(r"\n\s*\n", innermost.strip())[0].split())
    if cause.startswith("Untyped global name"):
        cause += "; mark a helper function with @inline or @compiled"
    location = re.search(r'File "(.+)", line (\d+)', innermost)
    prefix = f"{location[1]}, line {location[2]}: " if location else ""
    return f"{prefix}numba cannot compile this system: {cause:.400}"
