"""Stateful redstone blocks: latches, counters and pulse generators, by their mods' rules.

Reads: a gate's delayed input `level`, its side input and its previous output.
Writes: the gate's `count_ticks` and previous inputs. The caller stores the returned level.

The stored level of a latch or counter is the value of its line, so setting that input operates the
block manually.
"""

from ...components.redstone import FULL_SIGNAL, Gate, Logic
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import clamp

COPY_TICKS = 2  # an inductor with no period copies its input this often


@inline
def _update_latch(gate: Gate, level: float, is_input_powered: bool, is_side_powered: bool) -> float:
    if gate.logic == Logic.TOGGLE:
        return (
            FULL_SIGNAL - level
            if is_input_powered and not gate.was_input_powered and gate.started
            else level
        )
    if is_input_powered and is_side_powered:  # the input that rose last has priority
        return (
            0.0
            if not gate.was_side_powered
            else FULL_SIGNAL
            if not gate.was_input_powered
            else level
        )
    return FULL_SIGNAL if is_input_powered else 0.0 if is_side_powered else level


@inline
def _update_accumulator(
    gate: Gate, level: float, is_input_powered: bool, is_side_powered: bool
) -> float:
    if is_input_powered == is_side_powered:
        gate.count_ticks = gate.count_ticks if is_input_powered else 1
        return level
    gate.count_ticks = (gate.count_ticks + 1) % (gate.period_ticks + 1)
    return (
        level
        if gate.count_ticks
        else clamp(level + (1.0 if is_input_powered else -1.0), 0.0, FULL_SIGNAL)
    )


@inline
def _update_inductor(gate: Gate, level: float) -> float:
    is_due = gate.count_ticks > (gate.period_ticks if gate.period_ticks else COPY_TICKS)
    gate.count_ticks = 1 if is_due or not (level or gate.level) else gate.count_ticks + 1
    max_step = 1.0 if gate.period_ticks else FULL_SIGNAL
    return clamp(gate.level, level - max_step, level + max_step) if is_due else level


@inline
def _update_pulse(gate: Gate, is_input_powered: bool) -> bool:
    count, period = gate.count_ticks, gate.period_ticks
    if gate.logic == Logic.PULSE_EXTENDER:
        gate.count_ticks = period if is_input_powered else max(count - 1, 0)
        return gate.count_ticks > 0
    if gate.logic == Logic.PULSE_TIMER:
        gate.count_ticks = 0 if is_input_powered or count >= period - 1 else count + 1
        return not is_input_powered and gate.count_ticks < min(period - 1, 2)
    if count > period + 1:  # the pulse is complete; reset when the input turns off
        gate.count_ticks = count if is_input_powered else 0
    elif is_input_powered or count:
        gate.count_ticks += 1
    return period - 1 <= gate.count_ticks <= period


@compiled
def advance_timer(gate: Gate, level: float, is_side_powered: bool, steady_state: bool) -> float:
    """Advance `gate` by one tick from the output `level`, and return its new output.

    With `steady_state`, no time passes, and any pulse has ended.
    """
    stored_level = FULL_SIGNAL - level if gate.inverted else level
    is_input_powered = gate.level > 0.0
    if gate.logic <= Logic.TOGGLE:
        stored_level = _update_latch(gate, stored_level, is_input_powered, is_side_powered)
    elif gate.logic == Logic.ACCUMULATOR:
        stored_level = (
            stored_level
            if steady_state
            else _update_accumulator(gate, stored_level, is_input_powered, is_side_powered)
        )
    elif steady_state:
        follows_input = gate.logic == Logic.INDUCTOR or gate.logic == Logic.PULSE_EXTENDER
        stored_level = gate.level if follows_input else 0.0
    elif gate.logic == Logic.INDUCTOR:
        stored_level = _update_inductor(gate, stored_level)
    else:
        stored_level = FULL_SIGNAL if _update_pulse(gate, is_input_powered) else 0.0
    gate.was_input_powered, gate.was_side_powered = is_input_powered, is_side_powered
    return FULL_SIGNAL - stored_level if gate.inverted else stored_level
