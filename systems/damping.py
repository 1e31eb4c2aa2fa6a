"""The game's universal drag, which damps every body at any pressure.

Reads: the world's `universal_drag_per_s`, d, and the substep, Δt.
Writes: the body's velocity and angular velocity, each v below.

dv/dt = −d·v has the solution v·e^(−d·Δt). Sable uses the backward Euler step, stable for any d:

    v ← v/(1 + d·Δt)
"""

from ..components.craft import Craft
from ..engine.jit.decorators import inline


@inline
def compute_universal_drag_n(mass_kg: float, speed_mps: float, drag_per_s: float) -> float:
    """Return the magnitude of the force that is equivalent to the damping."""
    return mass_kg * drag_per_s * abs(speed_mps)


@inline
def apply_universal_damping(craft: Craft) -> None:
    """Damp the body's velocity and angular velocity for one substep."""
    factor = 1.0 / (1.0 + craft.world.universal_drag_per_s * craft.clock.dt_s)
    craft.body.velocity_mps *= factor
    craft.body.angular_velocity_radps *= factor
