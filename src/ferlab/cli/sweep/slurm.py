"""Running a sweep's jobs on Slurm, which hands out the cards. A job that is requeued goes on from its folder."""

import os
import pickle
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from filelock import FileLock
from omegaconf import DictConfig
from submitit import SlurmJob
from submitit.core.utils import FailedJobError

from ferlab.cli.sweep.jobs import CLAIM, Planned, ranks_of, train
from ferlab.cli.sweep.launcher import Launcher
from ferlab.cli.sweep.view import View
from ferlab.errors import UserError, first_line
from ferlab.runs.folder import RECORD, read_record
from ferlab.runs.sweep_record import read_sweep

REQUEUES = 20  # at the time limit; the launcher's own default is none
CORES_PER_GPU = 4
QUICKEST_POLL, SLOWEST_POLL = 2, 30  # seconds; a cluster's controller is shared


def require_slurm(launcher: Launcher) -> None:
    if not shutil.which("sbatch"):
        raise UserError("hydra/launcher=submitit_slurm needs Slurm, and there is no sbatch here.")
    if launcher.settings.nodes != 1 or launcher.settings.tasks_per_node != 1:
        raise UserError("A job is one task on one node, and starts its own ranks. For more cards, use trainer.devices.")


def run_on_slurm(view: View, launcher: Launcher) -> None:
    arrays: dict[tuple[bool, int], list[Planned]] = {}
    for job in view.jobs:
        arrays.setdefault((job.on_gpu, ranks_of(job.config) or 1), []).append(job)
    waiting: dict[str, tuple[Planned, SlurmJob[Any]]] = {}
    try:
        for (on_gpu, ranks), jobs in arrays.items():
            submitted = _submit(jobs, launcher, _resources(launcher.settings, on_gpu, ranks))
            waiting |= {each.job_id: (job, each) for job, each in zip(jobs, submitted, strict=True)}
        _watch(waiting, view)
    finally:
        if waiting:
            subprocess.run(["scancel", *waiting], check=False)


def _resources(settings: DictConfig, on_gpu: bool, ranks: int) -> dict[str, int]:
    """What the user has left open."""
    resources = {"max_num_timeout": settings.max_num_timeout or REQUEUES}
    if on_gpu and not (settings.gpus_per_node or settings.gpus_per_task or settings.gres):
        resources["gpus_per_node"] = ranks
    if not (settings.cpus_per_task or settings.cpus_per_gpu):
        resources["cpus_per_task"] = ranks * (CORES_PER_GPU if on_gpu else 1)
    return resources


def _submit(jobs: Sequence[Planned], launcher: Launcher, resources: dict[str, int]) -> list[SlurmJob[Any]]:
    folder = jobs[0].folder.parent.absolute() / ".slurm" / secrets.token_hex(4)
    folder.mkdir(parents=True)
    for number, job in enumerate(jobs):
        (folder / f"{number}.pkl").write_bytes(pickle.dumps(job))
    launch = launcher.prepare(partial(_run, folder), len(jobs), folder, **resources)
    # The launcher would wait for the jobs in order, and give up on all at the first that is killed.
    with patch.object(SlurmJob, "results", lambda submitted: [submitted]):
        try:
            return launch()
        except FailedJobError as error:
            advice = "\nWithout GPUs, add trainer.accelerator=cpu." * ("gpus_per_node" in resources)
            raise UserError(f"Slurm refuses the jobs: {first_line(error)}{advice}") from None


def _run(folder: Path, config: DictConfig) -> None:
    """On the node. Before the time limit, submitit's signal handler requeues the job and ends this process."""
    job: Planned = pickle.loads((folder / f"{config.job}.pkl").read_bytes())
    sys.path.append(str(Path.cwd()))  # the user's own modules, as in the command
    job.folder.mkdir(exist_ok=True)
    with FileLock(job.folder / CLAIM):
        job.note(train(job, job.threads or int(os.environ["SLURM_CPUS_ON_NODE"])))


def _watch(waiting: dict[str, tuple[Planned, SlurmJob[Any]]], view: View) -> None:
    """Until `waiting` is empty."""
    began, before = time.monotonic(), dict.fromkeys(waiting, "")
    while waiting:
        time.sleep(min(max((time.monotonic() - began) / 20, QUICKEST_POLL), SLOWEST_POLL))
        if (now := _queue()) is None:
            continue
        for id, (job, submitted) in list(waiting.items()):
            returned = submitted.paths.result_pickle.exists()
            if returned or (id not in now and id not in before):  # twice, as a shared disk may show the result late
                log = submitted.paths.stderr
                error = _error_of(job, log) if returned else f"Slurm job {id} was killed or cancelled: see {log}."
                job.note(error)
                view.ended(job, error)
                del waiting[id]
            elif now.get(id) and not before.get(id):
                view.started(job, f"{now[id]} (job {id})")
        before = now


def _queue() -> dict[str, str] | None:
    """The user's jobs, each with its node if it is running. None while the controller does not answer."""
    command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i|%T|%N"]
    listed = subprocess.run(command, capture_output=True, text=True, check=False)
    rows = (line.split("|") for line in listed.stdout.splitlines())
    return None if listed.returncode else {id: node * (state == "RUNNING") for id, state, node in rows}


def _error_of(job: Planned, log: Path) -> str | None:
    error = next((each.error for each in read_sweep(job.folder.parent) if each.folder == job.folder.name), None)
    finished = (job.folder / RECORD).exists() and read_record(job.folder)["finished"]
    return error or (None if finished else f"It could not start on its node: see {log}.")
