"""Solves the stress network together with the springs and sequencers that change its ratios.

Reads and writes: the same as `network.py`, `angle_actuators.py` and `sequencers.py`, which give the
equations.
"""

from ...components.craft import Craft
from ...engine.jit.decorators import system
from .angle_actuators import advance_angle_actuators, set_actuator_speeds
from .network import decay_flicker, solve_stress_network
from .sequencers import advance_sequencers, set_sequencer_gears


@system
def update_drivetrain(craft: Craft, steady_state: bool) -> None:
    """Advance the drivetrain by one tick, or to its equilibrium with `steady_state`.

    Springs and sequencers read their input speeds and set other speeds, so a change needs a second
    solution of the network.
    """
    if not steady_state:
        decay_flicker(craft)
    solve_stress_network(craft, False)
    if len(craft.angle_actuators) + len(craft.sequencers):
        if set_actuator_speeds(craft, steady_state) | set_sequencer_gears(craft, steady_state):
            solve_stress_network(craft, False)
        advance_angle_actuators(craft, steady_state)
        advance_sequencers(craft, steady_state)
