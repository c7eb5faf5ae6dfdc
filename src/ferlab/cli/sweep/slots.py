"""Seats on a machine's cards and cores, shared by all of a user's sweeps on it.

A seat is a locked file. Unlike a job's number, that stays right when jobs end out of order, and the system frees it
when its holder dies.
"""

import os
import platform
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ferlab.data.cache.store import cache_folder
from ferlab.runs.folder import folder_name


class Cards(NamedTuple):
    names: list[str]  # as CUDA_VISIBLE_DEVICES spells them
    memory: int  # of the smallest, in bytes


class Slots:
    def __init__(self, kind: str, devices: Sequence[str], seats: int) -> None:
        self.kind, self.devices, self.seats = kind, devices, seats
        # Two Slurm jobs on one host both call their card 0.
        self._folder = cache_folder() / "slots" / folder_name(platform.node(), os.environ.get("SLURM_JOB_ID", ""))
        self._folder.mkdir(parents=True, exist_ok=True)

    def take(self, count: int, held: ExitStack) -> list[str]:
        """Seats on `count` devices until `held` closes, or none if too few are free. Every first seat goes first."""
        taken: list[str] = []
        with FileLock(self._folder / "choosing"), ExitStack() as locks:
            for seat in range(self.seats):
                for device in self.devices:
                    path = self._folder / folder_name(self.kind, device, str(seat))
                    if device not in taken and try_lock(path, locks):
                        taken.append(device)
                    if len(taken) == count:
                        held.push(locks.pop_all())
                        return taken
        return []


def try_lock(path: Path, held: ExitStack) -> bool:
    with suppress(Timeout):
        held.enter_context(FileLock(path, blocking=False))
        return True
    return False
