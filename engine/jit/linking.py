# pyright: basic, reportAttributeAccessIssue=false
"""Halves the compile time by optimising only the linked entry point.

By default numba links, optimises and generates machine code for each function together with its
callees, so code five calls deep is processed five times. Python only ever calls the entry point.
"""

from graphlib import TopologicalSorter
from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnlinkedLibrary(JITCodeLibrary):
    # Without machine code it cannot store an environment, which these functions never use.
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _LinkedLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        calls, pending = {}, list(self._linking_libraries)
        while pending:
            if (library := pending.pop()) not in calls:
                calls[library] = (
                    library._linking_libraries if isinstance(library, _UnlinkedLibrary) else []
                )
                pending += calls[library]
        # The linker drops a function that nothing calls yet, so every caller must come first.
        self._linking_libraries = list(TopologicalSorter(calls).static_order())[::-1]
        super().finalize()

    def _finalize_final_module(self) -> None:
        # Another program in this process may have a different function with the same symbol.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._finalize_final_module()


class UnlinkedCompiler(Compiler):
    """Compiles a function to LLVM IR, without linking or generating machine code."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _UnlinkedLibrary(target.codegen(), "inner"), *rest)


class LinkingCompiler(Compiler):
    """Compiles the entry point, and links every function that it reaches."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = _LinkedLibrary(target.codegen(), "entry")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)
