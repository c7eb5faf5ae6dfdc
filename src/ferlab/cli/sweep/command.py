"""A sweep from start to end: check every job, run those that have not finished, and report."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from ferlab.cli.sweep.jobs import Planned
from ferlab.cli.sweep.launcher import Launcher
from ferlab.cli.sweep.node import Node
from ferlab.cli.sweep.planning import plan
from ferlab.cli.sweep.points import points_of
from ferlab.cli.sweep.processes import Call, warm_up
from ferlab.cli.sweep.slots import Cards
from ferlab.cli.sweep.view import View
from ferlab.console import counted, err
from ferlab.errors import UserError, listing
from ferlab.runs.sweep_record import read_sweep


def sweep(options: Namespace) -> None:
    launcher = Launcher(options.launching, options.config_dir)
    if launcher.on_cluster:
        from ferlab.cli.sweep import slurm  # submitit is an extra

        slurm.require_slurm(launcher)
    points = points_of(options.overrides, options.variants, options.config_dir)
    first = next(points)
    warm_up(*["wandb"] * (first.config.logger.mode != "disabled"))  # while the other configs are composed
    command = ["ferlab", "train", *(["--config-dir", str(options.config_dir)] if options.config_dir else [])]
    jobs, cards = Call(plan, [first, *points], command, launcher.on_cluster).result()

    folders = list(dict.fromkeys(job.folder.parent for job in jobs))
    view = View([job for job in jobs if not job.finished])
    skipped = len(jobs) - len(view.jobs)
    before = f", of which {skipped} finished before" * bool(skipped)
    err.print(f"{counted(len(jobs), 'job')}{before}. Folder: {', '.join(map(str, folders))}")
    for notice in dict.fromkeys(notice for job in jobs for notice in job.notices):
        err.print(notice, style="yellow")
    if view.jobs:
        with view.live:
            if launcher.on_cluster:
                slurm.run_on_slurm(view, launcher)
            else:
                _run_here(view, launcher, cards)
    failed = [f"{job.title}: {error}" for job in jobs if (error := view.errors.get(job.folder))]
    try:
        for folder in folders:
            _report(jobs, folder, named=first.config.output_dir is not None)
    except UserError:
        if len(failed) < len(jobs):  # else there is nothing to report, and the reasons matter more
            raise
    if failed:
        raise UserError(f"{len(failed)} of {len(jobs)} jobs failed:\n{listing(failed)}")


def _run_here(view: View, launcher: Launcher, cards: Cards) -> None:
    node = Node(view.jobs, cards, at_once=launcher.at_once, jobs_per_gpu=launcher.jobs_per_gpu)
    try:
        launcher.run_here(lambda number: node.run(view.jobs[number], view), len(view.jobs), node.at_once)
    finally:
        node.stop()


def _report(jobs: Sequence[Planned], folder: Path, *, named: bool) -> None:
    """On all that a named folder holds. The default one also holds unrelated sweeps, which are left out."""
    from ferlab.cli.report_command import report

    ours = [job.folder for job in jobs if job.folder.parent == folder]
    whole = named or len(read_sweep(folder)) == len(ours)
    with FileLock(folder / ".report.lock"):  # another command may end at the same moment
        report([folder] if whole else ours, folder)
