import io
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

from ferlab import console
from ferlab.data.cache import entries, faces, preparation
from ferlab.data.dataset import open_dataset
from ferlab.faces.preprocessing import Preprocessing
from tests.faces.builders import noise, saved

GREY, SMALL = Preprocessing(size=40, channels=1), Preprocessing(size=8, channels=1)
PIXELS = noise(12, 40, 40, 1)


@pytest.fixture
def manifest(tmp_path):
    return saved(tmp_path, PIXELS)


@pytest.fixture
def decoded(monkeypatch):
    paths, read_image = [], preparation.read_image
    monkeypatch.setattr(preparation, "read_image", lambda path: paths.append(path) or read_image(path))
    return paths


def entries_in(cache):
    return [folder for folder in cache.glob("faces/*/*") if folder.is_dir()]


def test_images_are_decoded_once_whatever_their_labels(manifest, decoded):
    open_dataset(manifest, GREY)
    relabelled = open_dataset(replace(manifest, labels=1 - manifest.labels), GREY)
    assert decoded == manifest.paths.tolist()
    assert np.array_equal(relabelled.manifest.labels, 1 - manifest.labels)


def test_the_variants_of_a_sweep_do_not_evict_each_other(manifest, decoded):
    for _ in range(2):
        for variant, preprocessing in [(manifest, GREY), (manifest, SMALL), (manifest.take(np.arange(5)), GREY)]:
            assert open_dataset(variant, preprocessing).faces.shape[:2] == (len(variant), preprocessing.size)
    assert len(decoded) == 12 + 12 + 5


def test_a_rewritten_image_replaces_the_entry(manifest, cache):
    before = open_dataset(manifest, GREY)
    Image.new("L", (40, 40), 7).save(manifest.paths[3])
    after = open_dataset(manifest, GREY)
    assert (after.faces[3] == 7).all()
    assert after.fingerprint != before.fingerprint
    assert len(entries_in(cache)) == 1
    assert np.array_equal(before.faces[:], PIXELS)  # a job that had it open carries on


def test_a_changed_listing_drops_the_entries_of_the_old_one(manifest, tmp_path, cache):
    open_dataset(manifest, GREY)
    open_dataset(manifest, SMALL)
    os.remove(manifest.paths[-1])
    os.utime(tmp_path, (1, 1))
    open_dataset(manifest.take(np.arange(11)), GREY)
    assert len(entries_in(cache)) == 1


def test_an_entry_in_use_since_its_labels_changed_is_kept(manifest, tmp_path, cache):
    open_dataset(manifest, GREY)
    os.utime(tmp_path, (1, 1))
    open_dataset(manifest, GREY)
    open_dataset(manifest, SMALL)
    assert len(entries_in(cache)) == 2


def test_an_entry_whose_sources_are_out_of_reach_is_kept(tmp_path, cache):
    for machine in ("a", "b"):
        open_dataset(saved(tmp_path / machine, PIXELS), GREY)
        shutil.rmtree(tmp_path / machine)
    assert len(entries_in(cache)) == 2


def test_another_format_is_rebuilt(manifest, decoded, cache, monkeypatch):
    open_dataset(manifest, GREY)
    monkeypatch.setattr(entries, "FORMAT", 0)
    open_dataset(manifest, GREY)
    assert (len(decoded), len(entries_in(cache))) == (24, 1)


@pytest.mark.parametrize("name", ["faces.bin", "records.bin", "note.json"])
@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 9)])
def test_a_damaged_entry_is_rebuilt(manifest, cache, name, damage):
    fingerprint = open_dataset(manifest, GREY).fingerprint
    damage(entries_in(cache)[0] / name)
    again = open_dataset(manifest, GREY)
    assert again.fingerprint == fingerprint
    assert np.array_equal(again.faces[:], PIXELS)


def test_a_lack_of_space_is_seen_before_any_work(manifest, decoded, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match=r"are free.*FERLAB_CACHE"):
        open_dataset(manifest, GREY)
    assert not decoded


@pytest.mark.parametrize("large_bytes", [0, 10**9])
def test_batches_are_fresh_and_in_order(manifest, monkeypatch, large_bytes):
    monkeypatch.setattr(faces, "LARGE_BYTES", large_bytes)
    cached, rows = open_dataset(manifest, GREY).faces, np.array([11, 0, 5, 5])
    batch = cached[rows]
    assert batch.flags.c_contiguous
    batch[:] = 0
    assert np.array_equal(cached[rows], PIXELS[rows])
    assert cached[rows[:0]].shape == (0, 40, 40, 1)
    with pytest.raises(IndexError):
        cached[np.array([12])]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_shown_on_a_terminal_only(manifest, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(console, "err", Console(file=io.StringIO(), force_terminal=terminal))
    open_dataset(manifest, GREY)
    shown = console.err.file.getvalue()
    assert "12/12" in shown if terminal else not shown
