"""A sweep's finished runs, one line of JSON each, stored so that the sweep can resume."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from ...engine.errors import InputError, InputWarning
from ...fileio.atomic_write import reserve_output, resolve_target, translate_write_errors
from ...systems.schedule import PHYSICS_VERSION
from .batch import Result

FORMAT = 2
_MAX_HEADER_BYTES = 1000
_FORMAT_1_PATTERN = "?" * 32 + ".jsonl"  # its digests were half as long
_FORMAT_1_REASON = "an earlier Trimtab, whose physics gave other results"


class Checkpoint:
    """The results of the sweep whose inputs hash to `input_digest`.

    With no `path`, the file is in the user's cache, and is deleted when the sweep finishes.
    """

    def __init__(
        self, input_digest: str, run_count: int, metric_count: int, path: Path | None
    ) -> None:
        self._header = {
            "trimtab": "sweep",
            "format": FORMAT,
            "physics": PHYSICS_VERSION,
            "inputs": input_digest,
        }
        self._is_temporary = path is None
        self._run_count, self._metric_count = run_count, metric_count
        cache_directory = platformdirs.user_cache_path("trimtab", False) / "sweeps"
        self.path = path or cache_directory / f"{input_digest}-{PHYSICS_VERSION}.jsonl"
        self.results: dict[int, Result] = {}

    @contextmanager
    def open_for_append(self) -> Iterator[None]:
        """Load the stored `results`, and allow `add_results` inside the block.

        Raise InputError, and leave the file unchanged, if it holds anything else.
        """
        with reserve_output(self.path, create_directory=self._is_temporary):
            with translate_write_errors(self.path):
                self._file = resolve_target(self.path).open("a+b", buffering=0)
            with self._file:
                if self._file.tell():
                    self._load_results()
                else:
                    self._append_text(json.dumps(self._header) + "\n")
                    if self._is_temporary:
                        self._report_format_1_checkpoints()
                yield

    def add_results(self, runs: Sequence[int], results: list[Result]) -> None:
        """Append the result of each of `runs`."""
        pairs = list(zip(runs, results, strict=True))
        self._append_text("".join(json.dumps([run, *result]) + "\n" for run, result in pairs))
        self.results.update(pairs)

    def delete_if_temporary(self) -> None:
        """Delete the file, unless the user named it."""
        if self._is_temporary:
            with suppress(OSError):
                self.path.unlink()

    def _load_results(self) -> None:
        header, results = read_checkpoint(self.path)
        if header != self._header:
            raise InputError(
                f"{self.path}: cannot be resumed, as its {len(results):,} finished runs are from "
                f"{_describe_origin(header)}. The file is unchanged; choose another name"
            )
        self.results = {run: result for run, result in results.items() if run < self._run_count}
        self._append_text("\n")  # ends a line that a kill truncated

    def _report_format_1_checkpoints(self) -> None:
        """Warn, once for each file, of a cached format 1 checkpoint that may be this sweep's.

        Its input digest cannot be recomputed, so only its run indices and metric count identify it.
        """
        for path in self.path.parent.glob(_FORMAT_1_PATTERN):
            marker_path = path.with_suffix(".reported")
            with suppress(OSError, InputError):
                if not marker_path.exists() and self._has_same_shape(read_checkpoint(path)[1]):
                    marker_path.touch()
                    warnings.warn(
                        f"{path}: may have finished runs of this sweep, but they are from "
                        f"{_FORMAT_1_REASON}, so every run is flown again. The file is unchanged",
                        InputWarning,
                        stacklevel=2,
                    )

    def _has_same_shape(self, results: dict[int, Result]) -> bool:
        metric_counts = {len(result.metrics) for result in results.values() if result.metrics}
        return metric_counts == {self._metric_count} and max(results) < self._run_count

    def _append_text(self, text: str) -> None:
        with translate_write_errors(self.path):
            self._file.write(text.encode())


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[int, Result]]:
    """Return the header and the results by run, for any format. Damaged lines are skipped."""
    results = {}
    with path.open("rb") as file:
        header = _parse_line(file.readline(_MAX_HEADER_BYTES))
        if not isinstance(header, dict) or header.get("trimtab") != "sweep":
            raise InputError(
                f"{path}: exists, and is not a sweep's journal; move it, or choose another name"
            )
        for line in file:
            match _parse_line(line):
                case [int(run), "ok" | "missed" | "failed" as status, str(reason), [*metrics]]:
                    if run >= 0 and all(isinstance(metric, float | None) for metric in metrics):
                        results[run] = Result(status, reason, metrics)
    return header, results


def _parse_line(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None


def _describe_origin(header: dict[str, Any]) -> str:
    if header.get("format") == 1:
        return _FORMAT_1_REASON
    if header.get("format") != FORMAT:
        return f"a later Trimtab, in format {header.get('format')!r:.20}"
    if header.get("physics") != PHYSICS_VERSION:
        return f"physics version {header.get('physics')!r:.20}, and this is {PHYSICS_VERSION}"
    return "another sweep, or from before a setting or an input file changed"
