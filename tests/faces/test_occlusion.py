import cv2
import numpy as np
import pytest

from ferlab.data.drawing import draw_face
from ferlab.errors import UserError
from ferlab.faces.alignment import MIRRORED
from ferlab.faces.images import resize, to_grey
from ferlab.faces.occlusion import KINDS, occlude
from ferlab.faces.occlusion.catalogue import CATALOGUE, TEXTURES
from ferlab.faces.occlusion.textures import tile

FACE, POINTS = draw_face("happiness", size=96)
EYES, LIPS = range(36, 48), range(60, 68)


def occluded(kind, seed, pool="test", face=FACE, points=POINTS):
    return occlude(face, points, kind=kind, pool=pool, rng=np.random.default_rng(seed))


def under(covered, points):
    x, y = points.round().astype(int).T
    return covered[y, x]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("pool", ["train", "test"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_hides_what_it_covers_and_leaves_the_rest(kind, pool):
    for seed in range(10):
        face, covered = occluded(kind, seed, pool)
        near = cv2.dilate(covered.astype(np.uint8), np.ones((3, 3))).astype(bool)
        assert 0.03 < covered.mean() < 0.75
        assert np.mean((face == FACE)[~near]) > 0.99  # a thin strap covers no pixel by half
        inside = cv2.erode(covered.astype(np.uint8), np.ones((3, 3))).astype(bool)
        if kind != "hand":  # which takes its colour from the face
            assert np.mean(occluded(kind, seed, pool, 255 - FACE)[0][inside] == face[inside]) > 0.99


@pytest.mark.parametrize("pool", ["train", "test"])
@pytest.mark.parametrize(
    ("kind", "hidden", "free"), [("mask", LIPS, EYES), ("scarf", LIPS, EYES), ("glasses", EYES, LIPS)]
)
def test_worn_things_follow_the_landmarks_of_a_turned_or_mirrored_face(kind, hidden, free, pool):
    for seed in range(20):
        matrix = cv2.getRotationMatrix2D((44, 50), 5 * seed - 50, 0.9)
        points = (POINTS @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
        covered = occluded(kind, seed, pool, points=points[MIRRORED] if seed % 2 else points)[1]
        assert under(covered, points[hidden]).all()
        assert not under(covered, points[free]).any()


@pytest.mark.parametrize("kind", ["hand", "object"])
def test_held_things_reach_eyes_and_lips_by_turns(kind):
    hits = np.array([under(occluded(kind, seed)[1], POINTS[[37, 44, 62]]) for seed in range(60)])
    assert ((hits.mean(0) > 0.1) & (hits.mean(0) < 0.8)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_one_seed_gives_one_occluder_at_any_size_and_in_colour(kind):
    large = resize(FACE, 192, 192).repeat(3, axis=2)
    for seed in range(6):
        face, covered = occluded(kind, seed)
        colour, fine = occluded(kind, seed, face=large, points=(POINTS + 0.5) * 2 - 0.5)
        assert overlap(covered, fine.reshape(96, 2, 96, 2).mean((1, 3)) >= 0.5) > 0.9
        assert np.median(abs(resize(to_grey(colour), 96, 96).astype(int) - face)[covered]) <= 2
        assert overlap(covered, occluded(kind, seed + 100)[1]) < 1


@pytest.mark.parametrize("kind", KINDS)
def test_no_test_occluder_has_the_outline_of_a_training_one(kind):
    assert not set(CATALOGUE[kind].train) & set(CATALOGUE[kind].test)
    for seed in range(20):  # one seed places both alike
        assert overlap(occluded(kind, seed, "train")[1], occluded(kind, seed, "test")[1]) < 0.9


def test_the_pools_textures_are_unrelated():
    train, test = ([tile(texture, 64).ravel() for texture in TEXTURES[pool]] for pool in ("train", "test"))
    assert abs(np.corrcoef(train, test)[: len(train), len(train) :]).max() < 0.3


def test_odd_landmarks_draw_what_they_can_and_missing_ones_are_refused():
    for kind in KINDS:
        assert not occluded(kind, 0, points=POINTS + 1000)[1].any()
        assert occluded(kind, 0, points=POINTS * 0 + 5)[1].mean() < 0.01
    with pytest.raises(UserError, match="68 landmarks"):
        occluded("mask", 0, points=POINTS * np.nan)
    with pytest.raises(UserError, match="Kinds: mask"):
        occluded("hat", 0)
