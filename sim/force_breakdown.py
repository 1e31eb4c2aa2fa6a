"""Lists the force on each part of an aircraft, in the columns of `systems/force_record.py`."""

from collections.abc import Callable

import numpy as np

from ..components.craft import Craft
from ..engine.ecs.fields import Floats
from ..engine.ecs.snapshot import Checkpoint
from ..engine.ecs.write_log import WriteLog
from ..systems.force_record import FORCE, ROW_WIDTH
from ..systems.schedule import Job

_NO_ROWS = np.zeros(0)


class ForceBreakdown:
    """Valid until the tables of `craft` next change. `run_job` runs a job on that craft alone."""

    def __init__(
        self, craft: Craft, run_job: Callable[[int, int], int], write_log: WriteLog
    ) -> None:
        self._record, self._run_job, self._write_log = craft.force_record, run_job, write_log
        self._checkpoint = Checkpoint(craft)
        self._row_count = 0

    def list_forces(self) -> Floats:
        """Return a row for each force that is not zero, and leave every bit of state unchanged."""
        self._checkpoint.save()
        try:
            rows = self.evaluate_loads()
        finally:
            self._checkpoint.restore()
        return rows[rows[:, FORCE].any(axis=1)]

    def evaluate_loads(self) -> Floats:
        """Return a row for each force or couple. Like any evaluation, it overwrites the loads."""
        with self._write_log.suppress_writes():
            while True:
                self._record.rows = rows = np.empty((self._row_count + 16, ROW_WIDTH))
                try:
                    self._row_count = self._run_job(Job.LIST_FORCES, 0)
                finally:
                    self._record.rows = _NO_ROWS
                if self._row_count <= len(rows):  # otherwise repeat, with enough capacity
                    return rows[: self._row_count]
