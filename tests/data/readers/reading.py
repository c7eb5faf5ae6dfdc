"""Calls a reader as a run does, through its config file, and checks what every manifest must satisfy."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf

from ferlab import parts
from ferlab.emotions import ordered
from ferlab.faces.images import read_image
from tests.data.layouts import class_shown

CONFIGS = Path(__file__).parents[3] / "conf" / "dataset"


def read(name, root, **options):
    spec = OmegaConf.to_container(OmegaConf.load(CONFIGS / f"{name}.yaml"))
    spec.pop("prefers", None)
    manifest = parts.build("dataset", spec | {"root": str(root)} | options)
    assert manifest.name == name
    assert manifest.facts["form"]
    assert manifest.classes == ordered(manifest.classes)
    assert len(set(manifest.ids)) == len(manifest)
    assert {len(column) for column in manifest.columns().values()} == {len(manifest)}
    assert all(map(os.path.isabs, manifest.sources))
    assert set(manifest.splits) == {""} or set(manifest.splits) <= {"train", "val", "test"}
    if manifest.paths is not None:
        assert all(map(os.path.isabs, manifest.paths))
    if manifest.distributions is not None:
        np.testing.assert_allclose(manifest.distributions.sum(axis=1), 1)
    return manifest


def names(manifest):
    return [manifest.classes[label] for label in manifest.labels]


def stems(manifest):
    return [id.rpartition("/")[2] for id in manifest.ids]


def labelled(manifest):
    """Each stem's class, once it is certain that the image shows that class."""
    images = manifest.pixels if manifest.paths is None else map(read_image, manifest.paths)
    assert [class_shown(image) for image in images] == names(manifest)
    return dict(zip(stems(manifest), names(manifest), strict=True))


def sizes(manifest):
    return dict(Counter(manifest.splits))


def counted(manifest):
    return {split: dict(Counter(np.array(names(manifest))[manifest.splits == split])) for split in set(manifest.splits)}


def shares(manifest, row):
    return {name: share for name, share in zip(manifest.classes, manifest.distributions[row], strict=True) if share}


def edit(path, change):
    path.write_bytes(change(path.read_bytes().decode()).encode())


def append(path, text):
    edit(path, lambda old: old + text)
