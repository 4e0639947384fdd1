"""Ways to make a server fail: allocations and a clock that obey the test, by faults.c, and an importer that hangs."""

import ctypes
import mmap
import os
import signal
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import TUMBLE, Server, wait_until
from workload import TETRAHEDRON

# Long enough in the importer for a test to catch it there.
SLOW_UPLOAD = (TETRAHEDRON + "v 0.1 0.2 0.3\n" * 2_000_000).encode()


class Plan(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("count", "first", "end", "seconds_ahead", "heap_bytes")]


class FaultyServer(Server):
    def __init__(self, *arguments, **options):
        with tempfile.NamedTemporaryFile() as file:
            file.truncate(ctypes.sizeof(Plan))
            self.plan = Plan.from_buffer(mmap.mmap(file.fileno(), 0))
            env = {
                "LD_PRELOAD": str(TUMBLE.parent / "tests" / "e2e" / "libfaults.so"),
                "FAULT_PLAN": file.name,
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            }
            super().__init__(*arguments, env=env, **options)

    @contextmanager
    def failing(self, after, count):
        """Within the block, `after` allocations succeed and then `count` fail, for half a second at most.

        A server with no memory at all leaves new connections waiting, so a shortage must end by itself.
        """
        self.plan.first = self.plan.count + after
        self.plan.end = self.plan.first + count
        is_over = threading.Event()
        with ThreadPoolExecutor(1) as keeper:
            keeper.submit(self._end_shortage, is_over)
            try:
                yield
            finally:
                is_over.set()

    def _end_shortage(self, is_over):
        while not is_over.wait(0.5) and self.plan.count <= self.plan.first:
            pass
        self.plan.end = 0

    def heap_bytes(self):
        """What it has allocated and not freed. A world must be running."""
        self.plan.heap_bytes = -1
        return wait_until(lambda: max(self.plan.heap_bytes, 0))

    def skip(self, seconds):
        """The request wakes the server, which then sees the time."""
        self.plan.seconds_ahead += seconds
        assert self.request("GET", "/healthz").status == 200


def process_status(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return ""


def has_own_limits(pid):
    limits = Path(f"/proc/{pid}/limits").read_text().splitlines()
    return "unlimited" not in next(line for line in limits if "cpu time" in line)


def stop_importer(server, uploader):
    """Sends an upload, stops its importer once that is in its sandbox, and returns the process's id."""
    uploader.write(b"PUT /v1/worlds/slow HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(SLOW_UPLOAD))
    uploader.write(SLOW_UPLOAD)
    child = int(wait_until(Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text))
    wait_until(lambda: "Seccomp:\t2" in process_status(child) and has_own_limits(child))
    os.kill(child, signal.SIGSTOP)
    return child
