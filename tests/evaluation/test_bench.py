from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import torch

from ferlab.data.readers import demo
from ferlab.evaluation.bench import Bench
from ferlab.evaluation.conditions import conditions_named
from ferlab.faces.corruption import CORRUPTIONS
from ferlab.faces.occlusion import KINDS
from ferlab.faces.preprocessing import Preprocessing

MANIFEST = demo.read(subjects=3, images_per_subject=2)
ROWS = np.arange(6)
CONDITIONS = conditions_named(KINDS, CORRUPTIONS)
PLAIN = Preprocessing(size=48, channels=1)


def shown(*preprocessings, manifest=MANIFEST, seed=0, uses_landmarks=False):
    """The inputs under each condition."""
    model = SimpleNamespace(preprocessings=preprocessings, classes=MANIFEST.classes, uses_landmarks=uses_landmarks)
    options = {"landmarks": None, "landmark_model": None, "skip_bad": False, "device": torch.device("cpu")}
    bench = Bench(manifest, [model], CONDITIONS, seed=seed, **options)
    return [
        [each.numpy() for each in bench.inputs(model, ROWS[: len(manifest)], condition)] for condition in CONDITIONS
    ]


def test_every_preprocessing_starts_from_the_same_disturbed_picture():
    filtered = Preprocessing(size=64, channels=3, equalize=True, median=3)
    for (plain, other), (alone,) in zip(shown(PLAIN, filtered), shown(filtered), strict=True):
        assert np.array_equal(other, [filtered(face) for face in plain])
        assert np.array_equal(other, alone)


def test_the_seed_and_the_id_decide_and_the_order_does_not():
    picked, first = np.array([4, 1]), shown(PLAIN)
    for (whole,), (part,) in zip(first, shown(PLAIN, manifest=MANIFEST.take(picked)), strict=True):
        assert np.array_equal(whole[picked], part)
    drawn = [bool(each.occlusion) or each.corruption in ("noise", "low_light") for each in CONDITIONS]
    for other in (shown(PLAIN, seed=1), shown(PLAIN, manifest=replace(MANIFEST, ids=MANIFEST.ids + "x"))):
        assert [not np.array_equal(*pair) for pair in zip(first, other, strict=True)] == drawn


def test_landmarks_come_as_shares_whatever_the_size():
    for _, points in shown(Preprocessing(size=20, channels=1), uses_landmarks=True):
        assert np.allclose(points, (MANIFEST.landmarks + 0.5) / 48, atol=1e-6)
