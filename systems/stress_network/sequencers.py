"""Sequenced gearshifts, which execute a list of instructions at each pulse, by Create's rules.

Reads: `sequencers`, their signals, `links`, `shafts` and `rules.bearing`.
Writes: each sequencer's state, and its shaft's `gear_ratio` and `tick_fraction`.

With the default constants, each tick reduces the remaining amount of an instruction by

    TURN_DEG:  0.3°·|rpm|        TURN_M:  |rpm|/512 m        WAIT_TICKS:  1

where rpm is the output's speed. Gears are set before the stress network is solved, and progress is
counted after. In the last tick of a turn `tick_fraction` is below 1, so that bearings stop exactly.
"""

from ...components.craft import Craft
from ...components.kinematics import evaluate_mixer
from ...components.stress_network import Opcode, Sequencer
from ...engine.jit.decorators import compiled, inline

M_PER_TICK_PER_RPM = 1.0 / 512.0  # of a piston
OVERRUN_TICKS = 2  # a sequenced gearshift keeps turning this long after its bearings stop


@inline
def _is_driven(craft: Craft, sequencer: Sequencer) -> bool:
    is_driven = False
    for link in craft.links:
        is_driven |= (
            link.driven == sequencer.shaft and craft.shafts[link.driver].intended_rpm != 0.0
        )
    return is_driven


@compiled
def _begin_instruction(sequencer: Sequencer, instruction_index: int) -> None:
    sequencer.instruction_index = min(instruction_index, len(sequencer.instructions) - 1)
    instruction = sequencer.instructions[sequencer.instruction_index]
    sequencer.running = instruction.opcode != Opcode.END
    sequencer.remaining_amount = instruction.amount
    sequencer.overrun_ticks = 1 + (OVERRUN_TICKS if instruction.gear else 0)


@compiled
def set_sequencer_gears(craft: Craft, steady_state: bool) -> bool:
    """Start or advance each sequencer's program. Return whether any gear ratio changed."""
    changed = False
    for sequencer in craft.sequencers:
        is_powered = evaluate_mixer(craft, sequencer.signal) > 0.0
        has_rising_edge, sequencer.powered = is_powered and not sequencer.powered, is_powered
        if steady_state or not (has_rising_edge or sequencer.running or sequencer.starting):
            continue
        is_awaiting_pulse = (
            sequencer.instructions[sequencer.instruction_index].opcode == Opcode.AWAIT_PULSE
        )
        if not _is_driven(craft, sequencer):
            sequencer.running = False
        elif sequencer.starting or not sequencer.running:
            _begin_instruction(sequencer, 0)
        elif has_rising_edge if is_awaiting_pulse else not sequencer.overrun_ticks:
            _begin_instruction(sequencer, sequencer.instruction_index + 1)
        shaft = craft.shafts[sequencer.shaft]
        gear = (
            sequencer.instructions[sequencer.instruction_index].gear if sequencer.running else 0.0
        )
        changed |= gear != shaft.gear_ratio
        shaft.gear_ratio, sequencer.starting = gear, False
    return changed


@compiled
def advance_sequencers(craft: Craft, steady_state: bool) -> None:
    """Subtract one tick's progress from each running sequencer's instruction."""
    for sequencer in craft.sequencers:
        shaft = craft.shafts[sequencer.shaft]
        opcode = sequencer.instructions[sequencer.instruction_index].opcode
        shaft.tick_fraction, progress = 0.0, 1.0
        if steady_state or not sequencer.running or opcode == Opcode.AWAIT_PULSE:
            continue
        if opcode == Opcode.TURN_DEG:
            progress = abs(shaft.rpm) * craft.rules.bearing.deg_per_tick_per_rpm
            shaft.tick_fraction = (
                min(sequencer.remaining_amount / progress, 1.0) if progress else 0.0
            )
        elif opcode == Opcode.TURN_M:
            shaft.tick_fraction, progress = 1.0, abs(shaft.rpm) * M_PER_TICK_PER_RPM
        if sequencer.remaining_amount < 1e-9:
            sequencer.overrun_ticks -= 1
        sequencer.remaining_amount = max(sequencer.remaining_amount - progress, 0.0)
