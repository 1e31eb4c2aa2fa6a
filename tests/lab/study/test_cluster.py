"""Sweeps on a real Dask cluster, each part of which is a process bound to 127.0.0.1."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import ROOT
from trimtab.engine.errors import InputError
from trimtab.lab.study import dask_executor, executors, sweep

distributed = pytest.importorskip("distributed")

SCENARIO = {"aircraft": "park-trainer", "duration_s": 1, "metrics": ["max:battery_current_a"]}
VARIED = {"edit.stand_log": "a.csv,b.csv", "seed": range(50)}  # more than are submitted at once
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, directory):
        self.directory, self.processes = directory, []
        path = directory / "scheduler.json"
        self.scheduler = self.start_process("scheduler", "--port", "0", "--scheduler-file", path)
        deadline_s = time.monotonic() + 60
        while not (path.exists() and path.read_text().endswith("}")):
            assert time.monotonic() < deadline_s, "the scheduler did not start"
            time.sleep(0.02)
        self.address = json.loads(path.read_text())["address"]

    def start_process(self, kind, *arguments, **environment):
        command = [sys.executable, "-m", "dask", kind, *arguments, *LOOPBACK]
        options = {"cwd": self.directory, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, env=os.environ | environment, **options))
        return self.processes[-1]

    def start_worker(self, **environment):
        with distributed.Client(self.address, set_as_default=False) as client:
            worker_count = len(client.nthreads())
            arguments = [self.address, "--no-nanny", "--nthreads", "2"]
            process = self.start_process("worker", *arguments, **environment)
            client.wait_for_workers(worker_count + 1, timeout=60)
        return process

    def run_sweep(self, after_first_run=lambda: None):
        def report_progress(finished_count, _):
            if finished_count == 1:
                after_first_run()

        return sweep(SCENARIO, VARIED, scheduler=self.address, progress=report_progress)


@pytest.fixture
def cluster(tmp_path, monkeypatch, write_stand_log):
    """The workers' directory has another a.csv, and no b.csv."""
    monkeypatch.setattr(executors, "_MAX_BATCH_SIZE", 1)
    (directory := tmp_path / "elsewhere").mkdir()
    for name, max_current_a in (("a.csv", 20), ("b.csv", 7), ("elsewhere/a.csv", 12)):
        write_stand_log(name, max_current_a)
    yield (cluster := Cluster(directory))
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_worker_with_other_source_is_refused_even_if_it_joins_later(cluster):
    for package in (path.parent for path in ROOT.glob("*/__init__.py")):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, Path("other", "trimtab", package.name), ignore=ignore)
    Path("other/trimtab/__init__.py").touch()
    with Path("other/trimtab/systems/schedule.py").open("a") as file:
        file.write("# changed\n")
    worker = cluster.start_worker()

    def replace_worker():
        cluster.start_worker(PYTHONPATH=str(Path("other").resolve()))
        worker.kill()

    message = r"worker at tcp://127\.0\.0\.1:\d+ has other Trimtab source"
    with pytest.raises(InputError, match=message):
        cluster.run_sweep(replace_worker)
    with pytest.raises(InputError, match=message):
        cluster.run_sweep()
    assert sweep(SCENARIO, VARIED, workers=1).resumed > 0


@pytest.mark.parametrize(
    ("target", "delay_s", "message"),
    [
        ("worker", 0, "lost its last worker"),
        ("worker", 1, "lost its last worker"),  # after it has finished batches that are not fetched
        ("scheduler", 0, "lost the connection to the scheduler"),
    ],
)
def test_loss_is_reported_and_the_resumed_rows_equal_local_ones(
    target, delay_s, message, cluster, monkeypatch
):
    expected = list(sweep(SCENARIO, VARIED, workers=1))
    assert {row.status for row in expected} == {"ok"}
    process = {"worker": cluster.start_worker(), "scheduler": cluster.scheduler}[target]

    def terminate_process():
        monkeypatch.setattr(dask_executor, "TIMEOUT_S", 3.0)
        time.sleep(delay_s)
        process.kill()

    with pytest.raises(InputError, match=message):
        cluster.run_sweep(terminate_process)
    resumed = sweep(SCENARIO, VARIED, workers=1)
    assert resumed.resumed > 0 and list(resumed) == expected
