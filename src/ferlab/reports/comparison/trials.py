"""Finding runs and reading them. A trial is one model: a run, or one fold of a cross-validated run."""

import json
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ferlab.errors import UserError
from ferlab.files import read_json
from ferlab.runs.folder import FORMAT, METRICS, PREDICTIONS, RECORD
from ferlab.runs.sweep_record import SWEEP_RECORD, SweepJob, read_sweep

FINGERPRINT = "data fingerprint"  # a setting, as `Dataset.fingerprint` gives it
_RECORDED = ("finished", "settings", "command", "dataset", "classes", "facts", "notices", "code")


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    folder: Path  # the run's
    settings: dict[str, Any]
    overrides: Sequence[str]  # as typed
    record: dict[str, Any] = field(default_factory=dict)  # run.json; empty if the run never started
    problem: str = ""  # why there are no figures: "failed", "unfinished", "not run" or "damaged"
    error: str = ""
    fold: int | None = None
    figures: dict[str, float] = field(default_factory=dict)
    synthetic: bool = False
    predictions: Path = Path()
    averaged: bool = False  # the folds' own folders are gone, so `figures` holds the means over all of them

    @property
    def seed(self) -> int:
        return self.settings["seed"]

    @property
    def hardware(self) -> str:
        return self.record.get("facts", {}).get("hardware", "")

    @property
    def code(self) -> str:
        return "".join(self.record.get("code", [])[-1:])[:8]

    @property
    def fingerprint(self) -> str:
        """Of the data alone. Where its landmarks came from is a way to train, and leaves the rows as they are."""
        return self.settings[FINGERPRINT].partition("+")[0]

    @property
    def landmark_source(self) -> str:
        return self.settings[FINGERPRINT].partition("+")[2]

    def scored(self, split: str) -> bool:
        return f"{split}/count" in self.figures


def find_trials(inputs: Sequence[Path]) -> tuple[list[Trial], list[str]]:
    """Every trial under these folders, once, and a line for each folder that was left out."""
    jobs = _named_jobs(inputs)
    folders = [found for root in inputs if root.resolve() not in jobs for found in _search(root)]
    jobs |= {(folder / job.folder).resolve(): (folder, job) for folder in folders for job in read_sweep(folder)}
    runs = {path: folder / job.folder for path, (folder, job) in jobs.items()}
    runs |= {path: folder for folder in folders if (path := folder.resolve()) not in runs and _is_run(folder)}
    listed = {(sweep, _key(job.settings)) for sweep, job in jobs.values()}
    trials, left_out = [], []
    for path, folder in runs.items():
        found = _read(folder, jobs[path][1] if path in jobs else None)
        if not found:
            left_out.append(f"{folder}: its {RECORD} is damaged, or not ferlab's.")
        elif path not in jobs and (folder.parent, _key(found[0].settings)) in listed:
            left_out.append(f"{folder}: its sweep now keeps the job with these settings in another folder.")
        else:
            trials += found
    if not trials:
        raise UserError("\n".join(["There is no run to report on.", *left_out]))
    kept = _distinct(trials)
    counted = {trial.folder for trial in kept}
    copies = dict.fromkeys(trial.folder for trial in trials if trial.folder not in counted)
    return kept, left_out + [f"{folder}: the same run is in another folder." for folder in copies]


def _named_jobs(inputs: Sequence[Path]) -> dict[Path, tuple[Path, SweepJob]]:
    """The inputs that are jobs of a sweep, which knows why one failed even if it has no folder."""
    jobs: dict[Path, tuple[Path, SweepJob]] = {}
    named = set(inputs)
    for sweep in dict.fromkeys(path.parent for path in inputs):
        with suppress(UserError):  # a file beside the inputs need not be ferlab's
            ours = [job for job in read_sweep(sweep) if sweep / job.folder in named]
            jobs |= {(sweep / job.folder).resolve(): (sweep, job) for job in ours}
    return jobs


def _is_run(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def _search(root: Path) -> list[Path]:
    """The folders of runs and sweeps, at any depth."""
    if not root.is_dir():
        raise UserError(f"input={root} is not a folder. Name a run's folder, a sweep's, or one that holds them.")
    found, seen = [], set()
    for name, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(name)
        if real not in seen and (RECORD in files or SWEEP_RECORD in files):
            found.append(Path(name))
        is_leaf = real in seen or (RECORD in files and METRICS in files)
        folders[:] = [] if is_leaf else sorted(inner for inner in folders if not inner.startswith("."))
        seen.add(real)
    if not found:
        raise UserError(f"{root} holds no run: there is no {RECORD} in it, at any depth. Name another input.")
    return found


def _read(folder: Path, job: SweepJob | None) -> list[Trial]:
    record = _read_record(folder)
    if job and record.get("settings") != job.settings:
        record = {}
    if not job and not record:
        return []
    settings, overrides = (job.settings, job.overrides) if job else (record["settings"], _typed(record["command"]))
    trial = Trial(folder=folder, settings=settings, overrides=overrides, record=record, fold=settings.get("fold"))
    if not record.get("finished"):
        error = (job and job.error) or ""
        return [replace(trial, problem="failed" if error else "unfinished" if record else "not run", error=error)]
    try:
        return list(_folds(_scored(trial, folder)))
    except (FileNotFoundError, ValueError, KeyError):
        return [replace(trial, problem="damaged", error=f"Its {METRICS} or {PREDICTIONS} is missing or unreadable.")]


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record = read_json(folder / RECORD)
        if "identity" in record and record["format"] != FORMAT:
            raise UserError(f"{folder} has run format {record['format']}, and this ferlab reads {FORMAT}. Upgrade it.")
        return {key: record[key] for key in _RECORDED}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _typed(command: str) -> list[str]:
    return [word for word in shlex.split(command) if ("=" in word or word[:1] == "~") and not word.startswith("-")]


def _scored(trial: Trial, folder: Path) -> Trial:
    metrics = read_json(folder / METRICS)
    figures = {key: value for key, value in metrics.items() if type(value) in (int, float) and math.isfinite(value)}
    predictions = folder / PREDICTIONS if (folder / PREDICTIONS).is_file() else trial.folder / PREDICTIONS
    predictions.stat()
    return replace(trial, figures=figures, synthetic=metrics["data/synthetic"], predictions=predictions)


def _folds(run: Trial) -> Iterator[Trial]:
    count = int(run.figures.get("folds", 1))
    folders = [run.folder / f"fold_{fold}" for fold in range(count)]
    if count == 1:
        yield run
    elif all((folder / METRICS).is_file() for folder in folders):
        yield from (replace(_scored(run, folder), fold=fold) for fold, folder in enumerate(folders))
    else:
        summed = {key: run.figures[key] / count for key in ("train/seconds",) if key in run.figures}
        yield from (replace(run, fold=fold, figures=run.figures | summed, averaged=True) for fold in range(count))


def _distinct(trials: Sequence[Trial]) -> list[Trial]:
    """Without copies. Runs that have the same settings and yet other scores, as after a change of code, all stay."""
    alike: dict[str, list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: (bool(trial.problem), not trial.scored("test"), trial.averaged)):
        kept = alike.setdefault(_key(trial.settings | {"fold": None}), [])
        if not any(_repeats(trial, other) for other in kept):
            kept.append(trial)
    distinct = {trial for kept in alike.values() for trial in kept}
    return [trial for trial in trials if trial in distinct]


def _repeats(trial: Trial, other: Trial) -> bool:
    if trial.problem:
        return trial.fold == other.fold or trial.settings == other.settings
    if trial.averaged != other.averaged:
        return trial.fold == other.fold and trial.code == other.code
    scores = [key for key in trial.figures if key.startswith(("val/", "test/")) and key in other.figures]
    return trial.fold == other.fold and all(math.isclose(trial.figures[key], other.figures[key]) for key in scores)


def _key(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)
