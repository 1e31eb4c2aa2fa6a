"""Builds a root component and its stages from plugins. Built-in systems are a plugin too.

A stage is a function whose body is generated: one call for each system registered for it. Compiled
code therefore pays nothing for the registry.
"""

import keyword
import re
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

from ..errors import InputError, make_unknown_name_error, prefix_errors
from ..jit.decorators import SYSTEMS, AnyFunction, specialize
from .fields import Storage
from .tables import Component, Table

_STAGE_PARAMETERS: dict[Enum, tuple[str, ...]] = {}  # after the root


class Conditional(NamedTuple):
    """Systems that are skipped while the tables of all `component_types` are empty."""

    component_types: tuple[type[Component], ...]
    systems: tuple[AnyFunction | Conditional, ...]


def run_if(
    component_types: type[Component] | UnionType, *systems: AnyFunction | Conditional
) -> Conditional:
    """Run `systems` only if the root has a row of `component_types`: a type, or `A | B`."""
    return Conditional(get_args(component_types) or (component_types,), systems)  # pyright: ignore


@dataclass(frozen=True, eq=False)
class Plugin:
    """Components and systems that extend a simulation. Stored files refer to it by `name`.

    `components` maps the name of each new table to its component type. `systems` lists the systems
    of each stage in order. `on_spawn` is called with each new aircraft, before it is trimmed.
    """

    name: str
    components: Mapping[str, type[Component]] = field(default_factory=dict)
    systems: Mapping[Any, Sequence[AnyFunction | Conditional]] = field(default_factory=dict)
    on_spawn: Callable[[Any], object] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"\w[\w.-]{0,59}", self.name):
            raise InputError(
                f"plugin name {self.name!r:.80} must be 1 to 60 letters, digits, '_', '.' or '-'"
            )
        with prefix_errors(f"plugin '{self.name}'"):
            if not isinstance(self.components, Mapping) or not isinstance(self.systems, Mapping):
                raise InputError(
                    "`components` and `systems` must be dicts, such as {'parachutes': Parachute} "
                    "and {Stage.FORCES: [add_drag]}"
                )
            for name, kind in self.components.items():
                if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
                    raise InputError(f"table name {name!r:.60} must be a Python identifier")
                if not (isinstance(kind, type) and issubclass(kind, Component) and kind.width):
                    raise InputError(
                        f"table '{name}' needs a subclass of Component with a numeric field, "
                        f"not {kind!r:.60}"
                    )
            for key, systems in self.systems.items():
                if key not in _STAGE_PARAMETERS:
                    stages = ", ".join(map(str, _STAGE_PARAMETERS))
                    raise InputError(f"{key!r:.60} is not a stage; the stages are {stages}")
                if not isinstance(systems, list | tuple) or isinstance(systems, Conditional):
                    raise InputError(f"{key} needs a list of systems, not {systems!r:.60}")


class Root(Component):
    """A component whose class records the plugins that its stages run, in order."""

    plugins: ClassVar[tuple[Plugin, ...]] = ()


def stage[Function: AnyFunction](key: Enum, inline: bool = False) -> Callable[[Function], Function]:
    """Declare the function that runs the systems registered for `key`.

    Its first parameter is a `Root`. A system receives the others by naming them.
    """

    def decorate(declaration: Function) -> Function:
        _STAGE_PARAMETERS[key] = tuple(_get_parameters(declaration))[1:]
        return specialize(partial(_generate_stage, key), inline)(declaration)

    return decorate


@cache
def extend_root[Base: Root](base: type[Base], plugins: tuple[Plugin, ...]) -> type[Base]:
    """Return the subclass of `base` that has the tables and systems of `plugins` too."""
    if not plugins:
        return base
    plugin_names = [plugin.name for plugin in (*base.plugins, *plugins)]
    table_names, new_tables = dict(get_table_names(base)), {}
    for plugin in plugins:
        with prefix_errors(f"plugin '{plugin.name}'"):
            if plugin_names.count(plugin.name) > 1:
                raise InputError("another plugin has the same name; pass each plugin once")
            for name, kind in plugin.components.items():
                if name in new_tables or hasattr(base, name):
                    raise InputError(f"the table name '{name}' is already in use; choose another")
                if kind in table_names:
                    raise InputError(f"{kind.__name__} already has the table '{table_names[kind]}'")
                table_names[kind], new_tables[name] = name, Table[kind]
    for kind in table_names:
        for column in kind.fields.values():
            if column.reference and column.reference.table not in table_names.values():
                with prefix_errors(f"{kind.__name__}.{column.name}"):
                    raise make_unknown_name_error(
                        "table", column.reference.table, table_names.values()
                    )
    root_type = make_subclass(base, new_tables)
    root_type.plugins = (*base.plugins, *plugins)
    for key in _STAGE_PARAMETERS:  # so that a wrong system is reported now, and not by numba
        _generate_stage(key, root_type)
    return root_type


def make_subclass[Base: Component](base: type[Base], annotations: dict[str, Any]) -> type[Base]:
    """Return a subclass of `base` with the fields in `annotations` added or retyped."""
    body = {"__annotations__": annotations, "__module__": base.__module__, "_base": base}
    return type(base)(base.__name__, (base,), body)  # pyright: ignore


def get_declared_type(kind: type[Component]) -> type[Component]:
    """Return the class that users import: the base if `make_subclass` made `kind`, or else it."""
    return vars(kind).get("_base", kind)


@cache
def get_table_names(root_type: type[Component]) -> dict[type, str]:
    """Return the name of each table of `root_type` by component type, in declaration order."""
    return {f.kind: f.name for f in root_type.fields.values() if f.storage is Storage.TABLE}


def locate_row(root: Component, row: Component) -> tuple[int, int]:
    """Return the index of `row`'s table among `root`'s, and its index in that table."""
    return list(get_table_names(type(root))).index(
        type(row)
    ), row.row_index  # compiled by jit/lowering.py


def get_parameter_types(function: AnyFunction) -> dict[str, Any]:
    """Return its annotations, which may use names that are imported only for type checking."""
    return get_type_hints(function, format=Format.FORWARDREF)


def _generate_stage(key: Enum, root_type: type[Root]) -> AnyFunction:
    name, namespace = f"run_{key.name.lower()}", {"__name__": __name__}
    lines = [f"def {name}({', '.join(('root', *_STAGE_PARAMETERS[key]))}):"]
    for plugin in root_type.plugins:
        with prefix_errors(f"plugin '{plugin.name}'"):
            lines += _generate_calls(plugin.systems.get(key, ()), key, root_type, namespace)
    exec(compile("\n".join([*lines, "    return"]), f"<{key}>", "exec"), namespace)
    return namespace[name]  # pyright: ignore


def _generate_calls(
    systems: Iterable[Any], key: Enum, root_type: type[Root], namespace: dict[str, Any]
) -> Iterator[str]:
    """Yield indented lines of source, and add the objects that they name to `namespace`."""

    def bind_value(value: Any) -> str:
        namespace[name := f"value_{len(namespace)}"] = value
        return name

    def format_table(kind: type) -> str:
        if kind not in get_table_names(root_type):
            raise InputError(f"{kind!r:.80} has no table; add it to a plugin's `components`")
        return f"root.{get_table_names(root_type)[kind]}"

    for entry in systems:
        if isinstance(entry, Conditional):
            yield f"    if {' + '.join(f'len({format_table(k)})' for k in entry.component_types)}:"
            body = list(_generate_calls(entry.systems, key, root_type, namespace)) or ["    pass"]
            yield from (f"    {line}" for line in body)
            continue
        function, fixed = (entry.func, entry.keywords) if type(entry) is partial else (entry, {})
        label = getattr(function, "__name__", repr(function))
        if not callable(function) or function not in SYSTEMS:
            raise InputError(f"{label:.60} in {key} must be a function decorated with @system")
        arguments = ["root"]
        for name in _get_parameters(function)[1:]:
            if name in fixed:
                arguments.append(bind_value(fixed[name]))
            elif name in _STAGE_PARAMETERS[key]:
                arguments.append(name)
            elif get_origin(hint := get_parameter_types(function).get(name)) is Table:
                arguments.append(format_table(*get_args(hint)))
            else:
                provided = "".join(f"`{other}` or " for other in _STAGE_PARAMETERS[key])
                raise InputError(
                    f"{label} has the parameter `{name}`, but after the first, {key} only "
                    f"provides {provided}a parameter annotated as Table[...]"
                )
        yield f"    {bind_value(function)}({', '.join(arguments)})"


def _get_parameters(function: AnyFunction) -> list[str]:
    return list(function.__code__.co_varnames[: function.__code__.co_argcount])
