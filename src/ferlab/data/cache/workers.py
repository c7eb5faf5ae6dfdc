"""Preparing a data set's rows in order, on all cores once that pays."""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

import numpy as np

from ferlab.data.cache.preparation import Chunk, Recipe, prepare_rows
from ferlab.data.manifest import Manifest

WORTH_A_POOL_SECONDS = 3.0  # of work left
TRIAL_SECONDS = 0.25
CHUNK_SECONDS = 0.25
CHUNK_BYTES = 4_000_000
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def prepare_all(manifest: Manifest, recipe: Recipe, start: int) -> Generator[Chunk, None, None]:
    """Begin in this process, and time it: a thumbnail and a photo to search differ a thousandfold in cost."""
    row, step, timed_rows, timed_seconds = start, 1, 0, 0.0
    while row < len(manifest):
        began = time.perf_counter()
        chunk = prepare_rows(_rows(manifest, row, step), recipe)
        if row > start:  # the first row also pays for loading models
            timed_rows += len(chunk.faces)
            timed_seconds += time.perf_counter() - began
        row += len(chunk.faces)
        yield chunk
        if not timed_seconds:
            continue
        rate = timed_rows / timed_seconds
        step = max(1, min(2 * step, int(CHUNK_SECONDS * rate), CHUNK_BYTES // math.prod(recipe.face_shape)))
        pays = timed_seconds >= TRIAL_SECONDS and (len(manifest) - row) / rate > WORTH_A_POOL_SECONDS
        if pays and manifest.paths is not None and (cores := _cores()) > 1:
            yield from _in_pool(
                (_rows(manifest, first, step) for first in range(row, len(manifest), step)), recipe, cores
            )
            return


def _rows(manifest: Manifest, first: int, count: int) -> Manifest:
    """Only what a worker needs, as the lists of a whole data set would be sent with every chunk."""
    rows = manifest.take(np.arange(first, min(first + count, len(manifest))))
    return replace(rows, sources=(), problems=())


def _cores() -> int:
    import joblib

    # joblib counts within a scheduler's or a container's limit. A daemon, such as a loader's worker, may not fork.
    return 1 if multiprocessing.current_process().daemon else joblib.cpu_count()


def _in_pool(tasks: Iterator[Manifest], recipe: Recipe, cores: int) -> Iterator[Chunk]:
    # loky starts fresh interpreters, which is safe beside threads, and does not run the user's script in them.
    from joblib.externals.loky import ProcessPoolExecutor

    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(cores, initializer=_start_worker, initargs=(lifeline,), env=_ONE_THREAD)
    pending: deque[Future[Chunk]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(prepare_rows, task, recipe))
            if len(pending) > 3 * cores:  # so that results cannot pile up before a slow disk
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
