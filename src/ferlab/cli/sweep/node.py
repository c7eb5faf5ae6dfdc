"""Running jobs side by side on this machine: each gets free cards or cores, and a process."""

import math
import os
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack

import joblib

from ferlab.cli.sweep.jobs import CLAIM, Planned, ranks_of, train
from ferlab.cli.sweep.processes import Call, Died
from ferlab.cli.sweep.slots import Cards, Slots, try_lock
from ferlab.cli.sweep.view import View
from ferlab.console import counted

CARD_BYTES_PER_JOB = 16 * 2**30
CORES_PER_GPU_JOB = 2
POLL_SECONDS = 0.1
STOP_SECONDS = 10  # for a job to close its files and its W&B run


class Node:
    def __init__(self, jobs: Sequence[Planned], cards: Cards, *, at_once: int | None, jobs_per_gpu: int | None) -> None:
        self._cards, self._cores = cards, joblib.cpu_count()  # within a scheduler's or a container's limit
        widths = [self._ranks(job) for job in jobs if job.on_gpu]
        gpus = max(len(cards.names), 1)
        roomy = min(round(cards.memory / CARD_BYTES_PER_JOB), self._cores // gpus // CORES_PER_GPU_JOB)
        asked = at_once and math.ceil(at_once * max(widths, default=1) / gpus)
        self._gpu_slots = Slots("gpu", cards.names, jobs_per_gpu or asked or max(roomy, 1))
        gpu_room = gpus * self._gpu_slots.seats // min(widths) if widths else 0
        cpu_room = self._cores * (len(widths) < len(jobs))
        self.at_once = min(at_once or gpu_room + cpu_room, len(jobs))
        self._cpu_slots = Slots("core", [*map(str, range(self._cores))], math.ceil((at_once or 1) / self._cores))
        self._share = _threads_asked() or max(self._cores // self.at_once, 1)
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._running: set[Call] = set()

    def run(self, job: Planned, view: View) -> None:
        """Wait for room, then for the job. Many threads call this at once."""
        with ExitStack() as held:
            job.folder.mkdir(exist_ok=True)
            threads = self._threads(job)
            devices = self._wait_for_room(job, threads, held)
            cards = ",".join(devices) if job.on_gpu else ""
            environment = {"CUDA_VISIBLE_DEVICES": cards, "LOKY_MAX_CPU_COUNT": str(threads)}  # joblib.cpu_count()
            with self._starting:
                if self._stopping.is_set():
                    return
                view.started(job, f"GPU {cards}" if cards else counted(threads, "core"))
                call = Call(train, job, threads, environment=environment)
                self._running.add(call)
            try:
                error = call.result()
            except Died as death:
                error = str(death)
            with self._starting:
                self._running.remove(call)
            if not self._stopping.is_set():
                job.note(error)
                view.ended(job, error)

    def stop(self) -> None:
        with self._starting:
            self._stopping.set()
            running = list(self._running)
        for call in running:
            call.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        try:
            for call in running:
                call.kill(after=max(deadline - time.monotonic(), 0))
        finally:  # a second Ctrl-C does not wait
            for call in running:
                call.kill(after=0)

    def _ranks(self, job: Planned) -> int:
        return ranks_of(job.config) or (len(self._cards.names) if job.on_gpu else 1)

    def _threads(self, job: Planned) -> int:
        """On a CPU the last digits of a result depend on them, so a job goes on with as many as it began with."""
        return max(self._share, self._ranks(job)) if job.on_gpu or not job.threads else job.threads

    def _wait_for_room(self, job: Planned, threads: int, held: ExitStack) -> list[str]:
        slots, count = (
            (self._gpu_slots, self._ranks(job)) if job.on_gpu else (self._cpu_slots, min(threads, self._cores))
        )
        claimed = False
        while not self._stopping.is_set():
            claimed = claimed or try_lock(job.folder / CLAIM, held)
            if claimed and (devices := slots.take(count, held)):
                return devices
            time.sleep(POLL_SECONDS)
        return []


def _threads_asked() -> int:
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return int(setting) if setting.isdecimal() else 0
