"""An index of a recording's samples, built in one pass, from which any block can be read alone."""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any

import msgpack
import numpy as np

from ...components.channels import Channels
from ...components.world import TICKS_PER_S
from ...engine.ecs.fields import Floats
from ...engine.ecs.tables import Path
from ...engine.errors import InputError, make_unknown_name_error
from ..migrations import get_schema_version, migrate_channel, migrate_field
from .record_reader import SAMPLE_KINDS, Location, RecordReader, StoredSamples, count_values

_MAX_MERGED_ROWS = 512  # a live flight stores short records, which share a block up to this size
_UNINDEXED_KINDS = ("inputs", "snapshot", "end")


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of a sample, under current names. Those that a migration removed are absent."""

    width: int
    channels: dict[str, int]
    fields: dict[tuple[Path, str], slice]  # by component path and field name, channels included


@dataclass(frozen=True, eq=False, slots=True)
class Segment:
    """An aircraft between two edits. A location of None is the header."""

    number: int
    layout: Layout
    state_location: Location | None
    world_location: Location | None


@dataclass(eq=False, slots=True)
class Block:
    """Consecutive samples of one segment. If `is_truncated`, those after `end_s` were undone."""

    segment: Segment
    start_s: float
    end_s: float = -math.inf
    stored_row_count: int = 0
    is_truncated: bool = False
    offsets: array[int] = field(default_factory=lambda: array("q"))
    row_counts: array[int] = field(default_factory=lambda: array("q"))

    def read_rows(self, reader: RecordReader) -> Floats:
        """Return a row for each sample."""
        layout = self.segment.layout
        pieces = [
            reader.read_samples(offset, row_count, layout.width)
            for offset, row_count in zip(self.offsets, self.row_counts, strict=True)
        ]
        rows = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return rows[rows[:, layout.channels["time_s"]] <= self.end_s] if self.is_truncated else rows


def parse_layout(columns: dict[str, Any], schema_version: int) -> Layout:
    """Migrate the `columns` of a `columns` record. Raise InputError for an unknown channel."""
    channels, fields = {}, {}
    for index, stored_name in enumerate(columns["channels"]):
        if name := migrate_channel(stored_name, schema_version):
            if name not in Channels.fields:
                raise make_unknown_name_error("channel", name, Channels.fields)
            channels[name], fields[("channels",), name] = index, slice(index, index + 1)
    start = len(columns["channels"])
    for path, name, width in columns["fields"]:
        if type(width) is not int or width < 1:
            raise ValueError(f"the field {name} has the width {width}")
        if key := migrate_field(path, name, schema_version):
            fields[key] = slice(start, start + width)
        start += width
    if "time_s" not in channels:
        raise ValueError("its samples have no time_s")
    return Layout(count_values(columns), channels, fields)


def get_step_rate_hz(world: dict[str, Any]) -> int:
    """Return the step rate of a stored `world`."""
    if (steps_per_tick := world["steps_per_tick"]) < 1:
        raise ValueError(f"steps_per_tick is {steps_per_tick}")
    return TICKS_PER_S * steps_per_tick


class RecordingIndex:
    """`blocks` has each aircraft's blocks in order of time, without what a rewind undid."""

    def __init__(self, reader: RecordReader) -> None:
        self.header, self.file_state = reader.read_header(), reader.file_state
        self.blocks: dict[int, list[Block]] = {}
        self.topics: set[str] = set()  # of its notes
        schema_version = get_schema_version(self.header)
        layouts: dict[bytes, Layout] = {}  # shared, since each edit repeats its aircraft's columns
        segments: dict[int, Segment] = {}
        state_locations: dict[int, Location] = {}
        world_location, pack = None, msgpack.Packer().pack
        for location, (kind, step, *body) in reader.iterate_records():
            if kind in SAMPLE_KINDS:
                number, stored = body
                if kind == "extra" and reader.format > 1:  # replaces a sample of the same time
                    _truncate_blocks(self.blocks[number], math.nextafter(stored.start_s, -math.inf))
                _append_samples(self.blocks[number], segments[number], stored)
            elif kind == "columns":
                number, _, columns = body
                if (key := pack(columns)) not in layouts:
                    layouts[key] = parse_layout(columns, schema_version)
                state_location = state_locations.get(number)
                segments[number] = Segment(number, layouts[key], state_location, world_location)
                self.blocks.setdefault(number, [])
            elif kind in ("edit", "restore"):
                state = body[0]
                state_locations.update({stored["number"]: location for stored in state["aircraft"]})
                world_location = world_location if state["world"] is None else location
                if kind == "restore":
                    for blocks in self.blocks.values():
                        _truncate_blocks(blocks, step / get_step_rate_hz(state["world"]))
            elif kind == "note":
                self.topics.add(body[0])
            elif kind not in _UNINDEXED_KINDS:
                raise InputError(f"has a record of the unknown kind {kind!r:.40}; upgrade Trimtab")
        self.damage = reader.damage

    def get_blocks(self, number: int | None) -> list[Block]:
        """Return the blocks of the aircraft `number`, or of the first if that is None."""
        key = next(iter(self.blocks), None) if number is None else number
        if key not in self.blocks:
            raise InputError(f"contains no aircraft{'' if number is None else f' {number}'}")
        return self.blocks[key]


def _append_samples(blocks: list[Block], segment: Segment, stored: StoredSamples) -> None:
    block = blocks[-1] if blocks else None
    if (
        not block
        or block.segment is not segment
        or block.is_truncated
        or block.stored_row_count + stored.row_count > _MAX_MERGED_ROWS
    ):
        blocks.append(block := Block(segment, stored.start_s))
    block.offsets.append(stored.offset)
    block.row_counts.append(stored.row_count)
    block.stored_row_count += stored.row_count
    block.end_s = stored.end_s


def _truncate_blocks(blocks: list[Block], end_s: float) -> None:
    while blocks and blocks[-1].start_s > end_s:
        blocks.pop()
    if blocks and blocks[-1].end_s > end_s:
        blocks[-1].end_s, blocks[-1].is_truncated = end_s, True
