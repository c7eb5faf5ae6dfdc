import os
import sys
from pathlib import Path

import numpy as np
import pytest

from ferlab.data.cache import open_manifest
from ferlab.data.cache.code import code_digest
from ferlab.data.cache.store import cache_folder
from ferlab.errors import UserError
from tests.faces.builders import manifest_of, noise, strings

READS = []


def read_labels(*, root: Path, seed: int = 0, edit: bool = False):
    READS.append(root)
    file = root / "labels.txt"
    labels = np.array(file.read_text().split(), np.int64)
    if edit:
        file.write_text("0 0 0")
        while file.stat().st_ctime_ns < root.stat().st_ctime_ns + 20_000_000:  # past any tick of the file clock
            file.touch()
    return manifest_of(
        3,
        ids=strings(["顔", "line\nbreak", "not utf-8 \udcff"]),
        labels=labels,
        pixels=noise(3, 5, 5, 1, seed=seed),
        distributions=np.full((3, 2), 0.5),
        boxes=np.full((3, 4), np.nan, np.float32),
        cropped=None,
        facts={"rule": "majority"},
        official_counts={"train": {"anger": np.int64(2)}},
        problems=("labels.txt:4: short row",),
        sources=(str(file),),
    )


def read_files(*, root: Path):
    paths = sorted((root / "images").iterdir())
    return manifest_of(len(paths), paths=strings(paths), image_size=paths[0].stat().st_size)


@pytest.fixture
def spec(tmp_path):
    READS.clear()
    (tmp_path / "labels.txt").write_text("0 1 0")
    return {"_target_": f"{__name__}:read_labels", "root": str(tmp_path)}


def test_the_stored_manifest_is_the_readers(spec, tmp_path):
    open_manifest(spec)
    stored = open_manifest(spec)
    assert len(READS) == 1
    expected = read_labels(root=tmp_path)
    np.testing.assert_equal(vars(stored), vars(expected))
    assert [type(value) for value in vars(stored).values()] == [type(value) for value in vars(expected).values()]
    assert stored.boxes.dtype == np.float32
    assert not stored.pixels.flags.owndata
    assert [path.name for path in tmp_path.iterdir()] == ["labels.txt"]


def test_each_set_of_options_is_kept(spec):
    for seed in (0, 1, 0, 1):
        assert np.array_equal(open_manifest(spec | {"seed": seed}).pixels, noise(3, 5, 5, 1, seed=seed))
    assert len(READS) == 2


def test_an_edit_that_keeps_size_and_date_is_noticed(spec, tmp_path, cache):
    file = tmp_path / "labels.txt"
    before, first = file.stat(), open_manifest(spec)
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("1 1 1")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert open_manifest(spec).labels.tolist() == [1, 1, 1]
    assert np.array_equal(first.pixels, noise(3, 5, 5, 1))  # still mapped
    assert len([file for file in cache.glob("manifests/*") if file.suffix != ".lock"]) == 1


def test_an_edit_during_the_reading_is_noticed(spec):
    assert open_manifest(spec | {"edit": True}).labels.tolist() == [0, 1, 0]
    assert open_manifest(spec | {"edit": True}).labels.tolist() == [0, 0, 0]


def test_a_new_or_rewritten_image_is_noticed(tmp_path):
    (tmp_path / "images").mkdir()
    spec = {"_target_": f"{__name__}:read_files", "root": tmp_path}
    for count in (1, 2):
        (tmp_path / f"images/{count}.png").touch()
        os.utime(tmp_path / "images", (count, count))  # the two steps may fall in one tick of the file clock
        assert len(open_manifest(spec)) == count
    (tmp_path / "images/1.png").write_bytes(bytes(48))
    assert open_manifest(spec).image_size == 48


def test_a_relative_root_means_another_folder_elsewhere(spec, tmp_path, monkeypatch):
    for label in (0, 1):
        (tmp_path / str(label)).mkdir()
        (tmp_path / f"{label}/labels.txt").write_text(f"{label} " * 3)
    for label in (0, 1):
        monkeypatch.chdir(tmp_path / str(label))
        assert open_manifest(spec | {"root": "."}).labels.tolist() == [label] * 3


@pytest.mark.parametrize("kept", [0, 40, -1])
def test_a_damaged_manifest_is_read_again(spec, cache, kept):
    open_manifest(spec)
    (file,) = (file for file in cache.glob("manifests/*") if file.suffix != ".lock")
    file.write_bytes(file.read_bytes()[:kept])
    assert open_manifest(spec).labels.tolist() == [0, 1, 0]
    assert len(READS) == 2


@pytest.mark.parametrize(
    ("package", "line"),
    [("", "from sizes import COUNT"), ("mine.", "from .sizes import COUNT"), ("mine.", "from mine.sizes import COUNT")],
)
def test_an_edit_to_a_readers_helper_is_noticed(tmp_path, monkeypatch, package, line):
    folder = tmp_path / package.rstrip(".")
    folder.mkdir(exist_ok=True)
    (folder / "reader.py").write_text(
        f"{line}\nfrom {manifest_of.__module__} import manifest_of\ndef read(): return manifest_of(COUNT)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for count in (1, 20):
        (folder / "sizes.py").write_text(f"COUNT = {count}")
        assert len(open_manifest({"_target_": f"{package}reader.read"})) == count
        for name in ("mine", f"{package}reader", f"{package}sizes"):  # as in a new process
            sys.modules.pop(name, None)
        code_digest.cache_clear()


def test_a_wrong_option_is_named_under_its_key(spec):
    with pytest.raises(UserError, match=r"test_set\.seed='x'"):
        open_manifest(spec | {"seed": "x"}, "test_set")


def test_a_cache_that_cannot_be_written_names_the_mend(spec, monkeypatch):
    monkeypatch.setenv("FERLAB_CACHE", f"{spec['root']}/labels.txt")
    with pytest.raises(OSError, match="FERLAB_CACHE"):
        open_manifest(spec)


def test_the_default_is_the_platforms_cache_folder(monkeypatch):
    monkeypatch.setenv("FERLAB_CACHE", "")
    assert "ferlab" in cache_folder().parts[-2:]
    assert cache_folder() != Path.cwd()
