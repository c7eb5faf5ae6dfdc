from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import center_of_mass
from torch.utils.data import DataLoader

from ferlab.data.augment import Augmentation, erase, warp_on_device, warp_on_host
from ferlab.data.batches import Epoch, HostBatches, ResidentBatches, class_weights, draw_epoch
from ferlab.data.dataset import open_dataset
from ferlab.data.readers import demo
from ferlab.faces.preprocessing import Preprocessing

NONE = Augmentation(flip=0, rotate=0, zoom=0, shift=0, crop=1, transforms=[])
AFFINE = replace(NONE, flip=0.5, rotate=20, zoom=0.1, shift=0.1)
ROWS = np.arange(3, 35)


@pytest.fixture(scope="module")
def dataset():
    return open_dataset(demo.read(subjects=5, images_per_subject=7), Preprocessing(size=48, channels=3))


def draw(augmentation, labels=ROWS, count=32, balanced=False, seed=0, epoch=0):
    return draw_epoch(labels, augmentation, size=48, count=count, balanced=balanced, seed=seed, epoch=epoch)


def test_without_augmentation_each_face_comes_with_its_own_targets(dataset):
    drawn = draw(NONE)
    batch, rows = HostBatches(dataset, ROWS, NONE).augmented(drawn, slice(4, 12)), ROWS[drawn.positions[4:12]]
    assert np.array_equal(batch.faces, dataset.faces[rows])
    assert np.array_equal(batch.labels, dataset.manifest.labels[rows])
    np.testing.assert_allclose(batch.distributions, dataset.manifest.distributions[rows], atol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_crops_and_flips_copy_pixels_exactly(channels):
    cropping = replace(NONE, flip=0.5, crop=0.917)
    face = np.random.default_rng(0).integers(0, 256, (48, 48, channels), np.uint8)
    windows = [face[top : top + 44, left : left + 44] for top, left in np.ndindex(5, 5)]
    possible = {view.tobytes() for window in windows for view in (window, window[:, ::-1])}
    warped = warp_on_host(np.tile(face, (600, 1, 1, 1)), cropping.draw(600, 48, np.random.default_rng(0)), 44)
    assert {view.tobytes() for view in warped} == possible


def test_the_draws_span_the_papers_ranges():
    matrices = AFFINE.draw(5000, 101, np.random.default_rng(0))
    determinants = np.linalg.det(matrices[:, :, :2])
    angles = np.degrees(np.arctan2(-matrices[:, 0, 1], matrices[:, 1, 1]))
    shifts = (matrices @ [50, 50, 1] - 50) / 101
    assert (determinants < 0).mean() == pytest.approx(0.5, abs=0.03)
    for values, limit in ((angles, 20), (shifts, 0.1), (np.abs(determinants) ** -0.5 - 1, 0.1)):
        assert (values.min(), values.max()) == pytest.approx((-limit, limit), rel=0.02)


@pytest.mark.parametrize("cubic", [False, True])
@pytest.mark.parametrize("crop", [1, 0.8])
def test_the_device_warp_is_the_host_warp(crop, cubic):
    augmentation = replace(AFFINE, crop=crop)
    faces = np.random.default_rng(0).integers(0, 256, (8, 48, 48, 3), np.uint8)
    matrices, side = draw(augmentation).matrices[:8], augmentation.crop_size(48)
    on_device = warp_on_device(torch.from_numpy(faces), torch.from_numpy(matrices), side, cubic=cubic)
    assert np.abs(on_device.numpy() - warp_on_host(faces, matrices, side, cubic=cubic)).mean() < 0.5  # rounding


def test_cubic_batches_keep_more_detail_on_host_and_device(dataset):
    def detail(source):
        return source.augmented(draw(AFFINE), slice(0, 16)).faces.float().diff(2, dim=2).abs().mean().item()

    linear, cubic = (HostBatches(dataset, ROWS, replace(AFFINE, cubic=cubic)) for cubic in (None, True))
    assert detail(cubic) > 1.1 * detail(linear)
    assert detail(ResidentBatches(cubic, torch.device("cpu"))) == pytest.approx(detail(cubic), rel=0.03)


def test_resident_batches_are_the_hosts(dataset, monkeypatch):
    monkeypatch.setattr("ferlab.data.batches.BLOCK_VALUES", 20 * 48 * 48 * 3)
    exact = replace(NONE, flip=0.5, crop=0.8, erase=0.5)
    host = HostBatches(dataset, ROWS, exact, landmarks=True)
    resident = ResidentBatches(host, torch.device("cpu"))
    for drawn in (None, draw(exact, epoch=0), draw(exact, epoch=1)):
        for index in range(4):
            for ours, theirs in zip(
                Epoch(resident, 8, 32, drawn)[index], Epoch(host, 8, 32, drawn)[index], strict=True
            ):
                torch.testing.assert_close(ours.float(), theirs.float(), atol=0.01, rtol=0)


def test_landmarks_follow_the_warp_and_keep_their_names(dataset):
    warping = replace(AFFINE, crop=0.9)
    drawn = draw(warping)
    batch = HostBatches(dataset, ROWS, warping, landmarks=True).augmented(drawn, slice(0, 32))
    points = batch.landmarks.numpy() * 43 - 0.5
    assert (points[:, 36, 0] < points[:, 45, 0]).all()  # the eye on the picture's left comes first, flipped or not
    noses = np.zeros((32, 48, 48, 1), np.uint8)
    for nose, (x, y) in zip(noses, dataset.landmarks[ROWS[drawn.positions], 30], strict=True):
        nose[..., 0] = 255 * np.exp(-((np.arange(48) - x) ** 2 + (np.arange(48)[:, None] - y) ** 2) / 8)
    centres = [center_of_mass(nose[..., 0])[::-1] for nose in warp_on_host(noses, drawn.matrices, 43)]
    np.testing.assert_allclose(points[:, 30], centres, atol=0.1)


def test_erasing_blanks_one_rectangle_as_often_as_asked():
    blanks = torch.from_numpy(replace(NONE, erase=0.3).draw_blanks(2000, np.random.default_rng(0)))
    covered = erase(torch.full((2000, 40, 40, 1), -1.0), blanks)[..., 0] >= 0
    areas = covered.float().mean((1, 2))
    assert (areas > 0).float().mean() == pytest.approx(0.3, abs=0.03)
    assert areas[areas > 0].mean() == pytest.approx((0.02 + 0.33) / 2, abs=0.01)
    assert torch.equal(covered, covered.any(2, keepdim=True) & covered.any(1, keepdim=True))


def test_occluders_come_as_often_as_asked_and_repeat(dataset):
    occluding = replace(NONE, occlusion=0.5)
    drawn, source = draw(occluding, count=200), HostBatches(dataset, ROWS, occluding)
    faces = source.augmented(drawn, slice(0, 200)).faces
    assert (faces.numpy() != dataset.faces[ROWS[drawn.positions]]).any((1, 2, 3)).mean() == pytest.approx(0.5, abs=0.1)
    assert torch.equal(faces[50:60], source.augmented(drawn, slice(50, 60)).faces)


def test_an_epoch_has_every_row_and_follows_seed_and_number():
    first = draw(AFFINE, count=40)
    assert set(first.positions) == set(range(32))
    assert np.array_equal(first.matrices, draw(AFFINE, count=40).matrices)
    for other in (draw(AFFINE, count=40, seed=1), draw(AFFINE, count=40, epoch=1)):
        assert not np.array_equal(first.positions, other.positions)
        assert not np.isin(first.matrices, other.matrices).any()


def test_both_kinds_of_balance():
    labels = np.array([0] * 90 + [1] * 8 + [3] * 2)
    assert np.bincount(labels[draw(NONE, labels, count=99, balanced=True).positions]).tolist() == [33, 33, 0, 33]
    np.testing.assert_allclose(
        np.bincount(labels, class_weights(labels, 4)[labels]), [100 / 3, 100 / 3, 0, 100 / 3], 1e-6
    )


def test_albumentations_draws_vary_and_are_the_same_in_a_spawned_worker(dataset):
    noisy = replace(NONE, transforms=[{"name": "GaussNoise", "p": 1}])
    source = HostBatches(dataset, np.zeros(32, int), noisy)
    epochs = [Epoch(source, 16, 32, draw(noisy, epoch=number)) for number in range(2)]
    here = torch.cat([epoch[index].faces for epoch in epochs for index in range(2)])
    assert len(here.unique(dim=0)) == 64
    loader = DataLoader(epochs[0], None, num_workers=1, multiprocessing_context="spawn")
    assert torch.equal(torch.cat([batch.faces for batch in loader]), here[:32])
