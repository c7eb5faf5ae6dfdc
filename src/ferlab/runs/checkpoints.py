"""What `checkpoint=` names: a file, a run's folder, or the folder of a cross-validated run."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from ferlab.errors import UserError
from ferlab.runs.config import Part
from ferlab.runs.folder import BEST, CONFIG, RECORD, read_record

_DEPTH = 3  # as in RUN/fold_0/MEMBER/best.ckpt


@dataclass(frozen=True, kw_only=True)
class Located:
    name: str
    files: dict[int | None, Path]  # by fold
    run: Path | None  # None for a file that was copied out of its run
    notices: list[str]


def locate_checkpoints(path: Path) -> Located:
    if not path.exists():
        raise UserError(f"checkpoint={path} does not exist. Name a run's folder, or the {BEST} in it.")
    whole = path.resolve()
    holder = whole if whole.is_dir() else whole.parent
    run = next((folder for folder in [holder, *holder.parents][:_DEPTH] if (folder / RECORD).is_file()), None)
    unfinished = run is not None and not read_record(run)["finished"]
    files = _files_in(path)
    if unfinished and (holder == run or not files) and path.is_dir():
        raise UserError(f"{path} has not finished. Repeat its command, or name a .ckpt in it to use that as it is.")
    if not files:
        raise UserError(f"{path} holds no {BEST}. Name a checkpoint, or the folder of one run.")
    inner = whole.relative_to(run.parent) if run else Path(holder.name) / whole.relative_to(holder)
    name = "/".join(part for part in inner.parts if part != BEST).removesuffix(".ckpt")
    notices = ["Its run has not finished, so this may not be the final, calibrated model."] * unfinished
    return Located(name=name, files=files, run=run, notices=notices)


def one_checkpoint(path: Path) -> Path:
    """The file that a path names, for the commands that use one model."""
    if not path.is_dir():
        return path
    (fold, file), *_ = locate_checkpoints(path).files.items()
    if fold is not None:
        raise UserError(f"{path} has a model for each fold. Name one, as in {file}.")
    return file


def own_dataset(located: Located) -> Part:
    """The data set that the run tested on, unless reading it would run code that a stranger's folder names."""
    if located.run and (located.run / CONFIG).is_file():
        with suppress(yaml.YAMLError, KeyError, TypeError):  # a damaged file names none
            spec = yaml.safe_load((located.run / CONFIG).read_bytes())["dataset"]
            if re.fullmatch(r"ferlab\.data\.readers\.\w+\.read", spec["_target_"]):
                return spec
    raise UserError("Name the data to score this checkpoint on, as in dataset=ferplus.")


def _files_in(path: Path) -> dict[int | None, Path]:
    if not path.is_dir():
        return {None: path}
    if (path / BEST).is_file():
        return {None: path / BEST}
    named = (re.fullmatch(r"fold_(\d+)", inner.name) for inner in path.iterdir())
    return {fold: path / f"fold_{fold}" / BEST for fold in sorted(int(match[1]) for match in named if match)}
