import pytest
import torch

from ferlab.methods import Classifier
from tests.tiny import table

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = "trainer.accelerator=gpu"
RECIPES = (
    "loss=cosine",
    "augment=photometric workers=2",
    "experiment=spam_cnn_small image_size=48",
    "experiment=ensemble_small image_size=48",
    "experiment=fast augment.erase=0.5",
    "experiment=fer_am_small image_size=48 landmarks=template augment.occlusion=0 batch_size=14",
)


@pytest.mark.parametrize("recipe", RECIPES)
def test_replayed_steps_give_exactly_what_plain_ones_do(train, recipe, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    replayed = train(GPU, *recipe.split(), "length=4epochs")
    assert len(replays) >= 18
    replays.clear()
    monkeypatch.setattr("ferlab.methods.classifier.can_record", lambda _: False)
    monkeypatch.setattr("ferlab.graphs.WARMUP_CALLS", 10**6)
    plain = train(GPU, *recipe.split(), "length=4epochs", folder="plain")
    assert not replays
    assert table(replayed).equals(table(plain))
    assert table(replayed, "history.csv").equals(table(plain, "history.csv"))


@pytest.mark.parametrize("recipe", ["experiment=spam_cnn_small image_size=48", "experiment=fast"])
def test_resuming_is_exact(train, recipe, monkeypatch):
    def stop(module, *_):
        if module.global_step == 12:
            raise InterruptedError

    with monkeypatch.context() as patch:
        patch.setattr(Classifier, "on_train_batch_start", stop)
        with pytest.raises(InterruptedError):
            train(GPU, *recipe.split(), "length=4epochs", "trainer.check_val_every_n_epoch=1")
    whole, resumed = (
        train(GPU, *recipe.split(), "length=4epochs", "trainer.check_val_every_n_epoch=1", folder=name)
        for name in ("whole", "run")
    )
    assert table(resumed).equals(table(whole))


@pytest.mark.parametrize(
    "recipe",
    [
        "experiment=fast trainer.precision=16-mixed",
        "trainer.accumulate_grad_batches=2",
        "backbone=timm backbone.name=resnet10t",
        "experiment=edl_lrl image_size=48",
    ],
)
def test_what_is_not_replayed_trains_too(train, recipe):
    assert train(GPU, *recipe.split(), "length=6steps").metrics["test/count"] == 14


def test_no_step_waits_for_the_host(train, monkeypatch):
    watched = []

    def watch_once_recorded(module, batch, index):
        watched.append(batch.faces.is_cuda)
        torch.cuda.set_sync_debug_mode("error" if 3 <= index < 9 else "default")

    monkeypatch.setattr(Classifier, "on_train_batch_start", watch_once_recorded)
    try:
        train(GPU, "length=1epochs", "batch_size=7")
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert watched == [True] * 10
