import pytest

from ferlab.cli.sweep.processes import warm_up


@pytest.fixture(autouse=True)
def fork_server():
    """With its imports, whichever test comes first."""
    warm_up("wandb")
