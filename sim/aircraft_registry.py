"""The aircraft of one simulation, and the handles of those that were removed from it."""

from bisect import bisect_left, insort
from collections.abc import Callable
from operator import attrgetter
from weakref import WeakValueDictionary

from ..components.craft import Craft
from ..components.telemetry import Telemetry
from ..components.world import World
from ..engine.ecs.entities import EntityGroup
from ..engine.ecs.tables import Component
from ..engine.ecs.write_log import WriteLog
from .aircraft import Aircraft
from .state import InvalidMapping

_STALE_WRITE_LOG = WriteLog()
_STALE_WRITE_LOG.writes = InvalidMapping(  # pyright: ignore[reportAttributeAccessIssue]
    "this component's aircraft was removed, or a rewind changed its parts; "
    "get the component again from plane.craft or plane.find"
)


class AircraftRegistry:
    """`on_change` is called whenever an aircraft is added, removed or given other components."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.aircraft: list[Aircraft] = []
        self.by_number: dict[int, Aircraft] = {}
        self.by_root: dict[Component, Aircraft] = {}
        self.world_row = World()  # shared by every aircraft
        self._no_telemetry, self._on_change = Telemetry(), on_change
        self._removed = WeakValueDictionary[tuple[int, int | None], Aircraft]()

    def add_aircraft(self, plane: Aircraft, entity_group: EntityGroup[Craft]) -> None:
        """Bind `plane` to `entity_group`, and register it, replacing any with its number."""
        if (current := self.by_number.get(plane.number)) and current is not plane:
            self.remove_aircraft(current)
        if plane.is_removed:
            insort(self.aircraft, plane, key=attrgetter("number"))
        elif plane.entity_group is not entity_group:
            self._destroy_entities(plane.entity_group)
        craft = entity_group.root
        craft.world, craft.telemetry = self.world_row, self._no_telemetry
        self.by_number[plane.number] = self.by_root[craft] = plane
        plane.bind_entities(entity_group)
        self._on_change()

    def remove_aircraft(self, plane: Aircraft) -> None:
        """Destroy the entities of `plane`, and make every use of its handle raise InputError."""
        self._destroy_entities(plane.entity_group)
        del self.by_number[plane.number], self.aircraft[self._find_index(plane)]
        self._removed[plane.number, plane.spawn_checksum] = plane
        plane.unbind_entities()
        self._on_change()

    def find_handle(self, number: int, spawn_checksum: int | None, name: str) -> Aircraft | None:
        """Return the handle, current or removed, of the aircraft that a snapshot describes.

        A number is reused after a rewind, so `spawn_checksum` must match too. Aircraft from
        format 1 have none, and are matched by `name`.
        """
        for plane in (self.by_number.get(number), self._removed.get((number, spawn_checksum))):
            if plane and plane.name == name:
                checksums = {plane.spawn_checksum, spawn_checksum}
                if len(checksums) == 1 or None in checksums:
                    return plane
        return None

    def _find_index(self, plane: Aircraft) -> int:
        index = bisect_left(self.aircraft, plane.number, key=attrgetter("number"))
        if self.aircraft[index : index + 1] == [plane]:
            return index
        return self.aircraft.index(plane)  # the caller has reordered the list

    def _destroy_entities(self, entity_group: EntityGroup[Craft]) -> None:
        del self.by_root[entity_group.root]
        entity_group.destroy_entities()
        entity_group.root.set_write_log(_STALE_WRITE_LOG)
