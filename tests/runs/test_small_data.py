"""The fewest rows, absent classes and leftover rows, for every kind of method."""

import multiprocessing

import numpy as np
import pytest
import torch

import ferlab
from ferlab import UserError
from tests.data import layouts
from tests.runs.procedures.test_fer_am import SMALL
from tests.tiny import noise, table

OWN = ("dataset=folder", "dataset.root=own", "dataset.cropped=true")
METHODS = {
    "network": ["balance=weight", "loss=island"],
    "ensemble": ["experiment=ensemble_small", "balance=sample", "length=1steps"],
    "fer_am": [*SMALL, "length=1steps", "landmarks=template"],
    "svm": ["experiment=svm"],
}


def write(folder, **splits):
    """An image for each word, in that class's folder."""
    image = noise(0)
    for split, labels in splits.items():
        for number, label in enumerate(labels.split()):
            layouts.save(folder / "own" / split / label / f"{split}{number}.png", image(label))


@pytest.mark.parametrize("method", METHODS)
def test_a_class_that_only_the_test_rows_have_is_named_and_counts(train, tmp_path, method):
    write(tmp_path, train="happy sad", val="happy happy", test="fear sad sad")
    result = train(*OWN, *METHODS[method])
    rows, metrics = table(result).query("split == 'test'"), result.metrics
    assert "No training row is labelled fear" in metrics["notices"]
    assert (metrics["train/count"], metrics["val/count"], metrics["test/count"]) == (2, 2, 3)
    right = rows.label == rows.prediction
    assert metrics["test/accuracy"] == pytest.approx(right.mean())
    assert metrics["test/mean_class_accuracy"] == pytest.approx(right.groupby(rows.label).mean().mean())
    np.testing.assert_allclose(rows[["happiness", "sadness", "fear"]].sum(axis=1), 1, atol=1e-5)


def test_one_class_left_to_train_on_is_refused(train, tmp_path):
    write(tmp_path, train="happy happy", val="sad", test="sad")
    with pytest.raises(UserError, match="only happiness left to train on"):
        train(*OWN, "experiment=svm")


def test_a_last_batch_of_one_counts_as_one_row(train):
    result = train("batch_size=13", "loss=softmax", "trainer.precision=32")  # of 14 validation rows
    (row,) = table(result, "history.csv").to_dict("records")
    assert row["val/loss"] == pytest.approx(result.metrics["val/nll_raw"], rel=1e-5)


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_a_spawned_worker_gives_the_same_batches(train, monkeypatch):
    recipe = "augment=photometric", "augment.occlusion=0.5", "augment.erase=0.5"
    alone = train(*recipe, folder="alone")
    spawn, started = multiprocessing.get_context("spawn"), []
    launch = spawn.Process._Popen
    monkeypatch.setattr(multiprocessing.context._default_context, "_actual_context", spawn)
    monkeypatch.setattr(spawn.Process, "_Popen", lambda process: started.append(process) or launch(process))
    weights = [ferlab.load(run.folder / "best.ckpt").state_dict() for run in (alone, train(*recipe, "workers=1"))]
    assert len(started) == 1
    torch.testing.assert_close(*weights, rtol=0, atol=0)
