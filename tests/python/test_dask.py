"""A sweep on real Dask workers, each a process on loopback."""

import os
import signal
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import tumble
from distributed import Client, LocalCluster
from support import FALLING_BALL, PATIENCE, new_folder, throw_or_die


class Dask(unittest.TestCase):
    def test_a_killed_worker_changes_no_result(self):
        folder = new_folder(self)
        loopback = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        # The scheduler serves HTTP even with no dashboard, and on every interface unless it is told otherwise.
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        cluster = self.enterContext(LocalCluster(n_workers=0, scheduler_kwargs=scheduler, **loopback))
        client = self.enterContext(Client(cluster))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command += [f"--local-directory={folder}"]
        workers = [self.enterContext(subprocess.Popen(command, stderr=subprocess.DEVNULL)) for _ in range(2)]
        for worker in workers:
            self.addCleanup(worker.kill)
        client.wait_for_workers(2, PATIENCE)

        marker = folder / "killed"
        grid = {"speed": range(24), "marker": [os.fspath(marker)]}
        runs = tumble.sweep(FALLING_BALL, throw_or_die, grid, executor=client.get_executor(), task_size=3)
        victim = next(worker for worker in workers if worker.pid == int(marker.read_text()))
        self.assertEqual(victim.wait(PATIENCE), -signal.SIGKILL)
        self.assertEqual([run.error for run in runs], [None] * 24)
        with ThreadPoolExecutor(1) as pool:
            self.assertEqual(runs, tumble.sweep(FALLING_BALL, throw_or_die, grid, executor=pool, task_size=24))
