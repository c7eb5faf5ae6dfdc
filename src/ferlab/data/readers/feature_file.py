"""The MATLAB files of label distribution learning: a matrix of `features` and one of `labels`, without class names."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import Folder
from ferlab.data.readers.locate import Layout, locate, named_file
from ferlab.data.readers.samples import Samples, checked_votes, most_voted
from ferlab.data.readers.text import RowFault, check_size
from ferlab.errors import UserError

MAX_MAT_BYTES = 256 << 20


def read_features(name: str, root: Path, *, file: str, columns: Sequence[str], subjects: Sequence[str]) -> Manifest:
    """`columns` names the label matrix's columns, and `subjects` the person in each row of the published file."""
    layout = Layout(
        title=file,
        source="Get it from https://palm.seu.edu.cn/xgeng/LDL/index.htm or https://github.com/SpriteMisaka/PyLDL.",
        tree=file,
        is_top=lambda folder: folder.file(file),
    )
    named = named_file(root)
    samples = Samples(name, Folder(named).parent if named else locate(root, layout))
    path = samples.source(named or str(samples.top.file(file)))
    features, labels = _matrices(path, len(columns))
    form = "feature file"
    if len(labels) != len(subjects):
        if os.path.basename(path).lower() != file.lower():  # another set's file has its columns in another order
            raise UserError(f"{path} is not {file}: it has {len(labels):,} rows instead of {len(subjects):,}.")
        form += f" without the published {len(subjects):,} rows, so its subjects are unknown"
        subjects = [""] * len(labels)
    for row, (vector, shares) in enumerate(zip(features, labels.tolist(), strict=True)):
        with samples.at(f"{os.path.basename(path)}:{row + 1}"):
            if not (np.isfinite(vector).all() and np.isfinite(shares).all()):
                raise RowFault("a value is not a finite number")
            label = most_voted(checked_votes(shares), columns)
            samples.add(str(row), label, subject=subjects[row], features=vector, votes=shares)
    return samples.manifest(voted=columns, facts={"form": form})


def _matrices(path: str, classes: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        check_size(path, os.path.getsize(path), MAX_MAT_BYTES)
        variables = loadmat(path, variable_names=("features", "labels"))
        features, labels = (np.asarray(variables[name], dtype=np.float64) for name in ("features", "labels"))
    except (OSError, KeyError, IndexError, TypeError, ValueError, NotImplementedError, MatReadError, zlib.error):
        raise UserError(f"{path} is not a MATLAB file (version 7 or older) with `features` and `labels`.") from None
    if features.ndim != 2 or labels.shape != (len(features), classes):
        raise UserError(
            f"{path} has features of shape {features.shape} and labels of shape {labels.shape}. "
            f"Each sample needs a row in both, and the labels {classes} columns."
        )
    return features, labels
