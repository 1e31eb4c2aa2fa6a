"""Finds the plugins of a simulation: those that it is given, or else the process's defaults.

Only a path that the user supplies is imported. Stored files name plugins, and those names are only
compared with the names of plugins that are already loaded.
"""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..engine.ecs.registry import Plugin
from ..engine.errors import InputError, prefix_errors
from ..engine.jit.fingerprint import hash_code

# The defaults are in the environment, so that worker processes inherit them.
PLUGINS_VARIABLE = "TRIMTAB_PLUGINS"

PluginPath = str | os.PathLike[str]
PluginSources = Sequence[Plugin | PluginPath] | None


def resolve_plugins(sources: PluginSources) -> tuple[Plugin, ...]:
    """Return the plugins in `sources`, loading those given as paths. None means the defaults."""
    if sources is None:
        sources = _get_default_paths()
    if not isinstance(sources, list | tuple):
        raise InputError(f"plugins must be a list, such as [plugin], not {sources!r:.60}")
    plugins = (item if isinstance(item, Plugin) else load_plugin(item) for item in sources)
    return tuple(dict.fromkeys(plugins))


def select_plugins(names: Any, available: Sequence[Plugin]) -> tuple[Plugin, ...]:
    """Return the plugins that a file names, in its order. Raise InputError if any is missing."""
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"plugins must be a list of names, not {names!r:.60}")
    plugins_by_name = {plugin.name: plugin for plugin in available}
    if missing := [f"{name!r:.70}" for name in dict.fromkeys(names) if name not in plugins_by_name]:
        raise InputError(
            f"needs the plugin{'s' * (len(missing) > 1)} {', '.join(missing[:10])}; load the "
            "plugin's file with `trimtab --plugin FILE ...`, or pass `plugins=[...]` in Python"
        )
    return tuple(plugins_by_name[name] for name in dict.fromkeys(names))


@contextmanager
def use_plugins(*paths: PluginPath) -> Iterator[None]:
    """Add the plugins in the files at `paths` to the defaults of this process and its workers."""
    for path in paths:
        load_plugin(path)
    previous = os.environ.get(PLUGINS_VARIABLE)
    absolute_paths = [str(Path(path).resolve()) for path in (*_get_default_paths(), *paths)]
    os.environ[PLUGINS_VARIABLE] = os.pathsep.join(absolute_paths)
    try:
        yield
    finally:
        if previous is None:
            del os.environ[PLUGINS_VARIABLE]
        else:
            os.environ[PLUGINS_VARIABLE] = previous


def load_plugin(path: PluginPath) -> Plugin:
    """Import the Python file at `path`, unless it is already imported, and return its `plugin`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a plugin must be a Plugin or the path of a .py file, not {path!r:.60}")
    with prefix_errors(os.fspath(path)):
        if Path(path).suffix != ".py" or not Path(path).is_file():
            raise InputError("is not a Python file; give the path of the plugin's .py file")
        plugin = getattr(_import_file(Path(path).resolve()), "plugin", None)
        if not isinstance(plugin, Plugin):
            raise InputError('defines no plugin; add a line such as `plugin = Plugin("name", ...)`')
    return plugin


def hash_default_plugins() -> list[str]:
    """Return a checksum of each default plugin, for results that are kept between runs."""
    return [
        sha256(Path(path).read_bytes() + hash_code(vars(load_plugin(path)))).hexdigest()
        for path in _get_default_paths()
    ]


def _get_default_paths() -> list[str]:
    return [path for path in os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep) if path]


@cache
def _import_file(path: Path) -> ModuleType:
    """Share the module with `import NAME`, so that both give the same component classes."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.endswith(path.name) and Path(file).resolve() == path:
            return module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for sibling modules; last, so that it shadows none
    name = path.stem
    existing = name.isidentifier() and name not in sys.modules and find_spec(name)
    if not existing or Path(existing.origin or "").resolve() != path:
        name = f"trimtab_plugin_{len(sys.modules)}"
    spec: Any = spec_from_file_location(name, path)
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f"line {frame.lineno}: " for frame in frames if frame.filename == str(path)]
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{''.join(lines[-1:])}{cause}") from error
    return module
