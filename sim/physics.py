"""The esper processor that runs the compiled schedule on aircraft."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from hashlib import sha256
from operator import call
from typing import Annotated, Any

import esper

from .. import components, engine, systems
from ..components.craft import Craft, Fleet, Slot
from ..engine.ecs.fields import SHARED
from ..engine.ecs.registry import extend_root, make_subclass
from ..engine.ecs.tables import Table
from ..engine.ecs.write_log import WriteLog
from ..engine.jit.entry_point import JIT_DISABLED, CompiledEntryPoint
from ..engine.jit.fingerprint import hash_code, hash_packages
from ..systems.dispatch import dispatch_job
from ..systems.schedule import Job
from .plugin_loading import resolve_plugins

_SOURCE_CHECKSUM = hash_packages(engine, components, systems)  # now, while it is what was imported
FLY_JOB = int(Job.FLY)  # a plain int is faster to look up and to pass

# Work is counted in rows stepped, plus a constant for each aircraft: roughly nanoseconds.
_WORK_PER_AIRCRAFT = 300
_WORK_PER_CALL = 80_000_000  # for each thread; bounds the latency of Ctrl-C
_MIN_THREADED_WORK = 1_000_000  # below this, starting threads costs more than it saves
_SHARDS_PER_CORE = 8  # so that a slow or busy core takes fewer


@cache
def get_entry_point(craft_type: type[Craft]) -> CompiledEntryPoint[Fleet]:
    """Return the compiled loop for aircraft of `craft_type`, which determines their plugins."""
    if craft_type is Craft:
        return CompiledEntryPoint(dispatch_job, Fleet, "engine", _SOURCE_CHECKSUM)
    pointer: Any = Annotated[craft_type, SHARED]
    slot_type = make_subclass(Slot, {"craft": pointer, "model": pointer})
    fleet_type = make_subclass(Fleet, {"slots": Table[slot_type]})
    plugins = craft_type.plugins[len(Craft.plugins) :]
    # An edited plugin has the same name, so it replaces its cache file and does not add another.
    suffix = sha256(" ".join(plugin.name for plugin in plugins).encode()).hexdigest()[:12]
    checksum = hash_code([(plugin.components, plugin.systems) for plugin in plugins])
    return CompiledEntryPoint(
        dispatch_job, fleet_type, f"engine-{suffix}", _SOURCE_CHECKSUM + checksum
    )


def get_default_entry_point() -> CompiledEntryPoint[Fleet]:
    """Return the compiled loop of a simulation that has the default plugins."""
    return get_entry_point(extend_root(Craft, resolve_plugins(None)))


class Physics(esper.Processor):
    """Steps a fixed group of aircraft. `crafts` pairs each with its estimator's model, or itself.

    An empty group loads the entry point of `craft_type`.
    """

    def __init__(
        self,
        crafts: Sequence[tuple[Craft, Craft]],
        write_log: WriteLog,
        compiled: bool,
        craft_type: type[Craft] = Craft,
    ) -> None:
        self._crafts, self._write_log = crafts, write_log
        self._is_compiled = compiled and not JIT_DISABLED
        entry_point = get_entry_point(type(crafts[0][0]) if crafts else craft_type)
        slot_type = entry_point.root_type.fields["slots"].kind
        self.fleet = entry_point.root_type(
            slots=[slot_type(craft=c, model=model) for c, model in crafts]
        )
        self._shards: list[Physics] = []
        self.run_job: Callable[[int, int], int] = (
            entry_point.bind(self.fleet) if self._is_compiled else self._interpret_job
        )
        work = sum(_estimate_work(craft) for craft, _ in crafts)
        thread_count = max(min(len(crafts), _get_core_count()), 1) if self._is_compiled else 1
        self.max_steps_per_call = max(thread_count * _WORK_PER_CALL // max(work, 1), 1)
        self.max_unthreaded_steps = (
            _MIN_THREADED_WORK // work if thread_count > 1 else self.max_steps_per_call
        )

    def process(self, step_count: int) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Advance every aircraft by `step_count` steps, and return how many diverged."""
        if step_count <= self.max_unthreaded_steps:
            return self.run_job(FLY_JOB, step_count)
        if not self._shards:
            shard_count = min(_SHARDS_PER_CORE * _get_core_count(), len(self._crafts))
            groups = (self._crafts[first::shard_count] for first in range(shard_count))
            self._shards = [Physics(group, self._write_log, True) for group in groups]
        # Aircraft do not interact inside the loop, so each thread takes the next unclaimed shard.
        # Ctrl-C cannot interrupt `sum`, and leaving the pool waits for its threads.
        results = map(call, [partial(shard.run_job, FLY_JOB, step_count) for shard in self._shards])
        worker_count = min(_get_core_count(), len(self._shards)) - 1
        with ThreadPoolExecutor(worker_count) as pool:
            futures = [pool.submit(sum, results) for _ in range(worker_count)]
            return sum(results) + sum(future.result() for future in futures)

    def _interpret_job(self, job: int, step_count: int) -> int:
        with self._write_log.suppress_writes():
            return dispatch_job(self.fleet, job, step_count)


def _estimate_work(craft: Craft) -> int:
    row_count = (
        len(craft.sails) + len(craft.contacts) + 30 * (len(craft.surfaces) + len(craft.motors))
    )
    return (_WORK_PER_AIRCRAFT + row_count) * (
        craft.clock.substeps + sum(len(e.state) for e in craft.estimators)
    )


@cache
def _get_core_count() -> int:
    return os.cpu_count() or 1
