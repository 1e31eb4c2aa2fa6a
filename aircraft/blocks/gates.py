"""Builds the inputs and gates of a craft's `signals` and `redstone` tables."""

import math

from ...components.body import HULL_FRAME, Frame
from ...components.craft import Craft
from ...components.inputs import Input, Mixer
from ...components.parts import Label
from ...components.redstone import Gate, Logic
from ...components.stress_network import Shaft
from ...engine.ecs.entities import EntityGroup
from ...engine.errors import InputError, make_unknown_name_error, prefix_errors
from ...engine.vectors import Vec3, rotate_inverse
from ...game.axes import from_game_world
from ...game.states import DIRECTIONS, parse_state
from ..mixers import connect_mixer, index_inputs
from .format import BlockCraft, RedstoneLine

_GAUGE_LOGIC_BY_SUFFIX = {
    "torsion_spring": Logic.ANGLE,
    "portable_engine": Logic.FUEL,
    "sequenced_gearshift": Logic.SEQUENCE,
    "speedometer": Logic.SPEED,
    "stressometer": Logic.STRESS,
}
GAUGE_TARGET_SUFFIXES = tuple(_GAUGE_LOGIC_BY_SUFFIX)  # of the block ids that a gauge can read


def add_redstone_lines(craft: Craft, definition: BlockCraft) -> None:
    """Add an input for each signal and redstone line, and the gates that set them."""
    inputs = {
        name: Input(name=name, minimum=signal.min, maximum=signal.max, value=signal.start)
        for name, signal in definition.signals.items()
    }
    for name, line in definition.redstone.items():
        inputs.setdefault(name, Input(name=name, maximum=line.max, value=line.start))
    for line_input in inputs.values():
        craft.inputs.append(line_input)
    gates, tapped_indices, input_indices = [], set[int](), index_inputs(craft)
    for name, signal in definition.signals.items():
        if signal.follows:
            with prefix_errors(f"signals.{name}.follows"):
                gate = Gate(
                    line=inputs[name].row_index, logic=Logic.TAP if signal.taps else Logic.FOLLOW
                )
                gate.update(feeds=_make_mixers(input_indices, [signal.follows]), tapped=signal.taps)
                gate.low = signal.start
            gates.append(gate)
            tapped_indices |= {gate.line} if signal.taps else set()
    for name, line in definition.redstone.items():
        with prefix_errors(f"redstone.{name}"):
            gates.append(gate := _make_gate(craft, input_indices, inputs[name].row_index, line))
        gate.tapped = any(
            term.input in tapped_indices for feed in gate.feeds for term in feed.terms
        )
        tapped_indices |= {gate.line} if gate.tapped else set()
    craft.update(gates=gates)


def mount_gates(entity_group: EntityGroup[Craft], definition: BlockCraft) -> None:
    """Resolve each gate's `on` and `reads` ids to row indices. Call it after adding the blocks."""
    if not any(line.on or line.reads for line in definition.redstone.values()):
        return
    labels = dict(entity_group.find(Label))
    frames = {labels[entity].name: frame.row_index for entity, frame in entity_group.find(Frame)}
    shafts = {
        labels[e].name: (s.row_index, labels[e].kind)
        for e, s in entity_group.find(Shaft)
        if e in labels
    }
    gates = list(entity_group.root.gates)[-len(definition.redstone) :]
    for gate, (name, line) in zip(gates, definition.redstone.items(), strict=True):
        with prefix_errors(f"redstone.{name}"):
            if line.on and line.on not in frames:
                raise InputError(f"on: {make_unknown_name_error('bearing', line.on, frames)}")
            gate.frame = frames[line.on] if line.on else HULL_FRAME
            if line.gate != "gauge":
                continue
            if line.reads not in shafts:
                raise InputError(
                    f"reads: {make_unknown_name_error('id', str(line.reads), filter(None, shafts))}"
                )
            gate.shaft, text = shafts[line.reads]
            logics = [
                _GAUGE_LOGIC_BY_SUFFIX[suffix]
                for suffix in GAUGE_TARGET_SUFFIXES
                if parse_state(text)[0].endswith(suffix)
            ]
            if not logics:
                raise InputError(
                    f"reads: '{line.reads}' cannot be measured; "
                    f"a gauge reads one of: {', '.join(GAUGE_TARGET_SUFFIXES)}"
                )
            gate.logic = logics[0]


def _make_mixers(input_indices: dict[str, int], mixes: list[dict[str, float]]) -> list[Mixer]:
    mixers = [Mixer() for _ in mixes]
    for mixer, mix in zip(mixers, mixes, strict=True):
        connect_mixer(input_indices, mixer, mix)
    return mixers


def _make_gate(
    craft: Craft, input_indices: dict[str, int], line_index: int, line: RedstoneLine
) -> Gate:
    logic = Logic.ANGLE if line.gate == "gauge" else Logic[line.gate.upper()]
    gate = Gate(line=line_index, logic=logic, frame=HULL_FRAME, inverted=line.inverted)
    gate.update(delay_ticks=line.delay_ticks, period_ticks=line.period_ticks)
    gate.update(
        feeds=_make_mixers(input_indices, line.feeds), sides=_make_mixers(input_indices, line.sides)
    )
    to_grid = craft.inertial.to_grid
    if line.at:
        gate.position_m = rotate_inverse(to_grid, Vec3(*(corner + 0.5 for corner in line.at)))
    if line.target:
        gate.target_m = from_game_world(Vec3(*(corner + 0.5 for corner in line.target)))
    if line.toward:
        gate.vector = rotate_inverse(to_grid, Vec3(*DIRECTIONS[line.toward]))
        gate.normal = rotate_inverse(to_grid, Vec3(*DIRECTIONS[line.facing]))
    gate.low, gate.high = line.between_m or (0.0, 1.0)
    gate.high = {
        "tilt": math.radians(line.limit_deg),
        "velocity": line.limit_mps,
        "optical": line.range_m + 0.5,
        "gauge": -1.0 if line.inverted else 1.0,
    }.get(line.gate, gate.high)
    return gate
