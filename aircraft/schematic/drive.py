"""Reduces the meshing of kinetic blocks to `driven_by`, working outward from the sources.

A craft's file gives a block one speed. For a block with two ports that is its output's, and its
input is written as a multiple of the speed of the block that drives it.
"""

from collections import deque
from dataclasses import dataclass, field

from .nbt import get_compound, get_number
from .shafts import COG_PORT_ROLES, SPLIT_SHAFT_ROLES, Port, get_end_port, iter_meshes
from .structure import BlockInstance, Cell, get_facing, reverse_direction

RelativeSpeed = tuple[Cell, float]  # a multiple of a block's speed
_MeshGraph = dict[Port, list[tuple[int, Port, float]]]  # mesh index, other port and ratio
_COG_TAG_KEYS = ("ExtraCogwheel", "SwivelCog")
_OTHER_PORT = {"+": "-", "-": "+", "shaft": "cog", "cog": "shaft"}


@dataclass
class DriveGraph:
    """The result of tracing rotation from the sources through the meshes."""

    # For each block that can rotate, its ratio to each driver.
    drivers: dict[Cell, dict[Cell, float]] = field(default_factory=dict)
    cog_driven: set[Cell] = field(default_factory=set)  # two-port blocks whose input is the cog
    speeds: dict[Port, RelativeSpeed] = field(default_factory=dict)
    # The port whose speed the game saves, and the factor from that port's speed.
    input_ports: dict[Cell, tuple[Port, float]] = field(default_factory=dict)
    # Sources that fixed gearing couples to another source.
    coupled_sources: dict[Cell, RelativeSpeed] = field(default_factory=dict)
    unsupported_loops: list[Cell] = field(default_factory=list)

    def get_saved_speeds(
        self, instances: dict[Cell, BlockInstance]
    ) -> list[tuple[Cell, float, RelativeSpeed | None]]:
        """Return the cell, saved rpm and traced relative speed of each non-zero saved speed.

        Saved speeds are only used for this comparison.
        """
        saved_speeds = []
        for cell, instance in instances.items():
            port, factor = self.input_ports.get(cell, ((cell, "shaft"), 1.0))
            if instance.block.role in COG_PORT_ROLES:
                port = (cell, "shaft")
            tags = [
                (port, instance.block_entity),
                *(
                    ((cell, "cog"), get_compound(instance.block_entity, key))
                    for key in _COG_TAG_KEYS
                ),
            ]
            for port, tag in tags:
                if rpm := get_number(tag, "Speed"):
                    speed = self.speeds.get(port)
                    saved_speeds.append((cell, rpm, speed and (speed[0], speed[1] * factor)))
        return saved_speeds


def trace_drive(instances: dict[Cell, BlockInstance], sources: list[Cell]) -> DriveGraph:
    """Trace rotation through `instances`, breadth first from the cells in `sources`."""
    drive, edges = DriveGraph(), list(iter_meshes(instances))
    graph: _MeshGraph = {}
    for edge_index, (first_port, other, ratio) in enumerate(edges):
        graph.setdefault(first_port, []).append((edge_index, other, ratio))
        graph.setdefault(other, []).append((edge_index, first_port, 1 / ratio))
    drive.coupled_sources = _find_coupled_sources(graph, instances, sources)
    pending, visited_edges = deque[Port](), set[int]()
    for cell in sources:
        drive.drivers[cell], drive.speeds[cell, "shaft"] = {}, (cell, 1.0)
        pending.append((cell, "shaft"))
    while pending:
        port = pending.popleft()
        for edge, other, ratio in graph.get(port, ()):
            if edge not in visited_edges:
                visited_edges.add(edge)
                driver, factor = drive.speeds[port]
                if other in drive.speeds:
                    _close_loop(drive, instances, (driver, factor * ratio), drive.speeds[other])
                else:
                    pending += _drive_port(
                        drive, instances[other[0]], other, (driver, factor * ratio), port[0]
                    )
    return drive


def _find_coupled_sources(
    graph: _MeshGraph,
    instances: dict[Cell, BlockInstance],
    sources: list[Cell],
) -> dict[Cell, RelativeSpeed]:
    """Return the relative speed of each source that fixed gearing couples to an earlier source."""
    speeds: dict[Port, RelativeSpeed] = {}
    for source in sources:
        pending: list[tuple[Port, float]] = [((source, "shaft"), 1.0)]
        while pending:
            port, factor = pending.pop()
            if port not in speeds:
                speeds[port] = source, factor
                pending += [(other, factor * ratio) for _, other, ratio in graph.get(port, ())]
                instance = instances[port[0]]
                if instance.block.role == "clutch" and not instance.is_set("powered"):
                    pending.append(((port[0], _OTHER_PORT[port[1]]), factor))
    return {cell: speeds[cell, "shaft"] for cell in sources if speeds[cell, "shaft"][0] != cell}


def _drive_port(
    drive: DriveGraph, instance: BlockInstance, port: Port, speed: RelativeSpeed, from_cell: Cell
) -> list[Port]:
    """Drive `port` at `speed` from `from_cell`. Return the ports that rotate as a result."""
    (cell, side), role = port, instance.block.role
    x, y, z = (a - b for a, b in zip(from_cell, cell, strict=True))
    if role == "torsion_spring" and (x, y, z) != reverse_direction(get_facing(instance.block)):
        return []
    drive.speeds[port] = speed
    if role == "swivel_bearing" and side == "shaft":  # only the cog drives the bearing
        return [port]
    drive.drivers[cell] = {speed[0]: speed[1]}
    drive.input_ports[cell] = port, get_end_port(instance, (x, y, z))[1]
    if role not in (*SPLIT_SHAFT_ROLES, *COG_PORT_ROLES) or role == "swivel_bearing":
        drive.speeds[port] = (cell, 1.0)
        return [port]
    drive.cog_driven |= {cell} if side == "cog" else set()
    drive.speeds[output := (cell, _OTHER_PORT[side])] = (cell, 1.0)
    return [port, output]


def _close_loop(
    drive: DriveGraph,
    instances: dict[Cell, BlockInstance],
    first: RelativeSpeed,
    second: RelativeSpeed,
) -> None:
    """Record that the speeds `first` and `second` must be equal.

    A switching block would also apply its ratio to the new link, so it cannot be the driven end.
    """
    if first[0] == second[0]:
        return
    for (driver, factor), (driven, driven_factor) in ((first, second), (second, first)):
        role = instances[driven].block.role
        if role == "swivel_bearing" or role not in (*SPLIT_SHAFT_ROLES, *COG_PORT_ROLES):
            drive.drivers[driven].setdefault(driver, factor / driven_factor)
            return
    drive.unsupported_loops.append(second[0])
