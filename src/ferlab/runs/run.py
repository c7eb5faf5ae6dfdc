"""A run from start to end. Each step leaves files that let a repeated command skip it."""

import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.loggers import Logger

from ferlab.console import err
from ferlab.data.splits import Split
from ferlab.errors import UserError
from ferlab.evaluation.predictions import RESERVED_COLUMNS
from ferlab.files import read_json, write_json, write_text
from ferlab.reports.run import write_report
from ferlab.runs import hardware
from ferlab.runs.config import RunConfig
from ferlab.runs.data import RunData
from ferlab.runs.folder import CONFIG, FORMAT, METRICS, OUTPUTS, RECORD, folder_name, owning
from ferlab.runs.folds import merge_folds
from ferlab.runs.identity import code_hash, data_settings, digest, settings_of
from ferlab.runs.procedures import procedure_for
from ferlab.runs.results import has_results, write_results
from ferlab.runs.stage import Stage
from ferlab.runs.tracking import tracking, under_agent
from ferlab.runs.trainer_arguments import device_of, precision_of
from ferlab.runs.trainers import make_trainer


@dataclass(frozen=True)
class Result:
    folder: Path
    metrics: dict[str, Any]
    notices: list[str]
    repeated: bool  # the run had finished before


class Job:
    """A config that has passed every check, with its data open. Making one trains nothing and writes no run."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        if config.split_protocol().select_on_test and (config.refit or not config.score_test):
            setting = "refit=true" if config.refit else "score_test=false"
            raise UserError(f"{setting} cannot hold under this protocol=paper, where the test rows validate. Drop one.")
        self.procedure = procedure_for(config)
        settings = settings_of(config)
        make_trainer(config)
        self.data = RunData(config)
        dataset = self.data.dataset
        if clashes := set(dataset.manifest.classes).intersection(RESERVED_COLUMNS):
            raise UserError(f"A class cannot be called {min(clashes)!r}, a column of predictions.csv. Rename it.")
        self.settings = settings | data_settings(config, self.data)
        self.identity, self.code = digest(self.settings), code_hash(settings)
        self.procedure.check(self._stage(self.data.splits.each[0], Path()))

    @property
    def words(self) -> list[str]:
        """The data set, then the network and loss or else the method, for a readable name."""
        config = self.config
        parts = (config.backbone, config.loss) if config.backbone and config.loss else (config.method,)
        names = [part.get("name") or part["_target_"].rpartition(".")[2] for part in parts]
        return [self.data.dataset.manifest.name, *(str(name).lower() for name in names)]

    def tag(self, *, named: bool) -> str:
        """A folder that the user did not name follows the code too, so an edited loss never gets an old result."""
        return (self.identity if named else digest([self.identity, self.code]))[:8]

    def run(self, command: Sequence[str], folder: Path | None = None) -> Result:
        folder = folder or self.config.output_dir or OUTPUTS / folder_name(*self.words, self.tag(named=False))
        with owning(folder, self.settings) as earlier:
            if result := finished_result(folder, earlier, self.code, on_test=self.config.score_test):
                if under_agent():
                    with tracking(self.config, folder, earlier):
                        pass  # the search still needs this point's figures
                return result
            record = self._record(folder, command, earlier)
            write_json(folder / RECORD, record)
            write_text(folder / CONFIG, self.config.as_yaml())
            self._train(folder, record)
            write_json(folder / RECORD, record | {"finished": True})
            return Result(folder, read_json(folder / METRICS), record["notices"], repeated=False)

    def _train(self, folder: Path, record: dict[str, Any]) -> None:
        splits, labels = self.data.splits.each, self._labels()
        sizes = ", ".join(f"{len(getattr(splits[0], name)):,} {name}" for name in ("train", "val", "test"))
        folds = f" in the first of {len(splits)} folds" if len(splits) > 1 else ""
        synthetic = " (synthetic)" if labels["data/synthetic"] else ""
        err.print(f"{self.words[0]}{synthetic}: {sizes}{folds}. {record['facts']['hardware']}. Folder: {folder}")
        hardware.keep_freed_memory()
        with tracking(self.config, folder, record) as logger:
            stages = [self._stage(split, folder, logger) for split in splits]
            for stage, split in zip(stages, splits, strict=True):
                if not has_results(stage.folder, on_test=self.config.score_test):
                    write_results(stage, split, self.procedure.fit(stage), labels)
            if len(stages) > 1:
                merge_folds(folder, [stage.folder for stage in stages], labels)
            write_report(folder)

    def _stage(self, split: Split, folder: Path, logger: Logger | None = None) -> Stage:
        stage = Stage(
            config=self.config,
            data=self.data,
            identity=self.identity,
            train=split.train,
            val=split.val,
            folder=folder,
            fold=split.fold,
            logger=logger,
        )
        return stage.within(f"fold_{split.fold}") if len(self.data.splits.each) > 1 else stage

    def _labels(self) -> dict[str, Any]:
        """What stands beside the figures in metrics.json, so that none is quoted without its conditions."""
        dataset = self.data.dataset
        return {
            "protocol": self.config.protocol,
            "notices": " ".join(self.data.notices),
            "data/name": dataset.manifest.name,
            "data/synthetic": dataset.manifest.synthetic,
            "data/fingerprint": dataset.fingerprint,
            "data/skipped": len(dataset.skipped),
            "data/faceless": len(dataset.faceless),
        } | {f"data/{name}": fact for name, fact in dataset.manifest.facts.items()}

    def _record(self, folder: Path, command: Sequence[str], earlier: dict[str, Any]) -> dict[str, Any]:
        config, dataset = self.config, self.data.dataset
        code = list(earlier.get("code", []))
        code += [] if code[-1:] == [self.code] else [self.code]
        changed = ["This run was continued with changed code; run.json lists the hashes."] * (len(code) > 1)
        excluded = {f"left out: {reason}": f"{count:,} rows" for reason, count in dataset.manifest.excluded.items()}
        return {
            "format": FORMAT,
            "finished": False,
            "name": folder.resolve().name,
            "command": shlex.join(command),
            "identity": self.identity,
            "code": code,
            "wandb_id": earlier.get("wandb_id") or secrets.token_hex(6),
            "threads": torch.get_num_threads() if device_of(config).type == "cpu" else None,
            "dataset": dataset.manifest.name,
            "fingerprint": dataset.fingerprint,
            "classes": dataset.manifest.classes,
            "facts": dataset.manifest.facts
            | excluded
            | {
                "split": self.data.splits.description + "; then refitted on those too" * config.refit,
                "hardware": hardware.describe(device_of(config)) + f", {precision_of(config)}" * bool(config.optimizer),
                "versions": ", ".join(f"{name} {version(name)}" for name in ("torch", "pytorch-lightning", "timm")),
            },
            "notices": self.data.notices + changed,
            "skipped": dataset.skipped,
            "faceless": dataset.faceless,
            "settings": self.settings,
        }


def finished_result(folder: Path, record: dict[str, Any], code: str, *, on_test: bool) -> Result | None:
    if not (record.get("finished") and has_results(folder, on_test=on_test)):
        return None
    changed = ["The code has changed since this run finished. For a new result, use a new output_dir."]
    notices = record["notices"] + changed * (code != record["code"][-1])
    return Result(folder, read_json(folder / METRICS), notices, repeated=True)


def run(config: RunConfig, command: Sequence[str]) -> Result:
    return Job(config).run(command)
