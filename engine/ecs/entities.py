"""Entities: esper holds the views, and their rows stay packed in the root's tables."""

import itertools
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import esper

from ..errors import InputError
from .fields import NONE, Field, RowOf, Storage
from .registry import get_declared_type, get_table_names
from .tables import Component, Table
from .write_log import WriteLog

_ESPER_LOCK = threading.RLock()  # esper's current world is module state, shared by every thread
_WORLD_IDS = itertools.count()

Parts = dict[int, tuple[Component, ...]]  # each entity's components


class _Unused:
    """A component type that no entity has."""


class EntityWorld:
    """One esper world. Inside `with entity_world:`, esper's functions see this world's entities.

    `on_open` is called on entering such a block. `on_edit` is called, with this world current, if
    the block has added or deleted entities or components: at its end, or at `apply_edits`.
    """

    def __init__(
        self, on_open: Callable[[], None] | None = None, on_edit: Callable[[], None] | None = None
    ) -> None:
        self._name = f"trimtab-{next(_WORLD_IDS)}"
        self._outer_world_names: list[str] = []
        self._on_open, self._on_edit = on_open, on_edit
        self._edit_token: object = None
        self._is_applying = False
        self.open_count = 0  # of nested `with` blocks
        self.write_log = WriteLog()
        with self.activate():
            weakref.finalize(self, esper.delete_world, self._name).atexit = False

    def __enter__(self) -> None:
        self._switch_in()
        if not self.open_count:
            self._edit_token = _get_edit_token()
            if self._on_open:
                self._on_open()
        self.open_count += 1

    def __exit__(self, *_: object) -> None:
        try:
            self._apply_edits()
        finally:
            self.open_count -= 1
            self._switch_out()

    def apply_edits(self) -> None:
        """Call `on_edit` now if a `with` block is open and has made edits."""
        if self.open_count:
            self._switch_in()
            try:
                self._apply_edits()
            finally:
                self._switch_out()

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Make this world current for edits that the tables already reflect."""
        self._switch_in()
        was_unedited = self.open_count and _get_edit_token() is self._edit_token
        try:
            yield
        finally:
            if was_unedited:
                self._edit_token = _get_edit_token()
            self._switch_out()

    def _apply_edits(self) -> None:
        # esper would raise at every later call if an id had been deleted twice.
        if dead_entities := esper._dead_entities:
            dead_entities.intersection_update(esper.get_entities())
            esper.clear_dead_entities()
        if self._on_edit and not self._is_applying and _get_edit_token() is not self._edit_token:
            self._is_applying = True
            try:
                self._on_edit()
            finally:
                self._is_applying, self._edit_token = False, _get_edit_token()

    def _switch_in(self) -> None:
        _ESPER_LOCK.acquire()
        self._outer_world_names.append(esper.current_world)
        esper.switch_world(self._name)

    def _switch_out(self) -> None:
        esper.switch_world(self._outer_world_names.pop())
        _ESPER_LOCK.release()


def _get_edit_token() -> object:
    """esper returns the same cached list for a query until an entity or a component changes."""
    return esper.get_component(_Unused)


class EntityGroup[Root: Component]:
    """A root's entity, with its inline components, and an entity for each part in its tables."""

    def __init__(self, entity_world: EntityWorld, root: Root) -> None:
        self.entity_world, self.root = entity_world, root
        self.parts: Parts = {}
        self._entity_by_component: dict[Component, int] = {}
        self._changed_tables: dict[str, Table[Any]] = {}
        root.set_write_log(entity_world.write_log)
        with entity_world.activate():
            self.entity = self._create_root_entity()

    def list_root_components(self) -> list[Component]:
        """Return the components of the root's entity: the root, and those inline in it."""
        fields = (f for f in self.root.fields.values() if f.storage is Storage.INLINE)
        return [self.root, *(getattr(self.root, field.name) for field in fields)]

    def add(self, parts: Iterable[Iterable[Component]]) -> list[int]:
        """Create an entity for each group of components, appending any row that has no table."""
        parts = [tuple(part) for part in parts]
        self._append_rows(itertools.chain.from_iterable(parts))
        return self.register_entities(parts)

    def register_entities(self, parts: Iterable[Iterable[Component]]) -> list[int]:
        """Create an entity for each group of rows that are already packed in their tables."""
        entities = []
        with self.entity_world.activate():
            for part in map(tuple, parts):
                entities.append(entity := esper.create_entity(*part))
                self.parts[entity] = part
                for component in part:
                    self._entity_by_component[component] = entity
        return entities

    def copy_into(self, entity_world: EntityWorld) -> EntityGroup[Root]:
        """Return a deep copy of this group, with new entities in `entity_world`."""
        clone = EntityGroup(entity_world, self.root.copy())
        rows = {kind: get_table(clone.root, kind).rows for kind in get_table_names(type(self.root))}
        clone.register_entities(
            [rows[type(c)][c.row_index] for c in part] for part in self.parts.values()
        )
        return clone

    def validate_components(self, components: Iterable[Component]) -> None:
        """Raise InputError unless each is new, has a table, and refers only to rows that exist."""
        for component in components:
            name = type(component).__name__
            if type(component) not in get_table_names(type(self.root)):
                raise InputError(
                    f"the component type {name} has no table; list it in a plugin's `components`, "
                    "and give that plugin to the simulation"
                )
            if component.get_root() is not component:
                raise InputError(f"this {name} is already in use; add a new one, or a copy()")
            for owner in (component, *component.iterate_children()):
                for field, target in _get_reference_fields(type(owner)):
                    index, count = (
                        getattr(owner, field.name),
                        len(getattr(self.root, target.table)),
                    )
                    if not (0 <= index < count or (index == NONE and target.optional)):
                        raise InputError(
                            f"{type(owner).__name__}.{field.name}={index} is out of range: "
                            f"the table '{target.table}' has {count} rows"
                        )

    def find_with_dependants(self, entities: Iterable[int]) -> set[int]:
        """Return `entities` and every entity that has a required reference to their rows."""
        return self.parts.keys() - self.predict_parts(dict.fromkeys(entities, ())).keys()

    def predict_parts(self, changes: Parts) -> Parts:
        """Return `parts` as `replace_parts(changes)` would leave it."""
        parts = self.parts | changes
        entity_of = {component: entity for entity, part in parts.items() for component in part}
        dependants: dict[Component, list[int]] = {}
        for owner, field, target in self.list_references(entity_of):
            if field.reference and not field.reference.optional:
                dependants.setdefault(target, []).append(entity_of[owner])
        retained = {component for part in changes.values() for component in part}
        removed = [c for entity in changes for c in self.parts.get(entity, ()) if c not in retained]
        while removed:
            for entity in dependants.get(removed.pop(), ()):
                removed += parts.pop(entity, ())
        return {entity: part for entity, part in parts.items() if part or entity not in changes}

    def replace_parts(self, changes: Parts) -> None:
        """Give entities the components that esper already has for them, which must be valid.

        A row that no entity keeps is removed, with every entity that requires it.
        """
        dependants = {e for e, part in (self.parts | changes).items() if part}
        dependants -= self.predict_parts(changes).keys()
        released = [component for entity in changes for component in self.parts.get(entity, ())]
        for entity, part in changes.items():
            if part:
                self.parts[entity] = part
            else:
                del self.parts[entity]
        retained = {component: entity for entity, part in changes.items() for component in part}
        self._entity_by_component |= retained
        self._append_rows(retained)
        orphans = self.register_entities(
            [[component for component in released if component not in retained]]
        )
        self.remove([*dependants, *orphans])

    def restore_entities(self) -> None:
        """Undo edits made through esper. An entity that was deleted returns with a new id."""
        with self.entity_world.activate():
            if esper.entity_exists(self.entity):
                _set_components(self.entity, self.list_root_components())
            else:
                self.entity = self._create_root_entity()
            parts, self.parts = self.parts, {}
            for entity, part in parts.items():
                if esper.entity_exists(entity):
                    _set_components(entity, part)
                    self.parts[entity] = part
                else:
                    self.register_entities([part])

    def remove(self, entities: Collection[int]) -> None:
        """Remove `entities`, which must include their dependants, and update row references."""
        references = self.list_references() if entities else []
        with self.entity_world.activate():
            for entity in entities:
                for component in self.parts.pop(entity):
                    del self._entity_by_component[component]
                    table = get_table(self.root, type(component))
                    self._changed_tables[table.field.name] = table
                    component.row_index = NONE
                esper.delete_entity(entity, immediate=True)
        for table in self._changed_tables.values():
            table.replace_rows(row for row in table if row.row_index != NONE)
        for owner, field, target in references:
            if getattr(owner, field.name) != target.row_index:
                setattr(owner, field.name, target.row_index)
        self._pack_tables()

    def find[Kind: Component](self, kind: type[Kind]) -> list[tuple[int, Kind]]:
        """Return (entity, component) for each component of type `kind`, in insertion order."""
        rows = get_table(self.root, kind)
        return [
            (self._entity_by_component[row], row)
            for row in rows
            if row in self._entity_by_component
        ]

    def destroy_entities(self) -> None:
        """Delete every entity from the esper world. The rows keep their last values."""
        with self.entity_world.activate():
            for entity in filter(esper.entity_exists, (self.entity, *self.parts)):
                esper.delete_entity(entity, immediate=True)

    def list_references(
        self, components: Iterable[Component] | None = None
    ) -> list[tuple[Component, Field, Component]]:
        """Return (owner, field, target row) for each reference, or raise IndexError."""
        return find_references(
            self.root, self.root.iterate_children() if components is None else components
        )

    def _create_root_entity(self) -> int:
        entity = esper.create_entity(*self.list_root_components()[1:])
        esper.add_component(entity, self.root, get_declared_type(type(self.root)))
        return entity

    def _append_rows(self, components: Iterable[Component]) -> None:
        components = list(components)
        tables = {kind: get_table(self.root, kind) for kind in set(map(type, components))}
        for component in components:
            if component.row_index == NONE:
                tables[type(component)].append(component)
        self._changed_tables |= {table.field.name: table for table in tables.values()}
        self._pack_tables()

    def _pack_tables(self) -> None:
        for table in self._changed_tables.values():
            table.pack()
        self._changed_tables.clear()


def _set_components(entity: int, components: Iterable[Component]) -> None:
    for component in esper.components_for_entity(entity):
        if isinstance(component, Component):
            esper.try_remove_component(entity, get_declared_type(type(component)))
    for component in components:
        esper.add_component(entity, component, get_declared_type(type(component)))


def find_references(
    root: Component, components: Iterable[Component]
) -> list[tuple[Component, Field, Component]]:
    """Return each reference of `components` with its row in `root`, or raise IndexError."""
    return [
        (owner, field, getattr(root, to.table)[row])
        for owner in components
        for field, to in _get_reference_fields(type(owner))
        if (row := getattr(owner, field.name)) != NONE or not to.optional
    ]


def get_table[Kind: Component](root: Component, kind: type[Kind]) -> Table[Kind]:
    """Return the table of `root` whose rows have the type `kind`."""
    return getattr(root, get_table_names(type(root))[kind])


@cache
def _get_reference_fields(kind: type[Component]) -> list[tuple[Field, RowOf]]:
    return [(field, field.reference) for field in kind.fields.values() if field.reference]
