"""Resimulates a recording's inputs, and checks that every sample and snapshot is bit-identical."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...engine.ecs import snapshot
from ...engine.errors import InputError
from ...systems.schedule import PHYSICS_VERSION
from .. import snapshots
from ..failure import FlightError
from ..migrations import SCHEMA_VERSION, get_schema_version, migrate_aircraft, migrate_field
from ..plugin_loading import PluginSources
from ..simulation import Simulation
from .index import Layout, parse_layout
from .record_reader import RecordReader, StoredSamples
from .recorder import SNAPSHOT_INTERVAL_S
from .recording import Recording
from .sampler import Sampler


@dataclass
class VerificationResult:
    """The extent that was verified, and the first difference, if any."""

    duration_s: float = 0.0
    samples: int = 0
    complete: bool = False  # false for a file that is damaged or truncated
    difference: str | None = None  # damage counts, but truncation does not


def verify_recording(recording: Recording) -> VerificationResult:
    """Resimulate `recording` up to its end, its first damage or the first difference."""
    with recording.open_reader() as reader:
        header = reader.read_header()
        if header["physics"] != PHYSICS_VERSION:
            raise InputError(
                f"was flown with physics version {header['physics']!r:.20}, and this is "
                f"version {PHYSICS_VERSION}; it can be played, but not verified"
            )
        resimulation = _Resimulation(reader, header, recording.plugins)
        result, start_s = resimulation.result, resimulation.simulation.time_s
        for _, (kind, step, *body) in reader.iterate_records():
            if kind != "restore":  # which replaces the state, and may move the clock
                resimulation.advance_to_step(step)
            resimulation.apply_record(kind, body)
            if kind in ("samples", "extra", "snapshot"):  # others may precede samples that are lost
                result.duration_s = resimulation.simulation.time_s - start_s
            if result.difference:
                return result
        result.complete = reader.damage is None
        if reader.damage and not reader.damage.is_truncation:
            end_s = start_s + result.duration_s
            result.difference = f"the file {reader.damage.describe()}, after {end_s:g} s"
        return result


@dataclass
class _Stream:
    """One aircraft's resimulated samples that have not been compared yet."""

    sampler: Sampler
    stored_layout: Layout
    simulated_samples: bytearray = field(default_factory=bytearray)


class _Resimulation:
    def __init__(
        self, reader: RecordReader, header: dict[str, Any], plugins: PluginSources
    ) -> None:
        self.result, self._reader, self._plugins = VerificationResult(), reader, plugins
        self._schema_version = get_schema_version(header)
        self._restart_simulation(header["start"])

    def advance_to_step(self, step: int) -> None:
        """Simulate up to `step`, collecting every aircraft's samples."""
        simulation, streams = self.simulation, self._streams.values()
        if step - simulation.steps > SNAPSHOT_INTERVAL_S * simulation.step_rate_hz:
            raise ValueError(
                f"the record at step {step} is over the snapshot interval of "
                f"{SNAPSHOT_INTERVAL_S:g} s after step {simulation.steps}"
            )
        while (steps := step - simulation.steps) > 0:
            with suppress(FlightError):  # the recording holds the failure too
                simulation.step(min([steps, *(s.sampler.capacity_steps for s in streams)]))
            for stream in streams:
                stream.simulated_samples += stream.sampler.drain_samples()

    def apply_record(self, kind: str, body: list[Any]) -> None:
        """Apply a record of an edit or input, or compare a record of samples or state."""
        planes = self.simulation.registry.by_number
        if kind == "restore":
            self._restart_simulation(body[0])
        elif kind == "edit":
            self._apply_edit(body[0])
        elif kind == "columns":
            number, every_steps, columns = body
            if every_steps < 1:
                raise ValueError(f"the sample interval is {every_steps} steps; the minimum is 1")
            sampler = Sampler(planes[number].craft, every_steps, len(planes))
            self._streams[number] = _Stream(sampler, parse_layout(columns, self._schema_version))
        elif kind == "inputs":
            for number, stored_path, stored_name, cells in body[0]:
                if key := migrate_field(stored_path, stored_name, self._schema_version):
                    component = planes[number].entity_group.root.resolve_path(key[0])
                    setattr(component, key[1], cells if len(cells) > 1 else cells[0])
            self.simulation.flush_writes()
        elif kind == "samples":
            self._compare_samples(self._streams[body[0]], body[1])
        elif kind == "snapshot":
            for stored in body[0]["aircraft"]:
                root = migrate_aircraft(stored, self._schema_version)["entities"]["root"]
                if snapshot.dump_component(planes[stored["number"]].craft) != root:
                    self.result.difference = f"the state differs at {self.simulation.time_s:g} s"

    def _restart_simulation(self, state: dict[str, Any]) -> None:
        self.simulation = snapshots.rebuild_simulation(
            Simulation, state, compiled=True, plugins=self._plugins
        )
        self._streams: dict[int, _Stream] = {}

    def _apply_edit(self, edit: dict[str, Any]) -> None:
        simulation, version = self.simulation, self._schema_version
        if edit["world"] is not None:
            snapshots.restore_world(simulation, edit["world"])
        snapshots.restore_values(simulation, edit["values"], version)
        for number in edit["removed"]:
            simulation.registry.remove_aircraft(simulation.registry.by_number[number])
            del self._streams[number]
        definitions = list(map(snapshots.parse_definition, edit["definitions"]))
        for stored in edit["aircraft"]:
            definition = definitions[stored["definition"]]
            snapshots.restore_aircraft(simulation, stored, definition, version)

    def _compare_samples(self, stream: _Stream, stored: StoredSamples) -> None:
        sampler, layout = stream.sampler, stream.stored_layout
        recorded = self._reader.read_samples(stored.offset, stored.row_count, layout.width)
        simulated = np.frombuffer(stream.simulated_samples, snapshot.STORED_DTYPE).reshape(
            -1, sampler.width
        )
        stream.simulated_samples = bytearray()
        self.result.samples += len(recorded)
        if len(simulated) != len(recorded):
            self.result.difference = (
                f"the sample count differs at {self.simulation.time_s:g} s: "
                f"recorded {len(recorded)}, resimulated {len(simulated)}"
            )
            return
        if (
            simulated.shape == recorded.shape
            and (simulated.view("<i8") == recorded.view("<i8")).all()
        ):
            return
        # A later schema may have added or moved columns, so they are matched by name.
        simulated_fields = parse_layout(sampler.columns, SCHEMA_VERSION).fields
        names, simulated_columns, recorded_columns = [], [], []
        for key, columns in layout.fields.items():
            recorded_columns.append(recorded[:, columns])
            simulated_columns.append(simulated[:, simulated_fields[key]])
            names += [key[1]] * recorded_columns[-1].shape[1]
        simulated, recorded = np.hstack(simulated_columns), np.hstack(recorded_columns)
        for row, column in np.argwhere(simulated.view("<i8") != recorded.view("<i8"))[:1]:
            self.result.difference = (
                f"{names[column]} differs at {simulated[row, names.index('time_s')]:g} s: recorded "
                f"{float(recorded[row, column])!r}, resimulated {float(simulated[row, column])!r}"
            )
