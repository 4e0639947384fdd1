"""Runs one scene many times, each from the same checkpoint, on any executor."""

import copy
import functools
import itertools
import math
import multiprocessing
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tumble._client import Client, start
from tumble._connection import TumbleError
from tumble._files import Source
from tumble._server import Program

T = TypeVar("T")
Parameters = dict[str, Any]
Grid = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]

# A task starts a server and is sent the scene, which should be paid for by several runs. But there must be enough tasks
# to keep every worker busy, and to show progress.
TASKS_WANTED = 64
MOST_RUNS_IN_A_TASK = 64


@dataclass(frozen=True)
class Run(Generic[T]):
    """What the trial returned, or else why it failed: `error` is one line, and `traceback` the whole story."""

    parameters: Parameters
    value: T | None = None
    error: str | None = None
    traceback: str | None = None


def _failure(parameters: Parameters, error: BaseException) -> Run[Any]:
    """Holds only text, since not every exception can be pickled."""
    return Run(parameters, None, f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class _Job(Generic[T]):
    """What a worker needs. It keeps nothing from one task to the next."""

    trial: Callable[..., T]
    checkpoint: bytes
    server_version: str
    program: Program

    def run_all(self, points: list[Parameters]) -> list[Run[T]]:
        runs: list[Run[T]] = []
        while len(runs) < len(points):
            with start(self.program, threads=1) as client:
                if client.server_version != self.server_version:
                    raise TumbleError(
                        "conflict", f"this worker has Tumble {client.server_version}, not {self.server_version}"
                    )
                for parameters in points[len(runs) :]:
                    runs.append(self._run(client, parameters))
                    if not _clear(client):
                        break
        return runs

    def _run(self, client: Client, parameters: Parameters) -> Run[T]:
        try:
            return Run(parameters, self.trial(client.upload(self.checkpoint, "run"), **copy.deepcopy(parameters)))
        except (Exception, SystemExit) as error:
            return _failure(parameters, error)


def _clear(client: Client) -> bool:
    """Deletes a trial's world and its forks. False if the server is lost."""
    try:
        for world in client.worlds():
            client.world(world.name).delete()
    except TumbleError:
        return False
    return True


class _Tally(Generic[T]):
    """The runs that have ended, by their place in the grid."""

    def __init__(self, job: _Job[T], points: list[Parameters], progress: Callable[[int, int], object]) -> None:
        self.job = job
        self.points = points
        self.progress = progress
        self.runs: dict[int, Run[T]] = {}

    def left(self) -> list[int]:
        return [index for index in range(len(self.points)) if index not in self.runs]

    def end(self, runs: Iterable[tuple[int, Run[T]]]) -> None:
        self.runs.update(runs)
        self.progress(len(self.runs), len(self.points))

    def fail(self, errors: Iterable[tuple[int, BaseException]]) -> None:
        for index, error in errors:
            self.end([(index, _failure(self.points[index], error))])

    def attempt(self, executor: Executor, indices: list[int], task_size: int) -> dict[int, BaseException]:
        """Gives the error of each run whose task failed as a whole."""
        tasks: dict[Future[list[Run[T]]], list[int]] = {}
        lost: dict[int, BaseException] = {}
        try:
            for first in range(0, len(indices), task_size):
                task = indices[first : first + task_size]
                try:
                    # Dask would take the lists and tuples in an argument for parts of its own graph.
                    work = functools.partial(self.job.run_all, [self.points[index] for index in task])
                    tasks[executor.submit(work)] = task
                except BrokenExecutor as error:
                    lost |= dict.fromkeys(task, error)
            for future in as_completed(tasks):
                try:
                    runs = future.result()
                except Exception as error:
                    lost |= dict.fromkeys(tasks[future], error)
                else:
                    self.end(zip(tasks[future], runs, strict=True))
        finally:
            for future in tasks:
                future.cancel()
        return dict(sorted(lost.items()))


def _run_on(executor: Executor, tally: _Tally[Any], task_size: int) -> None:
    """The runs of a failed task are tried again one by one, so that none is blamed for its neighbour."""
    lost = tally.attempt(executor, tally.left(), task_size)
    tally.fail(tally.attempt(executor, list(lost), 1).items())


def _end_with_parent() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _run_locally(tally: _Tally[Any], task_size: int) -> None:
    """A worker that dies takes its pool with it. A pool of one then finds which run did it, and the rest go on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    while left := tally.left():
        with ProcessPoolExecutor(min(cores, math.ceil(len(left) / task_size)), initializer=_end_with_parent) as pool:
            lost = list(tally.attempt(pool, left, task_size))
        if not lost:
            return
        with ProcessPoolExecutor(1, initializer=_end_with_parent) as pool:
            for index, error in tally.attempt(pool, lost[: cores * task_size], 1).items():
                tally.fail([(index, error)])
                if isinstance(error, BrokenExecutor):
                    break


def _show_progress(done: int, total: int) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"tumble: {done} of {total} runs" if done < total else "\033[K", end="\r", file=sys.stderr, flush=True)


def _expand(grid: Grid) -> list[Parameters]:
    if not isinstance(grid, Mapping):
        return [dict(point) for point in grid]
    for name, values in grid.items():
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise TypeError(f'the grid\'s "{name}" must be a list of values, not a {type(values).__name__}')
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def sweep(
    scene: Source,
    trial: Callable[..., T],
    grid: Grid,
    *,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = _show_progress,
    task_size: int | None = None,
    program: Program = None,
    **options: Any,
) -> list[Run[T]]:
    """Calls `trial(world, **parameters)` on a fresh, paused world for each point of the grid, and keeps their order.

    A grid is a list of values for each name, of which the last varies fastest, or else the points themselves. The scene
    is cooked once, here, with `options` as its import options. `progress` hears how many runs have ended, of how many.
    """
    points = _expand(grid)
    if task_size is None:
        task_size = min(len(points) // TASKS_WANTED + 1, MOST_RUNS_IN_A_TASK)
    elif task_size < 1:
        raise ValueError("task_size must be at least 1")
    if executor is None:
        try:
            pickle.dumps(trial)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise TypeError(
                f"other processes cannot call the trial; define it at a module's top level ({error})"
            ) from None
    with start(program) as client:
        job = _Job(trial, client.upload(scene, **options).checkpoint(), client.server_version, program)
    tally = _Tally(job, points, progress or (lambda done, total: None))
    if executor is None:
        _run_locally(tally, task_size)
    else:
        _run_on(executor, tally, task_size)
    return [tally.runs[index] for index in range(len(points))]
