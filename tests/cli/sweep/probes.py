"""What the tests run in a job's process."""

import os
import subprocess
import sys
import time
from pathlib import Path

from ferlab.files import read_json, write_json


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stand_in(job, threads):
    """In place of training: says what it was given, and holds that until it is told to go."""
    write_json(job.folder / "given", {"cards": os.environ["CUDA_VISIBLE_DEVICES"], "threads": threads})
    until((job.folder / "go").exists)
    write_json(job.folder / "metrics.json", {})


def given(job):
    until((job.folder / "given").exists)
    return read_json(job.folder / "given")


def start_a_rank(note):
    """Like a job on several cards, which has a process of its own."""
    rank = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    write_json(note, [os.getpid(), rank.pid])
    rank.wait()


def code_hash_if_the_source_were(folder):
    from ferlab.runs import identity

    identity.PACKAGE = folder
    return identity.code_hash({})


def processes_in(folder):
    """The live ones that work there, whoever has adopted them."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
        except OSError:
            continue
    return found
