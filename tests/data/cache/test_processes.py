"""The cache under real processes: pools, kills, rivals and a full disk."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from ferlab.data.cache import preparation
from ferlab.data.dataset import open_dataset
from ferlab.faces.preprocessing import Preprocessing
from tests.faces.builders import noise, saved

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

GREY = Preprocessing(size=16, channels=1)
PIXELS = noise(60, 16, 16, 1)

# As users write scripts, with no __main__ guard. Its first line of output would repeat if a worker ran it too.
SCRIPT = """
import multiprocessing, os, resource, signal, sys, time
from pathlib import Path
import numpy as np
from ferlab.data.cache import building, workers
from ferlab.data.dataset import open_dataset
from ferlab.data.manifest import Manifest
from ferlab.faces.preprocessing import Preprocessing

print("started", flush=True)
paths = np.array(sorted(map(str, Path(sys.argv[1]).glob("*.png"))), dtype=object)
blank = np.full(len(paths), "", dtype=object)
manifest = Manifest(
    name="mine", classes=("anger",), ids=paths, labels=np.zeros(60, int), splits=blank, subjects=blank, paths=paths
)
building.SAVE_SECONDS, workers.CHUNK_BYTES = 0, 4 * 16 * 16
prepare_all = building.prepare_all

def use_pool():
    workers.TRIAL_SECONDS = workers.WORTH_A_POOL_SECONDS = 0
    workers._cores = lambda: 3

def midway(action):
    def chunks(*arguments):
        for number, chunk in enumerate(prepare_all(*arguments)):
            if number == 6:
                action()
            yield chunk
    building.prepare_all = chunks

def count_workers():
    print("workers", len(multiprocessing.active_children()), flush=True)

{setup}
dataset = open_dataset(manifest, Preprocessing(size=16, channels=1), skip_bad=True)
print("faces", len(dataset.faces), "torch" in sys.modules)
"""


@pytest.fixture
def manifest(tmp_path):
    manifest = saved(tmp_path / "images", PIXELS)
    for row in (2, 50):
        os.truncate(manifest.paths[row], 30)
    return manifest


@pytest.fixture
def start(manifest, tmp_path):
    def start(setup):
        script = tmp_path / "script.py"
        if not script.exists():
            script.write_text(SCRIPT.format(setup=setup))
        command = [sys.executable, script, tmp_path / "images"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start


@pytest.fixture
def finish(manifest, cache, monkeypatch):
    def finish():
        """Check what the cache gives now, and say how many images had yet to be decoded."""
        decoded, read_image = [], preparation.read_image
        monkeypatch.setattr(preparation, "read_image", lambda path: decoded.append(path) or read_image(path))
        dataset = open_dataset(manifest, GREY, skip_bad=True)
        assert np.array_equal(dataset.faces[:], np.delete(PIXELS, [2, 50], axis=0))
        assert [problem.partition(": ")[0] for problem in dataset.skipped] == manifest.paths[[2, 50]].tolist()
        assert [folder.suffix for folder in cache.glob("faces/*/*") if folder.is_dir()] == [""]
        return len(decoded)

    return finish


def test_a_pool_builds_the_same_from_an_unguarded_script(start, finish):
    out, err = start("use_pool(); midway(count_workers)").communicate(timeout=120)
    assert (out.splitlines(), err) == (["started", "workers 2", "faces 58 False"], "")
    assert finish() == 0


def test_a_killed_build_leaves_no_worker_and_is_continued(start, finish):
    job = start("use_pool(); midway(lambda: (count_workers(), os.kill(os.getpid(), signal.SIGKILL)))")
    out, _ = job.communicate(timeout=120)  # returns only once the workers, which share the pipes, have ended too
    assert (job.returncode, out.splitlines()[-1]) == (-signal.SIGKILL, "workers 2")
    assert 0 < finish() <= 54  # six chunks were saved


def test_of_several_jobs_one_builds(start, finish):
    jobs = [start("midway(lambda: (count_workers(), time.sleep(1)))") for _ in range(3)]
    outputs = [job.communicate(timeout=120)[0] for job in jobs]
    assert sum("workers 0" in out for out in outputs) == 1
    assert all("faces 58" in out for out in outputs)
    assert finish() == 0


def test_a_disk_that_fills_up_is_an_ordinary_error(start, finish):
    job = start("midway(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))")
    _, err = job.communicate(timeout=120)
    assert job.returncode == 1
    assert "OSError" in err.splitlines()[-1]
    assert "FERLAB_CACHE" in err.splitlines()[-1]
    assert 0 < finish() < 40
