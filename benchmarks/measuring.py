"""What a command costs, with every process that it starts. Needs Linux."""

import ctypes
import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SAMPLE_SECONDS = 0.2
PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the most private memory at one time. Libraries and the cache are mapped files, and left out
    output: str


def measure(arguments, folder, *, status=0):
    """Run Python with these arguments in the folder, which also holds its cache."""
    ctypes.CDLL(None).prctl(
        PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0
    )  # or the time of orphans, such as a fork server, is lost
    environment = os.environ | {"FERLAB_CACHE": str(folder / "cache"), "WANDB_MODE": "offline"}
    command, ended = [sys.executable, *map(str, arguments)], threading.Event()
    with ThreadPoolExecutor(1) as sampler, tempfile.TemporaryFile("w+") as log:
        peak, cpu_before, began = sampler.submit(_peak_megabytes, ended), _cpu_seconds(), time.perf_counter()
        try:
            process = subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log)
            seconds = time.perf_counter() - began
        finally:
            ended.set()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        log.seek(0)
        cost = Cost(seconds, _cpu_seconds() - cpu_before, peak.result(), log.read())
    if process.returncode != status:
        sys.exit(f"{' '.join(command)} ended with {process.returncode}:\n{cost.output}")
    return cost


def _cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peak_megabytes(ended):
    peak, wait = 0, SAMPLE_SECONDS / 20  # more often at first, for the commands that end at once
    while not ended.wait(wait):
        peak, wait = max(peak, _private_megabytes()), min(1.3 * wait, SAMPLE_SECONDS)
    return peak


def _private_megabytes():
    """Of this process's descendants. A page that forks share counts once."""
    children, kilobytes = defaultdict(list), 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            children[Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1].decode()].append(pid)
    waiting = children[str(os.getpid())]
    while waiting:
        waiting += children[pid := waiting.pop()]
        with suppress(OSError):
            kilobytes += sum(map(int, re.findall(r"Pss_Anon: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    return kilobytes * 1024 / 1e6
