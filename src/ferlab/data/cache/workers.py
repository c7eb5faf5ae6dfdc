"""Preparing a data set's rows in order, on all cores once that pays."""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from ferlab.data.cache.preparation import Chunk, Recipe, prepare_rows
from ferlab.data.manifest import Manifest

Task = Callable[[], Chunk]
WORTH_A_POOL_SECONDS = 3.0  # of work left
TRIAL_SECONDS = 0.25
CHUNK_SECONDS = 0.25
CHUNK_BYTES = 4_000_000
_TASKS_A_WORKER = 3  # enough to last while this process is busy with one
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def prepare_all(manifest: Manifest, recipe: Recipe, file: Path, start: int) -> Generator[Chunk, None, None]:
    """Begin in this process, and time it: a thumbnail and a photo to search differ a thousandfold in cost."""

    def task(first: int, count: int) -> Task:
        return partial(prepare_rows, _rows(manifest, first, count), recipe, file, first)

    row, step, timed_rows, timed_seconds = start, 1, 0, 0.0
    while row < len(manifest):
        began = time.perf_counter()
        chunk = task(row, step)()
        if row > start:  # the first row also pays for loading models
            timed_rows += len(chunk.records)
            timed_seconds += time.perf_counter() - began
        row += len(chunk.records)
        yield chunk
        if not timed_seconds:
            continue
        rate = timed_rows / timed_seconds
        step = max(1, min(2 * step, int(CHUNK_SECONDS * rate), CHUNK_BYTES // math.prod(recipe.face_shape)))
        pays = timed_seconds >= TRIAL_SECONDS and (len(manifest) - row) / rate > WORTH_A_POOL_SECONDS
        if pays and manifest.paths is not None and (cores := _cores()) > 1:
            yield from _in_pool((task(first, step) for first in range(row, len(manifest), step)), cores - 1)
            return


def _rows(manifest: Manifest, first: int, count: int) -> Manifest:
    """Only what a worker needs, as the lists of a whole data set would be sent with every chunk."""
    rows = manifest.take(np.arange(first, min(first + count, len(manifest))))
    return replace(rows, sources=(), problems=())


def _cores() -> int:
    import joblib

    # joblib counts within a scheduler's or a container's limit. A daemon, such as a loader's worker, may not fork.
    return 1 if multiprocessing.current_process().daemon else joblib.cpu_count()


def _in_pool(tasks: Iterator[Task], workers: int) -> Iterator[Chunk]:
    """This process takes the tasks for which the workers are too busy, or still starting."""
    # loky starts fresh interpreters, which is safe beside threads, and does not run the user's script in them.
    from joblib.externals.loky import ProcessPoolExecutor

    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(lifeline,), env=_ONE_THREAD)
    pending: deque[Future[Chunk]] = deque()
    try:
        for task in tasks:
            if sum(not future.done() for future in pending) < _TASKS_A_WORKER * workers:
                pending.append(pool.submit(task))
            else:
                pending.append(Future())
                pending[-1].set_result(task())
            while pending and pending[0].done():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise OSError("A process that prepares faces died, perhaps for lack of memory. Run again to go on.") from error
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()
        held_end.close()
        lifeline.close()


def _start_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()


def _exit_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent: the pipe closes when the parent ends, even by `kill -9`."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
