"""A job that has been checked and has a folder, and how it runs once it has a process."""

import os
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

from ferlab.cli.exits import explain
from ferlab.errors import UserError, first_line
from ferlab.runs.config import RunConfig
from ferlab.runs.sweep_record import editing_sweep

LOG = "job.log"
CLAIM = ".claim"  # locked by the command that runs the job; another one waits, and then finds the result


@dataclass(frozen=True, kw_only=True)
class Planned:
    title: str
    folder: Path
    config: RunConfig
    command: list[str]  # runs this job alone
    finished: bool
    notices: list[str]  # of a finished one
    on_gpu: bool
    threads: int | None  # that it has trained with so far

    def note(self, error: str | None) -> None:
        with editing_sweep(self.folder.parent) as jobs:
            if self.folder.name in jobs:
                jobs[self.folder.name].error = error


def ranks_of(config: RunConfig) -> int | None:
    """None for as many as there are cards."""
    devices = config.trainer["devices"] or 1
    return int(devices) if str(devices).isdecimal() else None


def train(job: Planned, threads: int) -> str | None:
    """In a process that is the job's alone. Gives the reason if it failed."""
    with (job.folder / LOG).open("ab") as log:
        for stream in (sys.stdout, sys.stderr):  # by descriptor, which libraries in C and other ranks also write to
            os.dup2(log.fileno(), stream.fileno())
    from ferlab.runs.run import run

    _use_threads(threads)
    try:
        run(job.config, job.command)
    except (UserError, OSError) as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        return explain(error)
    except Exception as error:
        traceback.print_exc()
        advice = " If jobs share the card, try jobs_per_gpu=1." * ("out of memory" in str(error))
        return f"{type(error).__name__}: {first_line(error)}{advice}"
    return None


def _use_threads(threads: int) -> None:
    """The libraries were loaded before this process had its share, so the variable only tells those it starts."""
    import cv2
    import torch
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = str(threads)
    threadpool_limits(threads)
    cv2.setNumThreads(min(threads, cv2.getNumThreads()))
    torch.set_num_threads(threads)
