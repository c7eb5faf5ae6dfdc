import numpy as np
import pandas as pd
import pytest
import torch

import ferlab
from ferlab import UserError
from ferlab.data.readers import demo
from ferlab.methods import Ensemble
from ferlab.runs.hardware import using_threads
from tests.data import layouts
from tests.tiny import noise, table

RULES = ("majority vote", "simple average", "weighted average", "learned combiner")


def fuse(train, *members, more=(), folder="fused"):
    return train("experiment=fusion", f"checkpoints=[{','.join(members)}]", *more, folder=folder)


def test_the_fusion_is_fitted_on_one_thread(train, monkeypatch):
    def stop(*_):
        raise UserError(f"{torch.get_num_threads()} thread")

    train("experiment=svm", folder="member")
    monkeypatch.setattr(Ensemble, "training_step", stop)
    with using_threads(2):
        with pytest.raises(UserError, match="1 thread"):
            fuse(train, "member", "member")
        assert torch.get_num_threads() == 2


def test_members_and_rules_are_scored_side_by_side(train):
    result = train("experiment=ensemble_small", "trainer.max_epochs=2")
    metrics = result.metrics
    assert {key.split("/")[1] for key in metrics if key.startswith("compare/")} == {
        "subnet_a",
        "subnet_b",
        "subnet_c",
        *RULES,
    }
    assert metrics["test/accuracy"] == metrics["compare/weighted average/test/accuracy"]
    assert sum(metrics[f"weight/subnet_{name}"] for name in "abc") == pytest.approx(1)
    assert metrics["compare/weighted average/val/nll"] <= metrics["compare/simple average/val/nll"]
    assert table(result, "history.csv").groupby("stage").step.max().tolist() == [10, 10, 10]


def test_any_finished_runs_fuse_into_one_checkpoint(train, tmp_path):
    small = train("image_size=16", "length=2epochs", folder="small")
    other = train("experiment=spam_cnn", "backbone.width=4", "preprocess.equalize=true", folder="other")
    result = fuse(train, "small", "other/best.ckpt", more=["method.rule=average"])
    assert result.metrics["compare/1-small/test/nll"] == pytest.approx(small.metrics["test/nll"], rel=1e-5)
    assert result.metrics["compare/2-other/test/nll"] == pytest.approx(other.metrics["test/nll"], rel=1e-5)

    for name in ("small", "other"):
        (tmp_path / name / "best.ckpt").unlink()
    recognizer, rows = ferlab.load(result.folder / "best.ckpt"), table(result)
    classes, manifest = list(recognizer.classes), demo.read(subjects=14, images_per_subject=7)
    tempered = ((table(small)[classes] + table(other)[classes]) / 2) ** (1 / result.metrics["temperature"])
    np.testing.assert_allclose(rows[classes], tempered.div(tempered.sum(axis=1), axis=0), atol=1e-4)
    faces = dict(zip(manifest.ids, manifest.pixels, strict=True))
    np.testing.assert_allclose(
        pd.DataFrame(recognizer.predict([faces[id] for id in rows.id])), rows[classes], atol=1e-4
    )


def test_members_with_other_classes_are_matched_by_name(train, tmp_path):
    layouts.class_folders(
        tmp_path / "own", {"sad": "sadness", "angry": "anger", "bored": "fear"}, per_class=8, image=noise(0)
    )
    train("dataset=folder", "dataset.root=own", "dataset.cropped=true", folder="three")
    train(folder="seven")
    result = fuse(train, "three", "seven")
    assert any("never predicts neutral, happiness" in notice for notice in result.notices)
    assert any("also knows bored" in notice for notice in result.notices)
    with pytest.raises(UserError, match="No member knows neutral"):
        fuse(train, "three", "three", folder="unknowing")


@pytest.mark.parametrize(
    ("leak", "message"),
    [
        ("refit=true", "trained on 14 of this run's 14 validation rows"),
        ("protocol=paper", "selected on 14 of this run's 14 test"),
    ],
)
def test_members_that_have_seen_the_held_out_rows_are_refused(train, leak, message):
    train(folder="clean")
    train(leak, folder="leaky")
    with pytest.raises(UserError, match=message):
        fuse(train, "clean", "leaky")


def test_cross_validated_runs_fuse_fold_by_fold(train):
    for seed in range(2):
        train("folds=2", f"seed={seed}", folder=f"seed{seed}")
    assert fuse(train, "seed0", "seed1", more=["folds=2"]).metrics["folds"] == 2
    with pytest.raises(UserError, match="test rows"):
        fuse(train, "seed0/fold_0/best.ckpt", "seed1", more=["folds=2"], folder="crossed")


def test_a_data_sets_own_duplicates_are_only_reported(train, tmp_path):
    layouts.rafdb(tmp_path / "raf", train=28, image=noise(0))
    aligned = tmp_path / "raf/basic/Image/aligned"
    for number in range(1, 8):  # of seven training images, some are sure not to be held out for validation
        (aligned / f"train_0000{number}_aligned.jpg").write_bytes((aligned / "test_0001_aligned.jpg").read_bytes())
    data = ["dataset=rafdb", "dataset.root=raf"]
    train(*data, folder="member")
    metrics = fuse(train, "member", "member", more=data).metrics
    assert (metrics["test/count"], metrics["test/count_unseen"]) == (7, 6)


def test_the_papers_five_folds(train):
    result = train("experiment=ensemble_small", "protocol=paper", "length=1steps", "fold=4")
    assert result.metrics["test/count"] == 70 / 5
    assert "People are shared" in result.metrics["notices"]
