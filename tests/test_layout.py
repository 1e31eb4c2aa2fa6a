"""The package layers, and the absence of run-time import cycles."""

import ast
import tomllib
from graphlib import TopologicalSorter

from support import ROOT

LAYERS = [
    "assets",
    "engine",
    "components",
    "systems",
    "fileio",
    "game",
    "worlds",
    "aircraft",
    "sim",
    "computer",
    "lab",
    "sandbox",
    "cli",
]


def get_module_name(path):
    return (
        path.relative_to(ROOT)
        .with_suffix("")
        .as_posix()
        .removesuffix("/__init__")
        .replace("/", ".")
    )


PATHS = {get_module_name(path): path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
TREES = {name: ast.parse(path.read_bytes()) for name, path in PATHS.items()}


def iterate_imports(node, include_type_checking):
    """Yield every import under `node`, including lazy and function-level ones."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.expr):
            continue
        elif (
            include_type_checking
            or getattr(getattr(child, "test", None), "id", "") != "TYPE_CHECKING"
        ):
            yield from iterate_imports(child, include_type_checking)


def find_imported_modules(name, include_type_checking=False):
    """Return the modules of Trimtab, and the other top-level names, that module `name` imports."""
    package = PATHS[name].parent.relative_to(ROOT).parts
    modules = set()
    for node in iterate_imports(TREES[name], include_type_checking):
        for alias in node.names:
            if isinstance(node, ast.Import):
                modules.add(f"external:{alias.name}")
            elif not node.level:
                modules.add(f"external:{node.module}")
            else:
                parent = [*package[: len(package) - node.level + 1], *filter(None, [node.module])]
                submodule = ".".join([*parent, alias.name])
                modules.add(submodule if submodule in PATHS else ".".join(parent))
    return modules


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    directories = {path.parent.relative_to(ROOT).parts for path in PATHS.values()}
    assert set(listed) == {".".join(("trimtab", *parts)) for parts in directories} | {"trimtab"}


def test_package_imports_only_earlier_layers():
    for name in PATHS:
        allowed_layers = LAYERS[: LAYERS.index(name.split(".")[0]) + 1]
        for module in find_imported_modules(name, include_type_checking=True) & PATHS.keys():
            assert module.split(".")[0] in allowed_layers, f"{name} imports {module}"


def test_run_time_imports_have_no_cycle():
    graph = {name: find_imported_modules(name) & PATHS.keys() for name in PATHS}
    assert len(list(TopologicalSorter(graph).static_order())) == len(PATHS)  # or CycleError


def test_only_engine_jit_imports_numba_internals():
    importers = {
        name
        for name in PATHS
        for module in find_imported_modules(name, include_type_checking=True)
        if module.startswith(("external:numba.", "external:llvmlite"))
    }
    assert importers and all(name.startswith("engine.jit.") for name in importers), importers
