import os
from pathlib import Path

import pandas as pd
import pytest
import torch

from ferlab import UserError
from ferlab.recognizers.checkpoint import read_checkpoint
from tests.tiny import table

PARTS = "tests.runs.rank_parts"
ON_CPU = ("trainer.accelerator=cpu", "trainer.precision=32")


def test_two_ranks_train_and_score_like_one(train):
    recipe = (
        *ON_CPU,
        *("method=spam_cnn", f"method._target_={PARTS}.Watched", f"backbone._target_={PARTS}.NoBatchNorm"),
        *("loss=angular", "optimizer=sgd", "optimizer.lr=0.001", "embedding_size=3", "method.clip=null"),
        *("dataset.subjects=29", "batch_size=10", "length=2epochs"),  # 28 rows each: three validation batches
    )
    one, two = train(*recipe), train(*recipe, "trainer.devices=2", folder="two")
    assert two.metrics["test/count"] == two.metrics["val/count"] == 28
    for name in ("predictions.csv", "history.csv"):
        pd.testing.assert_frame_equal(table(two, name), table(one, name), atol=1e-4)
    weights = (read_checkpoint(run.folder / "last.ckpt")["state_dict"] for run in (one, two))
    torch.testing.assert_close(*weights, atol=2e-3, rtol=0)  # sums in another order, over 30 steps
    assert sorted(os.listdir(two.folder)) == sorted(os.listdir(one.folder))


@pytest.mark.parametrize(
    "recipe",
    ["experiment=spam_cnn_small image_size=48", "experiment=ensemble_small image_size=48 refit=true", "optimizer=muon"],
)
def test_every_neural_method_trains_on_two_ranks(train, recipe):
    assert len(table(train(*ON_CPU, *recipe.split(), "trainer.devices=2")).query("split == 'test'")) == 14


def test_a_rank_that_dies_is_named_and_the_run_resumes_to_the_same_result(train):
    recipe = (*ON_CPU, f"method._target_={PARTS}.Dying", "trainer.devices=2", "length=2epochs")
    whole = train(*recipe, folder="whole")
    switch = Path(os.environ["FERLAB_CACHE"], "die")
    switch.touch()
    with pytest.raises(UserError, match="Rank 1 ended with status 9"):
        train(*recipe)
    switch.unlink()
    assert table(train(*recipe)).equals(table(whole))
