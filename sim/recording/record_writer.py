"""Writes the frames of a format 2 recording, encoding and compressing them on a background thread.

The file is the preamble, a frame that holds the header, and then batches. A batch is a frame that
holds an array of records, followed by a frame of samples for each of its sample records.
"""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np

from ...engine.ecs.snapshot import STORED_DTYPE
from ..frames import encode_frame
from .sample_codec import encode_samples

FORMAT = 2
PREAMBLE = msgpack.Packer().pack({"trimtab": "recording", "format": FORMAT})
FLUSH_INTERVAL_S = 0.8  # of wall time; roughly the maximum loss if the process is killed
_SAMPLE_LEVEL = -1  # entropy coding would double zstd's time, and save under 1 %
_MAX_BATCH_RECORD_BYTES = 2**20  # reading one record decompresses all of its batch's
_MAX_BACKLOG_BYTES = 2**24


class Samples(NamedTuple):
    """Consecutive samples of the aircraft `number`, each of `width` float64 values."""

    kind: str
    step: int
    number: int
    width: int
    time_index: int
    data: bytes


class _Record(NamedTuple):
    packed: bytes
    ends_samples_of: int | None


class RecordWriter:
    """Appends to the new file `path`. After a failure it sets `error`, and writes no more."""

    def __init__(self, path: Path, header: dict[str, Any]) -> None:
        self.error: Exception | None = None
        self._pack = msgpack.Packer().pack
        start = PREAMBLE + encode_frame(self._pack(header))
        path.write_bytes(start)
        self.size_bytes = len(start)
        self._file = path.open("ab")
        # An event ends a batch, and is set when that has been written.
        self._queue: deque[_Record | Samples | threading.Event] = deque()
        self._record_bytes = self._backlog_bytes = 0
        self._backlog_written: threading.Event | None = None
        self._has_work, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(
            target=self._write_queued_batches, name="recording", daemon=True
        )
        self._thread.start()

    def write_record(self, record: list[Any], ends_samples_of: int | None = None) -> None:
        """Queue `record`. Samples of the aircraft `ends_samples_of` are not merged across it."""
        packed = self._pack(record)
        self._queue.append(_Record(packed, ends_samples_of))
        self._record_bytes += len(packed)
        if self._record_bytes > _MAX_BATCH_RECORD_BYTES:
            self.end_batch()

    def write_samples(self, samples: Samples) -> None:
        """Queue `samples`, which are merged with the aircraft's next ones in the same batch."""
        self._queue.append(samples)
        self._backlog_bytes += len(samples.data)

    def end_batch(self) -> threading.Event:
        """Start writing what is queued, and return an event that is set when that is done."""
        self._queue.append(written := threading.Event())
        self._has_work.set()
        self._backlog_bytes += self._record_bytes
        self._record_bytes = 0
        if self._backlog_bytes > _MAX_BACKLOG_BYTES:  # bounds memory when the disk is slower
            if self._backlog_written:
                self._backlog_written.wait()
            self._backlog_written, self._backlog_bytes = written, 0
        return written

    def close(self) -> None:
        """Write everything queued and close the file. Check `error` afterwards."""
        self._is_closing = True
        self._has_work.set()
        self._thread.join()

    def _write_queued_batches(self) -> None:
        is_last_pass = False
        while not is_last_pass:
            was_woken = self._has_work.wait(FLUSH_INTERVAL_S)
            self._has_work.clear()
            is_last_pass, batch = self._is_closing, []
            for _ in range(len(self._queue)):
                if isinstance(item := self._queue.popleft(), threading.Event):
                    self._write_batch(batch)
                    batch = []
                    item.set()
                else:
                    batch.append(item)
            if was_woken and not is_last_pass:  # these belong to a batch that has not ended
                self._queue.extendleft(reversed(batch))
            else:
                self._write_batch(batch)
        with suppress(OSError):  # every batch has been flushed, or has set `error`
            self._file.close()

    def _write_batch(self, batch: Sequence[_Record | Samples]) -> None:
        if not batch or self.error:  # a stream with a gap in it cannot be continued
            return
        try:
            data = b"".join(_encode_batch(batch))
            self._file.write(data)
            self._file.flush()
            self.size_bytes += len(data)
        except Exception as error:
            self.error = error


def encode_records(packed_records: Sequence[bytes]) -> bytes:
    """Return a frame that holds an array of `packed_records`."""
    array_header = msgpack.Packer().pack_array_header(len(packed_records))
    return encode_frame(b"".join((array_header, *packed_records)))


def _encode_batch(batch: Sequence[_Record | Samples]) -> list[bytes]:
    pack, records, sample_frames = msgpack.Packer().pack, [], []
    for item in _merge_samples(batch):
        if isinstance(item, _Record):
            records.append(item.packed)
            continue
        rows = np.frombuffer(item.data, STORED_DTYPE).reshape(-1, item.width)
        start_s, end_s = float(rows[0, item.time_index]), float(rows[-1, item.time_index])
        records.append(pack([item.kind, item.step, item.number, len(rows), start_s, end_s]))
        sample_frames.append(encode_frame(encode_samples(rows), _SAMPLE_LEVEL))
    return [encode_records(records), *sample_frames]


def _merge_samples(batch: Sequence[_Record | Samples]) -> Iterator[_Record | Samples]:
    """Yield `batch` with each run of one aircraft's samples merged, at the position of its last."""
    merged: list[_Record | tuple[Samples, list[bytes]]] = []
    pieces_by_number: dict[int | None, list[bytes]] = {}
    for item in reversed(batch):
        if isinstance(item, _Record):
            pieces_by_number.pop(item.ends_samples_of, None)
            merged.append(item)
        elif item.kind == "samples" and item.number in pieces_by_number:
            pieces_by_number[item.number].append(item.data)
        else:
            pieces_by_number[item.number] = pieces = [item.data]
            merged.append((item, pieces))
            if item.kind != "samples":
                del pieces_by_number[item.number]
    for item in reversed(merged):
        if isinstance(item, _Record):
            yield item
        else:
            yield item[0]._replace(data=b"".join(reversed(item[1])))
