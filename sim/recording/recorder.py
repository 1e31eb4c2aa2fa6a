"""Records a simulation: a header, then records that each start with their kind and their step.

`docs/formats.md` describes the records.
"""

import atexit
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgpack

from ...engine.ecs.fields import flatten_value
from ...engine.ecs.tables import Component
from ...engine.errors import InputError
from ...fileio.atomic_write import PendingFile, translate_write_errors
from ..aircraft import Aircraft
from ..failure import describe_failure
from ..snapshots import (
    capture_aircraft_group,
    capture_state,
    capture_values,
    make_stamp,
)
from .record_reader import is_recording
from .record_writer import FORMAT, RecordWriter, Samples, encode_records
from .sampler import Sampler, compute_sample_interval

if TYPE_CHECKING:
    from ..simulation import Simulation

DEFAULT_RATE_HZ = 10.0
SNAPSHOT_INTERVAL_S = 3600  # each costs as much as simulating a minute
# Damage loses a whole batch, so batches start short, and double up to a limit of rows or of values.
_MIN_BATCH_ROWS, _MAX_BATCH_ROWS = 32, 1024
_MAX_BATCH_VALUES = 2**21
_UNLIMITED_STEPS = 2**62

_open_recorders: dict[str, Recorder] = {}  # by real path, if writing a new file in place


def find_open_recorder(path: Path) -> Recorder | None:
    """Return the recorder of this process that is writing into the file at `path`, if any."""
    return _open_recorders.get(os.path.realpath(path))


def copy_recording(source: Path, destination: Path) -> None:
    """Copy `source`. If it is still open, the copy is a complete recording up to this step."""
    if recorder := find_open_recorder(source):
        recorder.flush_file()
    shutil.copyfile(source, destination)
    if recorder:
        with destination.open("ab") as file:
            file.write(encode_records([msgpack.Packer().pack(recorder.make_end_record())]))


class Recorder:
    """Writes a recording. `Simulation.record` creates it.

    An older recording at `path` remains until `close`. If an exception leaves the `with` block, or
    the program exits, the older recording is kept. The new flight is then saved in the same
    directory, and `path` names that file.
    """

    def __init__(self, simulation: Simulation, path: Path, rate_hz: float) -> None:
        self.path, self._simulation, self._rate_hz = path, simulation, rate_hz
        self._interval_steps = 1
        if (
            simulation.is_world_chosen or simulation.steps
        ):  # or else the first spawn chooses the world
            self._update_interval()
        self._samplers: dict[int, Sampler] = {}
        self._first_sample_steps: dict[int, int] = {}
        self._capacity_steps = _UNLIMITED_STEPS
        self._batch_rows, self._has_flown = _MIN_BATCH_ROWS, False
        with ExitStack() as stack, translate_write_errors(path):
            # A new file is written in place, so that it survives a kill.
            self._file = PendingFile(path, in_place_if_new=True)
            stack.callback(self._file.discard)
            target = self._file.target
            if target.stat().st_size and not is_recording(target):
                raise InputError(f"{path}: exists, and is not a recording; choose another path")
            header = {**make_stamp("recording", FORMAT), "start": capture_state(simulation)}
            self._writer = RecordWriter(self._file.temporary_path, header)
            stack.callback(self._writer.close)
            self._restart_sampling()
            stack.pop_all()
        if self._file.is_in_place:
            _open_recorders[str(target)] = self
        atexit.register(self._close_at_exit)
        simulation.entities.write_log.logs_inputs = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        path = self.path
        self._finish_recording(may_replace=error is None)
        if error and self.path != path:
            error.add_note(f"{path} is unchanged; the interrupted flight is saved as {self.path}")

    @property
    def size_bytes(self) -> int:
        """The size of the file, excluding queued data."""
        return self._writer.size_bytes

    def flush_file(self) -> None:
        """Write all queued data, and wait until it is in the file."""
        if self._simulation.recorder is self:
            self._writer.end_batch().wait()
            self._check_writer()

    def write_note(self, topic: str, content: Any) -> None:
        """Store msgpack-compatible `content` that does not affect physics, such as printed text."""
        self._writer.write_record(["note", self._simulation.steps, topic, content])

    def close(self) -> None:
        """End the recording, and replace any older one at `path`."""
        self._finish_recording(may_replace=True)

    # The rest is for the other modules of this package.

    def get_max_step_count(self) -> int:
        """Return the maximum number of steps before the next call of `collect_samples`."""
        return min(self._capacity_steps, self._due_step - self._simulation.steps)

    def collect_samples(self) -> None:
        """Store the samples that the last call of the compiled loop took."""
        self._has_flown = True
        for number in self._samplers:
            self._write_samples("samples", number)
        if (steps := self._simulation.steps) >= self._due_step:
            if steps >= self._snapshot_step:
                self._writer.write_record(["snapshot", steps, capture_state(self._simulation)])
                self._plan_snapshot()
            self._writer.end_batch()
            self._batch_rows = min(2 * self._batch_rows, _MAX_BATCH_ROWS)
            self._plan_batch()
        if self._writer.error:
            self._check_writer()

    def record_inputs(self, writes: list[tuple[Aircraft, Component, str]]) -> None:
        """Record the current value of each (aircraft, component, field name) in `writes`."""
        inputs = [
            [p.number, part.get_path(), name, flatten_value(getattr(part, name))]
            for p, part, name in writes
        ]
        self._writer.write_record(["inputs", self._simulation.steps, inputs])

    def record_edit(
        self,
        changed_aircraft: Sequence[Aircraft],
        removed_numbers: Sequence[int],
        world_changed: bool,
    ) -> None:
        """Store what an edit changed, in time and bytes that do not depend on other aircraft."""
        simulation = self._simulation
        edit = {
            "values": capture_values(simulation),
            "world": simulation.world.plain() if world_changed else None,
            **capture_aircraft_group(changed_aircraft),
            "removed": list(removed_numbers),
        }
        self._writer.write_record(["edit", simulation.steps, edit])
        for number in removed_numbers:
            self._samplers.pop(number).stop_sampling()
        if not self._samplers and changed_aircraft:  # the first spawn may change the step rate
            self._restart_sampling()
        else:
            self._attach_samplers(changed_aircraft)

    def record_rewind(self) -> None:
        """Store the whole state, after `Simulation.rewind` has replaced it."""
        steps = self._simulation.steps
        self._writer.write_record(["restore", steps, capture_state(self._simulation)])
        self._restart_sampling()

    def make_end_record(self) -> list[Any]:
        """Return the record that marks a recording as complete, with any failure messages."""
        failed = [plane for plane in self._simulation.aircraft if plane.craft.clock.failed]
        return ["end", self._simulation.steps, [describe_failure(p.name, p.craft) for p in failed]]

    def _update_interval(self) -> None:
        self._interval_steps = compute_sample_interval(self._rate_hz, self._simulation.step_rate_hz)

    def _restart_sampling(self) -> None:
        """Create new samplers for every aircraft, from the current step."""
        simulation = self._simulation
        if simulation.aircraft:
            try:
                self._update_interval()
            except InputError:
                self._finish_recording(may_replace=False)
                raise
        self._first_sample_steps = {
            number: step
            for number, step in self._first_sample_steps.items()
            if step < simulation.steps
        }
        self._samplers, self._capacity_steps = {}, _UNLIMITED_STEPS
        self._attach_samplers(simulation.aircraft)
        self._plan_snapshot()
        self._plan_batch()

    def _attach_samplers(self, planes: Sequence[Aircraft]) -> None:
        steps, aircraft_count = self._simulation.steps, len(self._simulation.aircraft)
        for plane in planes:
            number = plane.number
            sampler = Sampler(plane.craft, self._interval_steps, aircraft_count)
            self._samplers[number] = sampler
            self._capacity_steps = min(self._capacity_steps, sampler.capacity_steps)
            record = ["columns", steps, number, self._interval_steps, sampler.columns]
            self._writer.write_record(record, ends_samples_of=number)
            if number not in self._first_sample_steps:
                self._first_sample_steps[number] = steps
                self._write_extra_sample(number)

    def _plan_snapshot(self) -> None:
        simulation = self._simulation
        self._snapshot_step = simulation.steps + SNAPSHOT_INTERVAL_S * simulation.step_rate_hz

    def _plan_batch(self) -> None:
        total_width = sum(sampler.width for sampler in self._samplers.values())
        row_limit = max(_MAX_BATCH_VALUES // max(total_width, 1), _MIN_BATCH_ROWS)
        batch_steps = min(self._batch_rows, row_limit) * self._interval_steps
        self._due_step = min(self._simulation.steps + batch_steps, self._snapshot_step)

    def _write_extra_sample(self, number: int) -> None:
        self._samplers[number].sample_now()
        self._write_samples("extra", number)

    def _write_samples(self, kind: str, number: int) -> None:
        sampler = self._samplers[number]
        if data := sampler.drain_samples():
            self._writer.write_samples(
                Samples(
                    kind, self._simulation.steps, number, sampler.width, sampler.time_index, data
                )
            )

    def _write_ending(self) -> None:
        simulation = self._simulation
        simulation.flush_writes()
        steps = simulation.steps
        for plane in simulation.aircraft:
            if (
                steps % self._interval_steps
                and steps > self._first_sample_steps.get(plane.number, steps)
                and not plane.craft.clock.failed
            ):
                self._write_extra_sample(plane.number)
        self._writer.end_batch()  # so that damage to the snapshot loses no sample
        self._writer.write_record(["snapshot", steps, capture_state(simulation)])
        self._writer.write_record(self.make_end_record())

    def _check_writer(self) -> None:
        if self._writer.error:
            self._finish_recording(may_replace=False)

    def _close_at_exit(self) -> None:
        with suppress(InputError):  # such as a temporary directory that has been removed
            self._finish_recording(may_replace=False)

    def _finish_recording(self, may_replace: bool) -> None:
        if self._simulation.recorder is not self:
            return
        is_complete = False
        try:
            self._write_ending()
            is_complete = True
        finally:
            self._detach_from_simulation()
            self._save_file(may_replace and is_complete)

    def _detach_from_simulation(self) -> None:
        self._simulation.recorder = None
        self._simulation.entities.write_log.logs_inputs = False
        for sampler in self._samplers.values():
            sampler.stop_sampling()
        _open_recorders.pop(str(self._file.target), None)
        atexit.unregister(self._close_at_exit)

    def _save_file(self, may_replace: bool) -> None:
        try:
            self._writer.close()
            if self._writer.error:
                with translate_write_errors(self.path):
                    raise self._writer.error
            if may_replace or self._file.is_in_place:
                self._file.commit()
            elif self._has_flown:
                self.path = self._file.commit_copy("interrupted")
        finally:
            self._file.discard()
