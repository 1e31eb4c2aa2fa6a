"""Evaluation of a flight against a challenge's goals, once per tick."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...components.world import TICKS_PER_S
from ...engine.errors import InputError, prefix_errors
from ...engine.vectors import Vec3, dot, norm
from ...lab.scenarios.scenario_file import Trigger
from ...sim import Aircraft
from ...sim.state import check_channel
from .challenges import Challenge, Gate, Goal, TargetCircle
from .dropped_cargo import list_dropped_cargo


class AttemptResult(NamedTuple):
    """The outcome of a finished attempt: a score, or the reason for failure."""

    score: float | None  # None if the attempt failed
    reason: str = ""


class Attempt:
    """Progress through a challenge. Every attribute is immutable, so `copy` is a snapshot."""

    def __init__(self, challenge: Challenge, plane: Aircraft) -> None:
        for index, goal in enumerate(challenge.file.goal):
            with prefix_errors(f"{challenge.name}: goal[{index}]"):
                for trigger in goal.when:
                    check_channel(plane.craft, trigger.channel)
        drop_count = sum(bool(goal.drop) for goal in challenge.file.goal)
        if drop_count > len(plane.craft.cargo):
            raise InputError(
                f"{challenge.name}: has {drop_count} `drop` goals, but {plane.name} has "
                f"{len(plane.craft.cargo)} cargo items; remove a goal or add cargo"
            )
        self.challenge, self.goal_index, self.total_miss_m = challenge, 0, 0.0
        self.result: AttemptResult | None = None
        self._previous_position_m = plane.craft.body.position_m
        self._satisfied_tick_count = 0

    @property
    def goal(self) -> Goal | None:
        """The current goal, or None once all are reached."""
        goals = self.challenge.file.goal
        return goals[self.goal_index] if self.goal_index < len(goals) else None

    def evaluate_tick(self, plane: Aircraft) -> None:
        """Advance `goal_index` if `plane` meets the current goal, and set `result` at the end."""
        state, file, goal = plane.state, self.challenge.file, self.goal
        if self.result or not goal:
            return
        if state["crashed"]:
            self.result = AttemptResult(None, "You crashed.")
        elif self._evaluate_goal(goal, plane):
            self.goal_index, self._satisfied_tick_count = self.goal_index + 1, 0
        is_timed_out = state["time_s"] >= file.limit_s
        if not self.result and (not self.goal or (is_timed_out and file.score == "duration")):
            self.result = AttemptResult(
                self.total_miss_m if file.score == "distance" else state["time_s"]
            )
        elif not self.result and is_timed_out:
            self.result = AttemptResult(None, "Time ran out.")
        self._previous_position_m = plane.craft.body.position_m

    def _evaluate_goal(self, goal: Goal, plane: Aircraft) -> bool:
        position_m = plane.craft.body.position_m
        if goal.gate:
            return has_crossed_gate(
                goal.gate,
                plane.simulation.world.ground.altitude_m,
                self._previous_position_m,
                position_m,
            )
        if goal.land:
            return plane.state["on_ground"] and self._evaluate_impact(
                goal.land, position_m, "You landed"
            )
        if goal.drop:
            drop_index = sum(
                bool(earlier_goal.drop)
                for earlier_goal in self.challenge.file.goal[: self.goal_index]
            )
            dropped = list_dropped_cargo(plane.craft)[drop_index : drop_index + 1]
            return any(
                cargo.has_landed and self._evaluate_impact(goal.drop, cargo.position_m, "It fell")
                for cargo in dropped
            )
        is_satisfied = all(_is_trigger_satisfied(trigger, plane.state) for trigger in goal.when)
        self._satisfied_tick_count = self._satisfied_tick_count + 1 if is_satisfied else 0
        return self._satisfied_tick_count > goal.for_s * TICKS_PER_S

    def _evaluate_impact(self, target: TargetCircle, position_m: Vec3, message_prefix: str) -> bool:
        """Add the distance from `target` to `total_miss_m`, and fail if it exceeds the radius."""
        miss_m = math.hypot(position_m.x - target.north_m, position_m.y - target.east_m)
        self.total_miss_m += miss_m
        if miss_m > target.radius_m:
            self.result = AttemptResult(
                None, f"{message_prefix} {miss_m:.0f} m from the mark, outside the circle."
            )
        return not self.result


def get_gate_axis(gate: Gate) -> Vec3:
    """Return the horizontal unit vector along which `gate` must be crossed."""
    heading_rad = math.radians(gate.heading_deg)
    return Vec3(math.cos(heading_rad), math.sin(heading_rad), 0.0)


def has_crossed_gate(gate: Gate, field_altitude_m: float, from_m: Vec3, to_m: Vec3) -> bool:
    """Return whether the segment from `from_m` to `to_m` crosses `gate` along its axis."""
    centre_m = Vec3(gate.north_m, gate.east_m, -field_altitude_m - gate.height_m)
    before_m, after_m = (dot(end_m - centre_m, get_gate_axis(gate)) for end_m in (from_m, to_m))
    if not before_m < 0 <= after_m:
        return False
    crossing_m = from_m + (to_m - from_m) * (before_m / (before_m - after_m))
    return norm(crossing_m - centre_m) <= gate.radius_m


def _is_trigger_satisfied(trigger: Trigger, state: Mapping[str, Any]) -> bool:
    value = state.get(trigger.channel, math.nan)
    is_above = trigger.above is None or value > trigger.above
    return is_above and (trigger.below is None or value < trigger.below)
