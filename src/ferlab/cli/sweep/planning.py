"""Checking every job and giving each a folder. This has a process of its own, whose end frees the data and the GPU."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ferlab.cli.sweep.jobs import Planned, ranks_of
from ferlab.cli.sweep.points import Point, before_any_job
from ferlab.cli.sweep.slots import Cards
from ferlab.errors import UserError
from ferlab.runs.folder import OUTPUTS, RECORD, earlier_record, folder_name
from ferlab.runs.sweep_record import SweepJob, editing_sweep

LONGEST_TITLE = 80  # in a folder's name, which has room for 255 bytes


@dataclass(frozen=True)
class Checked:
    point: Point
    parent: Path
    tag: str
    words: list[str]
    settings: dict[str, Any]
    code: str
    on_gpu: bool


def plan(points: Sequence[Point], command: list[str], on_cluster: bool) -> tuple[list[Planned], Cards]:
    """One job for each distinct run among the points, and the cards that this machine has for them."""
    cards = Cards([], 0) if on_cluster else _cards()
    distinct: dict[tuple[Path, str], Checked] = {}
    for point in points:
        with before_any_job(point.title):
            checked = _check(point, cards, on_cluster)
        twin = distinct.setdefault((checked.parent, checked.tag), checked)
        if point.config.score_test and not twin.point.config.score_test:
            distinct[checked.parent, checked.tag] = checked
    jobs = []
    for parent in dict.fromkeys(parent for parent, _ in distinct):
        with editing_sweep(parent) as recorded:
            jobs += [_enter(checked, recorded, command) for checked in distinct.values() if checked.parent == parent]
    return jobs, cards


def _cards() -> Cards:
    import torch

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))
    memory = min((torch.cuda.get_device_properties(index).total_memory for index in range(count)), default=0)
    return Cards([name.strip() for name in visible.split(",")[:count]], memory)


def _check(point: Point, cards: Cards, on_cluster: bool) -> Checked:
    from ferlab.runs.run import Job

    config = point.config
    if isinstance(config.trainer["devices"], list):
        raise UserError("A sweep picks each job's cards. Give trainer.devices a count, and set CUDA_VISIBLE_DEVICES.")
    if config.output_dir and ((config.output_dir / RECORD).exists() or config.output_dir.is_file()):
        raise UserError(f"output_dir={config.output_dir} is a file, or holds a single run. Name another for a sweep.")
    if on_cluster and not ranks_of(config):
        raise UserError("Slurm has to be asked for a number of cards. Give trainer.devices a count.")
    # A login node need not have the GPUs that the job will get.
    on_cpu = config.model_copy(update={"trainer": config.trainer | {"accelerator": "cpu", "devices": 1}})
    job = Job(on_cpu if on_cluster else config)
    on_gpu = config.trainer["accelerator"] != "cpu" and (on_cluster or bool(cards.names))
    parent = config.output_dir or OUTPUTS / folder_name("sweep", job.words[0])
    return Checked(point, parent, job.tag(named=bool(config.output_dir)), job.words, job.settings, job.code, on_gpu)


def _enter(checked: Checked, recorded: dict[str, SweepJob], command: list[str]) -> Planned:
    from ferlab.runs.run import finished_result

    point, parent = checked.point, checked.parent
    # Found by its tag, since the readable part changes when the grid gains an axis.
    known = [*(path.name for path in parent.glob(f"*-{checked.tag}")), *recorded]
    readable = folder_name(*(point.title.split() or checked.words))[:LONGEST_TITLE]
    name = next((name for name in known if name.endswith(f"-{checked.tag}")), f"{readable}-{checked.tag}")
    folder = parent / name
    earlier = earlier_record(folder, checked.settings)
    result = finished_result(folder, earlier, checked.code, on_test=point.config.score_test)
    error = recorded[name].error if name in recorded and not result else None
    for outdated in [
        job.folder for job in recorded.values() if job.settings == checked.settings and job.folder != name
    ]:
        del recorded[outdated]  # it ran with other code
    recorded[name] = SweepJob(name, point.overrides, checked.settings, error)
    logger = point.config.logger.model_copy(update={"group": point.config.logger.group or parent.resolve().name})
    return Planned(
        title=point.title or " ".join(checked.words),
        folder=folder,
        config=point.config.model_copy(update={"output_dir": folder, "logger": logger}),
        command=[*command, *point.overrides, f"output_dir={folder}"],
        finished=result is not None,
        notices=result.notices if result else [],
        on_gpu=checked.on_gpu,
        threads=earlier.get("threads"),
    )
