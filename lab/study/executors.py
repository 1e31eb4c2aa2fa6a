"""Runs a study's batches of flights on this machine's cores, or on a Dask cluster."""

import math
import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from queue import Empty, SimpleQueue
from typing import NamedTuple

from ...aircraft.edits import Setting
from ...sim import InputError, Simulation
from ...sim.plugin_loading import resolve_plugins
from ...sim.validation import validate_count
from ..scenario import Scenario, Template
from ..worker_process import WorkerProcess
from . import worker
from .batch import Executor, GetSettings, ReportResults, Result, fly_batch
from .dask_executor import DaskExecutor

MAX_WORKERS = 256
_BATCH_DURATION_S, _MAX_BATCH_SIZE = 0.25, 32  # a kill loses at most one batch for each worker
_WORKER_START_S = 1.5


@contextmanager
def open_executor(
    template: Template,
    sample_scenario: Scenario,
    run_count: int,
    worker_count: int | None,
    scheduler_address: str | None,
) -> Iterator[Executor]:
    """Yield an executor for variants of `template`, which must already have read their files."""
    core_count = max(validate_count("workers", worker_count or os.cpu_count() or 1, MAX_WORKERS), 1)
    # `run_s` is a rough estimate, which affects only the batch size and process count.
    has_program = bool(sample_scenario.program)
    run_s = 0.005 + sample_scenario.file.duration_s * (2e-3 if has_program else 5e-5)
    batch_size = 1 if has_program else min(math.ceil(_BATCH_DURATION_S / run_s), _MAX_BATCH_SIZE)
    template.input_files.is_frozen = True
    if scheduler_address:
        if resolve_plugins(None):
            raise InputError("--scheduler: a cluster's workers do not load plugins; use --workers")
        with closing(DaskExecutor(template, batch_size, scheduler_address)) as executor:
            yield executor
        return
    max_useful_processes = (
        run_count if worker_count else math.ceil(run_count * run_s / _WORKER_START_S)
    )
    process_count = min(core_count, run_count, max_useful_processes) - 1
    use_threads = core_count > 1 and process_count <= 0
    with closing(LocalExecutor(template, batch_size, use_threads)) as executor:
        executor.start_workers(process_count)
        yield executor


class _Job(NamedTuple):
    runs: Sequence[int]
    get_settings: GetSettings
    report_results: ReportResults


class LocalExecutor:
    """Runs batches in worker processes and in this one, so no time is lost while they start."""

    def __init__(self, template: Template, batch_size: int, use_threads: bool) -> None:
        self._template, self._batch_size, self._use_threads = template, batch_size, use_threads
        self._pending: SimpleQueue[_Job | None] = SimpleQueue()
        self._completed: SimpleQueue[BaseException | None] = SimpleQueue()
        self._report_lock = threading.Lock()
        self._workers: list[tuple[WorkerProcess, threading.Thread]] = []

    def start_workers(self, process_count: int) -> None:
        """Start `process_count` processes, each with a thread that sends it batches."""
        compiled = threading.Event()
        payload = pickle.dumps(self._template) if process_count > 0 else b""
        try:
            for _ in range(process_count):
                process = WorkerProcess(worker.FUNCTION_NAME, worker.SOURCE_DIGEST, payload)
                thread = threading.Thread(
                    target=self._dispatch_jobs, args=(process, compiled), daemon=True
                )
                thread.start()
                self._workers.append((process, thread))
            Simulation().step()  # so that only this process compiles the engine
        finally:
            compiled.set()

    def close(self) -> None:
        """Stop the workers."""
        for process, _ in self._workers:
            self._pending.put(None)
            process.close()
        for _, thread in self._workers:
            thread.join()

    def run_variants(
        self, runs: Sequence[int], get_settings: GetSettings, report_results: ReportResults
    ) -> None:
        """See `Executor`."""
        batch_size = min(self._batch_size, math.ceil(len(runs) / (1 + 2 * len(self._workers)))) or 1
        for batch in batched(runs, batch_size, strict=False):
            self._pending.put(_Job(batch, get_settings, report_results))
        for _ in range(math.ceil(len(runs) / batch_size)):
            while self._completed.empty():
                with suppress(Empty):
                    if job := self._pending.get(timeout=0.005):
                        self._run_job(job, self._run_in_this_process)
            if error := self._completed.get():
                raise error

    def _run_in_this_process(self, variants: list[list[Setting]]) -> list[Result]:
        return fly_batch(self._template, variants, self._use_threads)

    def _run_job(self, job: _Job, run_batch: Callable[[list[list[Setting]]], list[Result]]) -> None:
        results = run_batch([job.get_settings(run) for run in job.runs])
        try:
            with self._report_lock:
                job.report_results(job.runs, results)
            self._completed.put(None)
        except BaseException as error:  # even SystemExit, which would silently end a thread
            self._completed.put(error)

    def _dispatch_jobs(self, process: WorkerProcess, compiled: threading.Event) -> None:
        job = None
        compiled.wait()
        try:
            if process.call([]) is None:  # the source changed after this process imported it
                return
            while job := self._pending.get():
                self._run_job(job, process.call)
        except Exception:  # the process has died, so another runs its batch
            if job:  # None would stop another worker
                self._pending.put(job)
