"""Runs that take a moment."""

import numpy as np
import pandas as pd

SMALL = ("image_size=24", "batch_size=16", "logger=none", "length=3steps")
FEW_FACES = ("dataset.subjects=14", "dataset.images_per_subject=7")  # 70 train, 14 val, 14 test


def tiny(*overrides):
    on_demo = not any(override.startswith("dataset=") for override in overrides)
    merged = (*SMALL, *(FEW_FACES if on_demo else ()), *overrides)
    return list({override.partition("=")[0]: override for override in merged}.values())


def noise(seed):
    """Pictures for a generated tree that all differ."""
    rng = np.random.default_rng(seed)
    return lambda _: rng.integers(0, 256, (12, 12), np.uint8)


def table(result, name="predictions.csv"):
    return pd.read_csv(result.folder / name, dtype={"id": str})
