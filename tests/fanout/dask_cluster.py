"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

from distributed import Client

from served import eventually

TESTS = Path(__file__).parents[1]


class DaskCluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        announcement = folder / "scheduler.json"
        self._start("scheduler", "--port", 0, "--scheduler-file", announcement)
        eventually(lambda: announcement.exists() and announcement.read_text().endswith("}"))
        self.address = json.loads(announcement.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def workers(self):
        """Their process ids."""
        return set(self.client.run(os.getpid, on_error="ignore").values())

    def have_workers(self, count):
        # A killed worker leaves the cluster a moment before its process can be seen to have ended.
        known = self.workers()
        alive = [process for process in self._processes if process.pid in known]
        for process in alive[count:]:
            process.kill()
        for _ in range(count - len(alive)):
            self._start("worker", self.address, "--no-nanny", "--nthreads", 1, "--memory-limit", 0)
        eventually(lambda: len(self.workers()) == count)

    def stop(self):
        self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, *arguments):
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self._folder / f"{role}{len(self._processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", role, *map(str, arguments), *quiet],
                env=os.environ | {"PYTHONPATH": str(TESTS), "DASK_TEMPORARY_DIRECTORY": str(self._folder)},
                stderr=log,
            )
        self._processes.append(process)
