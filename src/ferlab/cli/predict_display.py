"""What `ferlab predict` shows: a row per face, a timeline per video, and progress."""

import time
from collections.abc import Sequence
from typing import Self

from rich.cells import cell_len
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ferlab.cli.predict_timeline import print_timeline
from ferlab.console import counted, err, one_line, out
from ferlab.inference.cutting import THUMBNAIL
from ferlab.inference.readings import Face, Reading
from ferlab.inference.sources import Source
from ferlab.inference.timeline import Timeline

_BRIEF_ROWS = 20  # when a file gets them all
_WIDEST_NAME, _BOX_WIDTH = 60, 20  # characters
_LOG_SECONDS = 10  # between lines of progress, where there is no terminal for a bar


class Display:
    def __init__(self, sources: Sequence[Source], classes: Sequence[str], *, brief: bool) -> None:
        self.problems: list[str] = []
        self.timelines: list[Timeline] = []
        self._classes, self._brief, self._total = classes, brief, len(sources)
        self._name_width = min(max(6, *(cell_len(source.name) for source in sources)), _WIDEST_NAME)
        self._class_width = max(7, *map(cell_len, classes))
        self.pictures = self._faces = self._faceless = self._crops = self._rows = 0
        self._waiting: list[str] = []
        self._shown = self._logged = time.monotonic()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        self._progress = Progress(
            *columns,
            TimeRemainingColumn(),
            console=err,
            transient=True,
            disable=not err.is_terminal,
            redirect_stdout=out.is_terminal,
        )
        self._task = self._progress.add_task("Reading", total=len(sources))

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()
        self._flush()

    def add(self, reading: Reading) -> None:
        if reading.problem:
            self.problems.append(one_line(reading.problem))
        elif reading.time is None:
            self._add_picture(reading)
        else:
            if reading.frame == 0:
                self.timelines.append(Timeline(one_line(reading.source.name), self._classes))
            self.timelines[-1].add(reading.time, reading.faces)
        if time.monotonic() - self._shown > 0.1:
            self._flush()
            self._show_progress(reading)

    def summarise(self, *, guessed_crops: bool) -> None:
        if self._brief and self._rows > _BRIEF_ROWS:
            out.print(f"... and {self._rows - _BRIEF_ROWS:,} more rows")
        if self.pictures > 1:
            without = f", of which {self._faceless:,} with no face" if self._faceless else ""
            out.print(f"{counted(self._faces, 'face')} in {self.pictures:,} pictures{without}.")
        if self._crops and guessed_crops:
            pictures = counted(self._crops, "picture")
            out.print(f"Took {pictures} of up to {THUMBNAIL} pixels for one face each; cropped=false searches them.")
        for timeline in self.timelines:
            print_timeline(timeline)

    def _add_picture(self, reading: Reading) -> None:
        self.pictures, self._faces = self.pictures + 1, self._faces + len(reading.faces)
        self._faceless, self._crops = self._faceless + (not reading.faces), self._crops + reading.is_crop
        if not self._rows:
            out.print(self._row("source", "box", f"{'emotion':<{self._class_width + 5}}  runners-up"), style="bold")
        faces: Sequence[Face | None] = reading.faces or [None]
        for face in faces:
            self._rows += 1
            if not self._brief or self._rows <= _BRIEF_ROWS:
                cells = (" ".join(map(str, face.box)), self._ranking(face)) if face else ("no face found", "")
                self._waiting.append(self._row(one_line(reading.source.name), *cells))

    def _row(self, name: str, box: str, rest: str) -> str:
        return f"{name}{' ' * (self._name_width - cell_len(name))}  {box:<{_BOX_WIDTH}} {rest}".rstrip()

    def _ranking(self, face: Face) -> str:
        others = sorted(face.probabilities.items(), key=lambda pair: -pair[1])[1:3]
        runners = ", ".join(f"{name} {share:.0%}" for name, share in others if share >= 0.005)
        return f"{face.emotion:<{self._class_width}} {face.confidence:4.0%}  {runners}"

    def _flush(self) -> None:
        if self._waiting:
            out.out("\n".join(self._waiting))
            self._waiting.clear()
        self._shown = time.monotonic()

    def _show_progress(self, reading: Reading) -> None:
        total: int | None = self._total
        done, unit, text = self.pictures + len(self.timelines) + len(self.problems), "inputs", "Reading"
        if reading.video:
            timeline = self.timelines[-1]
            now = "".join(f"  {face.track}: {face.emotion} {face.confidence:.0%}" for face in reading.faces[:4])
            name = "Ctrl-C ends" if reading.source.is_camera else timeline.name
            done, total, unit, text = timeline.frames, reading.video.length, "frames", name + now
        self._progress.tasks[0].total = total  # `update` cannot make it unknown
        self._progress.update(self._task, description=text, completed=done)
        if not err.is_terminal and self._shown - self._logged > _LOG_SECONDS:
            err.print(f"{done:,}{f' of {total:,}' if total else ''} {unit}: {text}")
            self._logged = self._shown
