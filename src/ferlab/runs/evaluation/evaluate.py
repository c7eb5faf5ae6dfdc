"""`ferlab eval` from start to end."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ferlab.console import err
from ferlab.data.cache import open_manifest
from ferlab.data.cache.keys import digest, file_states
from ferlab.data.manifest import Manifest
from ferlab.data.readers.subsets import Subset, named_lists, published_lists, read_subset
from ferlab.errors import UserError
from ferlab.evaluation.bench import Bench
from ferlab.evaluation.conditions import conditions_named
from ferlab.evaluation.exposure import choose_rows
from ferlab.evaluation.findings import Findings, assess
from ferlab.evaluation.trials import Trials
from ferlab.recognizers.checkpoint import load_checkpoint
from ferlab.runs import hardware
from ferlab.runs.checkpoints import Located, locate_checkpoints, own_dataset
from ferlab.runs.evaluation.config import EvalConfig
from ferlab.runs.evaluation.folder import read_rival, require_free, write_evaluation
from ferlab.runs.folder import OUTPUTS, folder_name, locked


def evaluate(config: EvalConfig, command: Sequence[str]) -> tuple[Path, Findings]:
    located = locate_checkpoints(config.checkpoint)
    dataset = config.dataset or own_dataset(located)
    config = config.model_copy(update={"dataset": dataset})
    choice = choose_rows(open_manifest(dataset), config.split)
    folder = config.output_dir or OUTPUTS / folder_name("eval", located.name, choice.rows.name, _tag(config, located))
    require_free(folder)
    if config.against and config.against.resolve() == folder.resolve():
        raise UserError(f"against={config.against} is where this evaluation goes. Name another output_dir.")
    lists = _lists(config, choice.rows, on_test=choice.name in ("test", "all"))
    checkpoints = {fold: load_checkpoint(file) for fold, file in located.files.items()}
    bench = Bench(
        choice.rows,
        [checkpoint.recognizer for checkpoint in checkpoints.values()],
        conditions_named(config.occlusions, config.corruptions),
        seed=config.seed,
        landmarks=config.landmarks,
        landmark_model=config.landmark_model,
        skip_bad=config.skip_bad,
        device=hardware.choose_devices(config.accelerator, 1)[0],
    )
    trials = Trials(checkpoints, bench, choice)
    subsets = _subsets(config, lists, bench.dataset.manifest)
    shown = {"data fingerprint": bench.dataset.fingerprint, "seed": config.seed, "landmark source": bench.occluded_by}
    rival, of_rival = read_rival(config.against, shown) if config.against else (None, [])

    where = hardware.describe(bench.device)
    facts = {"checkpoint": str(config.checkpoint), "hardware": where}
    facts |= {"compared against": str(config.against)} if config.against else {}
    hardware.keep_freed_memory()
    with locked(folder):
        require_free(folder)  # again, as a run may have taken it meanwhile
        err.print(f"{choice.rows.name}: {trials.count:,} rows. {where}. Folder: {folder}")
        findings = assess(trials, subsets, rival, name=located.name, notices=located.notices + of_rival, facts=facts)
        record: dict[str, Any] = {"command": shlex.join(command), "config": config.model_dump(mode="json")}
        write_evaluation(folder, findings, record | {"shown": shown, "facts": findings.facts})
    return folder, findings


def _tag(config: EvalConfig, located: Located) -> str:
    """Other settings, or another checkpoint of the same name, get another folder."""
    files = [str(file.resolve()) for file in located.files.values()]
    settings = config.model_dump(mode="json", exclude={"checkpoint", "accelerator", "against"})
    return digest(settings, files, file_states(files))[:8]


def _lists(config: EvalConfig, rows: Manifest, *, on_test: bool) -> list[str]:
    if config.subsets:
        return named_lists(rows, config.subsets)
    return published_lists(rows, (config.dataset or {}).get("root", ".")) if on_test else []


def _subsets(config: EvalConfig, lists: Sequence[str], rows: Manifest) -> list[Subset]:
    subsets = [read_subset(path, rows) for path in lists]
    for subset in subsets:
        if config.subsets and not subset.ids:
            first = f"such as {subset.unmatched[0]}" if subset.unmatched else "as it is empty"
            raise UserError(
                f"No line of {subset.path} names one of the rows of {rows.name} that are scored, {first}. "
                f"Their ids look like {rows.ids[0]}. Check dataset= and split=."
            )
    return subsets
