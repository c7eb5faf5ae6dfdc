"""`ferlab inspect` from start to end: the rows, splits and augmented views that a run would have."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ferlab.data.batches import HostBatches, draw_epoch
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices, Strings
from ferlab.errors import UserError
from ferlab.parts import build
from ferlab.reports.inspection import inspect_dataset
from ferlab.runs.config import RunConfig
from ferlab.runs.data import RunData
from ferlab.runs.folder import OUTPUTS, folder_name


def inspect_run(config: RunConfig) -> tuple[Path, UserError | None]:
    """The page, and why a run would refuse this data, if it would."""
    data = RunData(config)
    refusal = None
    try:
        splits = _split_names(data)
    except UserError as error:  # data that a run would refuse is the most worth looking at
        splits, refusal = np.where(data.dataset.manifest.splits == "", "train", data.dataset.manifest.splits), error
    page = (config.output_dir or OUTPUTS) / f"{folder_name('inspect', data.dataset.manifest.name)}.html"
    inspect_dataset(data.dataset, splits, _augmenter(config, data.dataset), page)
    return page, refusal


def _split_names(data: RunData) -> Strings:
    names, splits = data.dataset.manifest.splits.copy(), data.splits.each
    if len(splits) > 1:
        for split in splits:
            names[split.test] = f"fold {split.fold}"
    else:
        for name in ("train", "val", "test"):
            names[getattr(splits[0], name)] = name
    return names


def _augmenter(config: RunConfig, dataset: Dataset) -> Callable[[Indices], NDArray[np.uint8]] | None:
    if not config.augment or dataset.faces is None:
        return None
    augmentation, size = build("augment", config.augment), dataset.faces.shape[1]

    def augment(rows: Indices) -> NDArray[np.uint8]:
        draw = draw_epoch(
            rows, augmentation, size=size, count=len(rows), balanced=False, seed=config.seed, epoch=rows[0]
        )
        shuffled = HostBatches(dataset, rows, augmentation).augmented(draw, slice(None)).faces.numpy()
        return shuffled[draw.positions.argsort()]

    return augment
