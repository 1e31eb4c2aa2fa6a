"""The single entry point of the compiled code."""

from ..components.craft import Fleet
from ..engine.jit.decorators import compiled
from .loop import (
    integrate_body,
    list_forces,
    refresh_craft,
    run_steps,
    run_substeps,
    solve_steady_state,
)
from .schedule import Job
from .telemetry.channels import update_channels
from .trim import solve_trim


@compiled
def dispatch_job(fleet: Fleet, job: int, amount: int) -> int:
    """Run `job`, a `Job`, on every aircraft of `fleet` that has not failed.

    `amount` is the step count of FLY and SETTLE. Return the number of aircraft that diverged.
    LIST_FORCES processes only the first aircraft, and returns its force record's row count.
    """
    failure_count = 0
    for slot in fleet.slots:
        craft = slot.craft
        if craft.clock.failed:
            continue
        if job == Job.FLY:
            run_steps(craft, slot.model, amount)
        elif job == Job.LIST_FORCES:
            return list_forces(craft)
        elif job == Job.REFRESH:
            refresh_craft(craft)
        elif job == Job.STEADY_STATE:
            solve_steady_state(craft)
        elif job == Job.PROBE:
            run_substeps(craft)
        elif job == Job.TRIM:
            solve_trim(craft, fleet.trim_problem)
        else:
            for _ in range(amount):
                integrate_body(craft, 0.0)
                if craft.body.asleep:
                    break
        if craft.clock.failed:
            failure_count += 1
        else:
            update_channels(craft)
    return failure_count
