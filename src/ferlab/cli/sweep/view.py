"""One live view of all jobs. Without a terminal, a line as each starts and ends."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from ferlab.cli.sweep.jobs import LOG, Planned
from ferlab.console import err
from ferlab.files import read_json
from ferlab.runs.folder import METRICS

LOG_TAIL_BYTES = 2000
BAR_WIDTH = 10


class Start(NamedTuple):
    place: str
    time: float
    log_bytes: int  # what earlier attempts wrote


class View:
    def __init__(self, jobs: Sequence[Planned]) -> None:
        self.jobs = jobs
        self.starts: dict[Path, Start] = {}
        self.errors: dict[Path, str | None] = {}  # of each job that has ended
        self.live = Live(console=err, get_renderable=self._draw, refresh_per_second=2, transient=True)

    def started(self, job: Planned, place: str) -> None:
        log = job.folder / LOG
        self.starts[job.folder] = Start(place, time.monotonic(), log.stat().st_size if log.exists() else 0)
        if not err.is_terminal:
            err.print(f"Started {job.title} on {place}.")

    def ended(self, job: Planned, error: str | None) -> None:
        self.errors[job.folder] = error
        count = f"[{len(self.errors)}/{len(self.jobs)}]"
        if error:
            err.print(f"{count} Failed: {job.title}. {error} Log: {job.folder / LOG}", style="red")
            return
        accuracy = read_json(job.folder / METRICS).get("val/accuracy")
        score = "" if accuracy is None else f", val accuracy {accuracy:.2%}"
        err.print(f"{count} Finished {job.title} in {self._clock(job)}{score}.")

    def _clock(self, job: Planned) -> str:
        start = self.starts.get(job.folder)
        minutes, seconds = divmod(int(time.monotonic() - start.time) if start else 0, 60)
        return f"{minutes}:{seconds:02}"

    def _draw(self) -> Group:
        unfinished = [job for job in self.jobs if job.folder not in self.errors]
        running = [job for job in unfinished if job.folder in self.starts]
        waiting = [job for job in unfinished if job.folder not in self.starts]
        failed = sum(map(bool, list(self.errors.values())))
        counts = {
            "finished": len(self.errors) - failed,
            "failed": failed,
            "running": len(running),
            "waiting": len(waiting),
        }
        table = Table.grid(
            *(Column(no_wrap=True) for _ in range(4)), Column(no_wrap=True, ratio=1), padding=(0, 2), expand=True
        )
        table.width = err.width - len("^C ")  # else the terminal's echo of Ctrl-C wraps, and a line stays behind
        for job in [*running, *waiting][: max(err.height - 3, 1)]:
            if start := self.starts.get(job.folder):
                progress = _progress(job.folder / LOG, start.log_bytes)
                table.add_row(Text(job.title), Text(start.place), self._clock(job), *progress)
            else:
                table.add_row(Text(job.title), "waiting", style="dim")
        return Group(Text(", ".join(f"{count} {state}" for state, count in counts.items()), style="bold"), table)


def _progress(log: Path, skip: int) -> tuple[ProgressBar, Text]:
    """From the latest line like `fold_2 300/1000  loss 1.2`, which a run writes where it cannot draw a bar."""
    lines = []
    if log.exists():
        with log.open("rb") as file:
            file.seek(max(skip, log.stat().st_size - LOG_TAIL_BYTES))
            lines = re.findall(r"(?m)^(\S+ (\d+)/(\d+) .*)", file.read().decode(errors="replace"))
    line, step, steps = lines[-1] if lines else ("", 0, 1)
    return ProgressBar(int(steps), int(step), width=BAR_WIDTH), Text(line.removeprefix("training "))
