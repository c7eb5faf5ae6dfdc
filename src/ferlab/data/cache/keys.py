"""Hashes of values, of images and of the state of files."""

import json
import os
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray


def digest(*values: Any) -> str:
    """Sixteen hex digits for arrays and for anything that JSON can hold."""
    state = xxhash.xxh3_64()
    for value in values:
        if isinstance(value, np.ndarray) and value.dtype != object:
            state.update(f"{value.dtype.str}{value.shape}".encode())
            state.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        else:
            plain = value.tolist() if isinstance(value, np.ndarray) else value
            state.update(json.dumps([plain], sort_keys=True, default=str).encode())
    return state.hexdigest()


def hash_bytes(*parts: bytes | memoryview) -> int:
    """A hash that fits an int64."""
    state = xxhash.xxh3_64()
    for part in parts:
        state.update(part)
    return int.from_bytes(state.digest(), signed=True)


def hash_array(values: NDArray[Any]) -> int:
    return hash_bytes(str(values.shape).encode(), np.ascontiguousarray(values).data)


def file_states(paths: Iterable[str]) -> NDArray[np.int64]:
    """(N, 3): size, time of modification and time of change, or zeros where there is no file.

    `unzip` and `cp -p` can put other bytes of the same size under the same modification time. The time of change
    cannot be set back, so it tells.
    """
    states = array("q")
    for path in paths:
        try:
            status = os.stat(path)
            states.extend((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except (OSError, ValueError):
            states.extend((0, 0, 0))
    return np.array(states, dtype=np.int64).reshape(-1, 3)
