import os
from pathlib import Path

import pytest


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
