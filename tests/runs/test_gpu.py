import pytest
import torch

from ferlab.methods import Classifier
from tests.tiny import table

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = "trainer.accelerator=gpu"


@pytest.mark.parametrize(
    "recipe", ["loss=cosine", "augment=photometric", "experiment=spam_cnn_small", "experiment=ensemble_small"]
)
def test_the_same_seed_gives_the_same_result(train, recipe):
    assert table(train(GPU, recipe, "length=2epochs")).equals(
        table(train(GPU, recipe, "length=2epochs", folder="again"))
    )


def test_no_step_waits_for_the_host(train, monkeypatch):
    watched = []

    def watch_from_the_second_step(module, batch, index):
        watched.append(batch.faces.is_cuda)
        torch.cuda.set_sync_debug_mode("error" if 0 < index < 4 else "default")

    monkeypatch.setattr(Classifier, "on_train_batch_start", watch_from_the_second_step)
    try:
        train(GPU, "length=1epochs")
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert watched == [True] * 5
