"""Where the cache lies, and how jobs take turns to write to it."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from ferlab import console
from ferlab.errors import DISK_FULL

FORMAT = 1  # of everything stored in the cache


def cache_folder() -> Path:
    return Path(os.environ.get("FERLAB_CACHE") or platformdirs.user_cache_dir("ferlab")).expanduser().absolute()


@contextmanager
def writing(lock_file: Path, what: str) -> Iterator[None]:
    """Wait to be the only writer. The system frees the lock when its holder dies, however it dies."""
    lock = FileLock(lock_file)
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=1)
    except Timeout:
        console.err.print(f"Waiting for another job that is caching {what}")
        lock.acquire()
    except OSError as error:
        raise _unusable(error.errno, error.strerror) from error
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            raise _unusable(error.errno, error.strerror) from error
        raise
    finally:
        lock.release()


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise OSError(errno.ENOSPC, f"{needed / 1e6:,.0f} MB are needed and {free / 1e6:,.0f} MB are free")


def _unusable(code: int | None, reason: str | None) -> OSError:
    return OSError(code, f"Cannot write the cache in {cache_folder()}: {reason}. FERLAB_CACHE moves it elsewhere.")
