"""Simulates a log's controls in short segments, each starting from the logged state.

Over minutes of open-loop flight, even a perfect model would diverge because of noise in its initial
state.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...aircraft.edits import Setting
from ...components.channels import Channels
from ...components.inputs import CONTROLS
from ...components.world import TICKS_PER_S
from ...engine.ecs.fields import Floats
from ...engine.errors import InputError
from ...engine.vectors import Vec3, from_euler
from ...fileio.csv_reader import fill_forward
from ...sim import Aircraft
from ...systems.schedule import Job
from ..logs.log import Log
from ..scenario import Template
from ..staging import stage

MAX_SEGMENT_S, MIN_DURATION_S, MAX_DURATION_S = 8.0, 4.0, 1800.0
MIN_AIRBORNE_HEIGHT_M = 1.5
# Typical errors in an initial state: position, velocity, Euler angles and body rates.
STATE_SCALES = np.repeat([1.0, 0.5, math.radians(2), math.radians(5)], 3)
_RATE_CHANNELS = ("roll_rate_dps", "pitch_rate_dps", "yaw_rate_dps")
_SCRIPT_KEYS = ("event", "expect", "until", "metrics", "cost")


class Resimulation:
    """`log` is reduced to its longest airborne interval, with at most one sample a step."""

    def __init__(self, template: Template, log: Log, held_out_fraction: float) -> None:
        self._controls = [name for name in CONTROLS if name in log.channels]
        if not self._controls:
            raise InputError(
                f"{log.name}: has no control channels, so it cannot be flown again; "
                "name them, as --map pitch=Elevator/1024"
            )
        if "altitude_m" not in log.channels:
            raise InputError(f"{log.name}: has no altitude_m; name it, as --map altitude_m=Alt")
        world = template.make_scenario().world
        self._template, rate_hz = template, TICKS_PER_S * world.steps_per_tick
        rows = _find_airborne_rows(log, world.ground.altitude_m)
        airborne_s = float(np.ptp(log.time_s[rows])) if len(rows) > 10 else 0.0
        if not MIN_DURATION_S <= airborne_s <= MAX_DURATION_S:
            raise InputError(
                f"{log.name}: its longest time in the air is {airborne_s:g} s; a fit takes "
                f"{MIN_DURATION_S:g} to {MAX_DURATION_S:g} s. "
                "Shorten the log, or check its altitude and the world"
            )
        steps = np.round((log.time_s[rows] - log.time_s[rows[0]]) * rate_hz).astype(int)
        steps, unique_indices = np.unique(steps, return_index=True)
        self.log = log = Log(
            log.name,
            {channel: values[rows[unique_indices]] for channel, values in log.channels.items()},
            log.path,
        )
        self._step_counts = np.diff(steps, prepend=0).tolist()
        self._commands = np.transpose(
            [self._fill_channel(name) for name in self._controls]
        ).tolist()
        split_row = min(max(round((len(steps) - 1) * (1 - held_out_fraction)), 1), len(steps) - 2)
        fitted_segments = self._split_segments(0, split_row)
        self.segments = fitted_segments + self._split_segments(split_row, len(steps) - 1)
        self.fitted_segment_count = len(fitted_segments)
        self.unlogged_controls = [name for name in list(CONTROLS)[:4] if name not in self._controls]
        self._base_settings: list[Setting] = [([name], []) for name in _SCRIPT_KEYS]
        self._base_settings += [
            (["program"], None),
            (["command"], None),
            (["start"], self._make_start_table()),
        ]
        self.initial_states = self._estimate_initial_states(
            template.make_scenario().aircraft.cruise_mps or 0.0
        )

    def spawn_aircraft(self, settings: Sequence[Setting]) -> Aircraft:
        """Stage the scenario with `settings`, and without its events, metrics or program."""
        return stage(self._template.make_scenario([*self._base_settings, *settings]))

    def simulate_segments(self, settings: Sequence[Setting], initial_states: Floats) -> Floats:
        """Return the cells of Channels at each sample, for one segment per row of `initial_states`.

        Samples outside those segments are NaN.
        """
        plane = self.spawn_aircraft(settings)
        craft, controls, step = plane.craft, plane.controls, plane.simulation.step
        if not craft.vtols:  # lower the ground, so that a poor guess cannot crash
            craft.world.ground.altitude_m -= 1e4
        cells = np.asarray(craft.channels.get_cells())
        samples = np.full((len(self._step_counts), Channels.width), np.nan)
        for rows, state in zip(self.segments, initial_states.tolist(), strict=False):
            velocity_mps = Vec3(*state[3:6])
            craft.body.update(position_m=Vec3(*state[:3]), attitude=from_euler(*state[6:9]))
            craft.body.update(velocity_mps=velocity_mps, path_velocity_mps=velocity_mps)
            craft.body.update(angular_velocity_radps=Vec3(*state[9:]), asleep=False, crashed=False)
            if rows.start == 1:
                for name, value in zip(self._controls, self._commands[0], strict=True):
                    controls[name] = value
                plane.simulation.flush_writes()
                plane.physics.run_job(Job.STEADY_STATE, 0)
            for row_index in range(rows.start, rows.stop):  # a row's controls precede it
                for name, value in zip(self._controls, self._commands[row_index], strict=True):
                    controls[name] = value
                step(self._step_counts[row_index])
                samples[row_index] = cells
        return samples

    def _split_segments(self, first_row: int, last_row: int) -> list[slice]:
        duration_s = self.log.time_s[last_row] - self.log.time_s[first_row]
        edges = np.unique(
            np.linspace(first_row, last_row, math.ceil(duration_s / MAX_SEGMENT_S) + 1).astype(int)
        )
        return [slice(int(start) + 1, int(end) + 1) for start, end in pairwise(edges)]

    def _fill_channel(self, name: str, default: Floats | float = 0.0) -> Floats:
        """Return channel `name` forward-filled, or `default`. Not for use as measurements."""
        values = self.log.channels.get(name, np.zeros(0))
        if not len(finite_values := values[np.isfinite(values)]):
            return default + np.zeros(len(self.log.time_s))
        return np.nan_to_num(fill_forward(values), nan=finite_values[0])

    def _make_start_table(self) -> dict[str, object]:
        for name, commands in zip(self._controls, np.transpose(self._commands), strict=True):
            low, high = CONTROLS[name]
            if commands.min() < low - 0.2 or commands.max() > high + 0.2:
                raise InputError(
                    f"{self.log.name}: {name} should be from {low} to {high}, not "
                    f"{commands.min():g} to {commands.max():g}; scale it, "
                    f"as --map {name}=HEADING/1024"
                )
        start: dict[str, object] = {"launch": "air", "trim": "pitch" in self.unlogged_controls}
        if start["trim"] and "airspeed_mps" in self.log.channels:
            start["speed_mps"] = abs(float(np.median(self._fill_channel("airspeed_mps")[:5])))
        if "battery_soc" in self.log.channels:
            start["battery_soc"] = float(
                np.median(self._fill_channel("battery_soc")[:5]).clip(0, 1)
            )
        return start

    def _estimate_initial_states(self, cruise_mps: float) -> Floats:
        fill_channel, times_s = self._fill_channel, self.log.time_s
        position_m = np.array(
            [fill_channel("north_m"), fill_channel("east_m"), -fill_channel("altitude_m")]
        )
        next_position_m = [np.interp(times_s + 1, times_s, coordinate) for coordinate in position_m]
        north_mps, east_mps, down_mps = next_position_m - position_m
        track_deg = np.degrees(np.arctan2(east_mps, north_mps))
        heading_rad = np.radians(fill_channel("heading_deg", fill_channel("track_deg", track_deg)))
        track_rad = np.radians(fill_channel("track_deg", np.degrees(heading_rad)))
        horizontal_mps = np.hypot(north_mps, east_mps) if north_mps.any() else cruise_mps
        speed_mps = fill_channel("ground_speed_mps", fill_channel("airspeed_mps", horizontal_mps))
        states = [
            *position_m,
            speed_mps * np.cos(track_rad),
            speed_mps * np.sin(track_rad),
            -fill_channel("climb_mps", -down_mps),
            *(
                np.radians(fill_channel("roll_deg")),
                np.radians(fill_channel("pitch_deg")),
                heading_rad,
            ),
            *(np.radians(fill_channel(name)) for name in _RATE_CHANNELS),
        ]
        return np.transpose(states)[[rows.start - 1 for rows in self.segments]]


def _find_airborne_rows(log: Log, ground_m: float) -> np.ndarray:
    is_grounded = log.channels["altitude_m"] < ground_m + MIN_AIRBORNE_HEIGHT_M
    is_grounded |= log.channels.get("on_ground", 0.0) > 0.5
    intervals = np.split(np.arange(len(is_grounded)), np.flatnonzero(is_grounded))
    longest = max(intervals, key=len)
    return longest[~is_grounded[longest]]
