import os
from pathlib import Path

import pytest

import ferlab
from tests.tiny import tiny

# Before torch loads: the tests run side by side, and threads that share a core are far slower than one.
os.environ["OMP_NUM_THREADS"] = "1"
for variable in ("WANDB_MODE", "WANDB_PROJECT"):
    os.environ.pop(variable, None)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FERLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FERLAB_DATA"):
        pytest.skip("FERLAB_DATA does not name a folder with the real data sets")
    return Path(os.environ["FERLAB_DATA"])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(tmp_path):
    """Train on a few small demo faces, by default for three steps."""

    def run(*overrides, folder="run"):
        return ferlab.train(*tiny(*overrides, *([f"output_dir={tmp_path / folder}"] if folder else [])))

    return run
