"""The other ranks of a DDP run. The run's own process is rank 0, and they join it for each fit and for nothing else.

So scoring, reports and every file stay in one process, and no rank runs the command line a second time.
"""

import os
import pickle
import queue
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed

from ferlab import console
from ferlab.errors import UserError
from ferlab.runs.hardware import using_threads

Outcome = TypeVar("Outcome")
GRACE_SECONDS = 20


def together(devices: Sequence[torch.device], work: Callable[..., Outcome], own: tuple, theirs: tuple) -> Outcome:
    """Call `work(*own)` here and `work(*theirs)` on a further rank for each further device, in one process group."""
    peers, finished = _peers(len(devices) - 1), threading.Event()
    threads = max(1, torch.get_num_threads() // len(devices))
    threading.Thread(target=_watch, args=(peers, finished), daemon=True).start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            meeting = Path(folder, "meeting")
            for rank, peer in enumerate(peers, 1):
                assert peer.stdin
                pickle.dump(((meeting, devices, rank, threads), work, theirs), peer.stdin)
                peer.stdin.flush()
            with _group(meeting, devices, 0, threads):
                return work(*own)
    except BaseException as error:
        failure = _failure(peers, wait=2) if isinstance(error, RuntimeError | BrokenPipeError) else None
        _peers.cache_clear()
        finished.set()
        for peer in peers:
            peer.kill()
            peer.wait()
        if failure:
            raise UserError(failure) from None
        raise
    finally:
        finished.set()


@cache  # they stay for the next fold or member, and leave when this process does
def _peers(count: int) -> list[subprocess.Popen[bytes]]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", __name__]
    return [subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) for _ in range(count)]


@contextmanager
def _group(meeting: Path, devices: Sequence[torch.device], rank: int, threads: int) -> Iterator[None]:
    on_gpu = devices[rank].type == "cuda"
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    for library in ("GLOO", "NCCL"):  # all ranks are on this machine, so nothing need listen to the network
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", loopback)
    if on_gpu:
        torch.cuda.set_device(devices[rank])
    distributed.init_process_group("nccl" if on_gpu else "gloo", meeting.as_uri(), world_size=len(devices), rank=rank)
    try:
        with using_threads(threads):
            yield
    finally:
        if not (on_gpu and sys.exception()):  # NCCL would wait for the others to come too
            distributed.destroy_process_group()


def _failure(peers: Sequence[subprocess.Popen[bytes]], wait: float = 0) -> str | None:
    for rank, peer in enumerate(peers, 1):
        with suppress(subprocess.TimeoutExpired):
            status = peer.wait(wait)
            return f"Rank {rank} ended with status {status}. The same command continues from the last checkpoint."
    return None


def _watch(peers: Sequence[subprocess.Popen[bytes]], finished: threading.Event) -> None:
    """A rank that waits for a dead one inside NCCL, or at the first meeting, cannot be interrupted."""
    while not finished.wait(1):
        if (failure := _failure(peers)) and not finished.wait(GRACE_SECONDS):
            console.err.print(f"Error: {failure}")
            os._exit(1)


def _serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # rank 0 gets them too, and decides
        signal.signal(number, signal.SIG_IGN)
    console.err.quiet = True
    orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    while True:
        place, work, arguments = orders.get()
        try:
            with _group(*place):
                work(*arguments)
        except UserError as error:
            print(f"Error on rank {place[2]}: {error}", file=sys.stderr, flush=True)
            os._exit(1)


def _listen(orders: "queue.SimpleQueue[Any]") -> None:
    try:
        with open(0, "rb") as pipe:
            while True:
                orders.put(pickle.load(pipe))
    except EOFError:  # rank 0 has ended, however it did
        os._exit(0)
    except Exception as error:
        print(f"A rank could not take its order: {error}", file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    _serve()
