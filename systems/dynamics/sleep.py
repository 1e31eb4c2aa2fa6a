"""Freezes a body that has been nearly at rest for long enough, as the game does.

Reads: the body's velocities, the thrust load, the mass and the world's `sleep` settings.
Writes: the body's `asleep`, `rest_time_s` and `rest_thrust_n`, and zeroes its velocities.

    sleep: |v| < speed_mps and |ω| < spin_radps, for after_s        wake: |ΔT|/m > 0.01 m/s²

v and ω are the velocity and angular velocity, ΔT the change in thrust and m the mass. Any system
can also wake the body by setting `rest_time_s` to zero. Sail forces do not wake it.
"""

from ...components.craft import Craft
from ...engine.jit.decorators import inline
from ...engine.vectors import ZERO, dot

WAKE_THRESHOLD_MPS2 = 0.01  # the change in thrust per kilogram


@inline
def wake_body(craft: Craft) -> None:
    """Wake the body if its thrust has changed, or if `rest_time_s` was reset."""
    body, thrust_n = craft.body, craft.loads.thrust.force_n
    change = (thrust_n - body.rest_thrust_n) * (1.0 / WAKE_THRESHOLD_MPS2)
    if body.rest_time_s == 0.0 or dot(change, change) > craft.mass.total_kg**2:
        body.asleep, body.rest_time_s, body.rest_thrust_n = False, 0.0, thrust_n


@inline
def update_sleep_timer(craft: Craft) -> None:
    """Advance or reset `rest_time_s`, and put the body to sleep when it reaches the limit."""
    body, sleep = craft.body, craft.world.sleep
    is_at_rest = (
        # A balloon's lift changes with any motion, which would wake the body.
        (body.on_ground or (sleep.in_the_air and not len(craft.balloons)))
        and craft.world.gust_mps == 0.0  # a gust would not wake it
        and dot(body.velocity_mps, body.velocity_mps) < sleep.speed_mps**2
        and dot(body.angular_velocity_radps, body.angular_velocity_radps) < sleep.spin_radps**2
    )
    body.rest_time_s = body.rest_time_s + craft.clock.dt_s if is_at_rest else 0.0
    if is_at_rest and body.rest_time_s >= sleep.after_s - 1e-9:
        body.asleep = True
        body.velocity_mps = body.path_velocity_mps = body.angular_velocity_radps = ZERO
