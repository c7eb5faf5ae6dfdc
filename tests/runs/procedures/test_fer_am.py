import numpy as np
import pandas as pd
import pytest
import torch

import ferlab
from ferlab import UserError
from ferlab.cli.compose import compose_config
from ferlab.data.readers import demo
from ferlab.runs.data import RunData
from ferlab.runs.identity import data_settings
from ferlab.runs.procedures import reweighting
from ferlab.runs.procedures.reweighting import Reweighting
from tests.data import layouts
from tests.tiny import table, tiny

SMALL = ["experiment=fer_am_small", "backbone.trunk.width=8", "backbone.local_channels=4", "backbone.global_channels=8"]
SMALL += ["backbone.width=32", "method.generations=8", "method.population=10", "length=20steps"]
DRAWN = demo.read(subjects=14, images_per_subject=7)


def rivals(result):
    return list(dict.fromkeys(key.split("/")[1] for key in result.metrics if key.startswith("compare/")))


def predicted(checkpoint, rows, *, landmarks=True, tta=False):
    chosen = pd.Index(DRAWN.ids).get_indexer(rows.id)
    points = DRAWN.landmarks[chosen] if landmarks else None
    return pd.DataFrame(ferlab.load(checkpoint).predict(list(DRAWN.pixels[chosen]), landmarks=points, tta=tta))


def test_four_variants_side_by_side_and_both_stages_in_the_checkpoint(train):
    result = train(*SMALL, "loss=cosine", "embedding_size=16")
    assert rivals(result) == ["plain", "with AMO", "with LDA", "with AMO and LDA"]
    assert len({result.metrics[f"compare/{name}/test/nll"] for name in rivals(result)}) == 4
    for split in ("val", "test"):
        assert result.metrics[f"{split}/nll"] == pytest.approx(result.metrics[f"compare/with AMO and LDA/{split}/nll"])
    assert result.metrics["data/landmarks"] == "the data set's own"

    rows = table(result).query("split == 'test'")
    np.testing.assert_allclose(predicted(result.folder / "best.ckpt", rows), rows[list(DRAWN.classes)], atol=1e-4)
    plain = predicted(result.folder / "network/best.ckpt", rows)
    nll = -np.log([plain[label][row] for row, label in enumerate(rows.label)]).mean()
    assert nll == pytest.approx(result.metrics["compare/plain/test/nll"], rel=1e-4)
    final, searched = ferlab.load(result.folder / "best.ckpt"), np.load(result.folder / "amo/fit.npz")
    np.testing.assert_allclose(final.backbone.multipliers, searched["multipliers"][0], rtol=1e-6)
    assert torch.linalg.matrix_rank(final.head.weight) <= 6


def test_amo_lowers_the_loss_of_its_own_rows_and_is_scored_on_others(train, monkeypatch):
    models, search = [], Reweighting.search
    monkeypatch.setattr(Reweighting, "search", lambda model, *sizes: models.append(model) or search(model, *sizes))
    monkeypatch.setattr(reweighting, "PIECE_VALUES", 1000)
    result = train(*SMALL, "method.lda=false", "score_test=false")
    assert rivals(result) == ["plain", "with AMO"]
    searched, (model,) = np.load(result.folder / "amo/fit.npz"), models
    assert searched["costs"][0, -1] < result.metrics["compare/plain/val/nll"]

    plain, rows = ferlab.load(result.folder / "network/best.ckpt"), model.stage.val
    reported = table(result)[list(DRAWN.classes)].to_numpy()
    for half, other, multipliers, costs in zip(
        model.halves, model.halves[::-1], searched["multipliers"][1:], searched["costs"][1:], strict=True
    ):
        plain.backbone.multipliers.copy_(torch.tensor(multipliers))
        logits = torch.tensor(model.stage.logits(plain, rows))
        own = torch.nn.functional.cross_entropy(
            logits[half] / plain.temperature, torch.tensor(DRAWN.labels[rows][half])
        )
        assert own.item() == pytest.approx(costs[-1], rel=1e-4)
        np.testing.assert_allclose(
            reported[other], (logits[other] / result.metrics["temperature"]).softmax(1), atol=1e-4
        )


def test_the_validation_score_with_views_is_that_of_the_last_stage(train):
    result = train(*SMALL, "method.amo=false")
    rows = table(result).query("split == 'val'")
    guesses = predicted(result.folder / "best.ckpt", rows, tta=True).idxmax(axis=1)
    assert result.metrics["val/accuracy_tta"] == np.mean(guesses == rows.label.to_numpy())


def test_a_broken_run_goes_on_from_its_last_stage(train, monkeypatch):
    unbroken = train(*SMALL, folder="unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(Reweighting, "discriminate", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(*SMALL)
    monkeypatch.delattr(Reweighting, "search")
    layouts.write(unbroken.folder.parent / "run/lda/fit.npz", "PK\x03\x04 cut short")
    train(*SMALL, "score_test=false")
    monkeypatch.delattr(Reweighting, "discriminate")
    assert table(train(*SMALL)).equals(table(unbroken))


def test_trained_on_the_template_it_needs_no_landmarks(train):
    result = train(*SMALL, "method.amo=false", "landmarks=template")
    assert rivals(result) == ["plain", "with LDA"]
    assert not ferlab.load(result.folder / "best.ckpt").uses_landmarks
    rows = table(result)
    given = predicted(result.folder / "best.ckpt", rows, landmarks=False)
    np.testing.assert_allclose(given, rows[list(DRAWN.classes)], atol=1e-4)


def test_other_methods_build_on_it(train):
    alone = train(*SMALL, "method.amo=false", "method.lda=false", "length=3steps", folder="alone")
    train("image_size=16", folder="other")
    fused = train("experiment=fusion", "checkpoints=[other,alone]")
    assert fused.metrics["compare/2-alone/test/nll"] == pytest.approx(alone.metrics["test/nll"], rel=1e-5)
    assert ferlab.load(train("experiment=svm", "checkpoints=[alone]", folder="svm").folder / "best.ckpt").uses_landmarks


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("refit=true", "no held-out rows"),
        ("protocol=paper paper.select_on_test=true", "fitted on the test rows"),
        ("backbone=mini_xception", "needs backbone=fer_am"),
        ("method.population=4", "greater than or equal to 5"),
    ],
)
def test_refused(train, overrides, message):
    with pytest.raises(UserError, match=message):
        train("experiment=fer_am_small", *overrides.split())


def test_the_landmark_model_is_part_of_a_run_that_uses_it(tmp_path):
    def settings(source, content):
        (tmp_path / "model.dat").write_text(content)
        data = RunData(compose_config(tiny(*SMALL)))
        data.landmark_source = source
        return data_settings(compose_config(["landmark_model=model.dat"]), data)

    assert settings("dlib", "one") != settings("dlib", "another")
    assert settings("dataset", "one") == settings("dataset", "another")
