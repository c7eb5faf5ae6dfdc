import numpy as np
import pandas as pd
import pytest
import scipy.io
import torch
from scipy.stats import entropy

import ferlab
from ferlab import UserError
from ferlab.data.readers import demo
from tests.data import layouts
from tests.tiny import noise, table

EDL = "experiment=edl_lrl", "length=200steps"


@pytest.fixture
def sjaffe(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.dirichlet(np.full(6, 5), 213)
    features = np.abs(labels @ rng.random((6, 243)) + rng.normal(0, 0.02, (213, 243)))
    scipy.io.savemat(tmp_path / "SJAFFE.mat", {"features": features, "labels": labels})
    return "dataset=sjaffe", "dataset.root=SJAFFE.mat"


@pytest.mark.parametrize("source", ["lbp", "checkpoint", "ensemble", "timm"])
def test_with_image_features_it_is_an_ordinary_recognizer(train, source):
    features = ["backbone.grid=2"] if source == "lbp" else ["checkpoints=[network]"]
    if source == "timm":
        import timm

        torch.save(timm.create_model("test_resnet").state_dict(), "w.pt")
        features = ["backbone=timm", "backbone.name=test_resnet", "backbone.weights=w.pt"]
    elif source != "lbp":
        train(*["experiment=ensemble_small"] * (source == "ensemble"), folder="network")
    result = train(*EDL, *features)
    manifest, rows = demo.read(subjects=14, images_per_subject=7), table(result).query("split == 'test'")
    positions = pd.Index(manifest.ids).get_indexer(rows.id)
    predicted = pd.DataFrame(ferlab.load(result.folder / "best.ckpt").predict(manifest.pixels[positions]))
    np.testing.assert_allclose(predicted, rows[list(manifest.classes)], atol=1e-4)
    kl = entropy(manifest.distributions[positions], predicted, axis=1).mean()
    assert result.metrics["test/kl"] == pytest.approx(kl, rel=1e-3)
    assert result.metrics["compare/EDL-LRL/test/kl"] == pytest.approx(kl, rel=1e-3)  # the solver's own predictions


def test_folds_rivals_and_pictures_on_a_feature_file(train, sjaffe):
    result = train(*EDL, *sjaffe, "folds=3")
    kl = {key.split("/")[1]: value for key, value in result.metrics.items() if key.endswith("/test/kl")}
    assert list(kl) == ["mean predictor", "kNN (k=5)", "lambda2=0", "EDL-LRL"]
    assert kl["EDL-LRL"] < kl["mean predictor"] / 2
    assert (result.metrics["test/count"], result.metrics["train/count"]) == (213, 142)
    page = (result.folder / "report.html").read_text()
    assert all(f"<h2>{title}</h2>" in page for title in ("Convergence", "Distributions", "Label groups"))
    with pytest.raises(UserError, match="cannot read images"):
        ferlab.load(result.folder / "fold_0/best.ckpt").predict([np.zeros((48, 48), np.uint8)])


def test_test_rows_never_shape_the_fit(train, sjaffe):
    first = train(*EDL, *sjaffe, "fold=0")
    content = scipy.io.loadmat("SJAFFE.mat")
    tested = np.isin(np.arange(213), [int(id.rpartition("/")[2]) for id in table(first).query("split == 'test'").id])
    content["features"][tested] *= 50
    scipy.io.savemat("SJAFFE.mat", {key: content[key] for key in ("features", "labels")})
    second = train(*EDL, *sjaffe, "fold=0", folder="second")
    assert first.metrics["test/kl"] != second.metrics["test/kl"]
    torch.testing.assert_close(*(ferlab.load(each.folder / "best.ckpt").state_dict() for each in (first, second)))


def test_the_fixed_values_and_a_limit_on_rounds(train, sjaffe):
    metrics = train("experiment=edl_lrl_fixed", *sjaffe, "fold=0", "trainer.max_steps=2").metrics
    assert [metrics[key] for key in ("lambda1", "scaling/none", "train/steps", "train/converged")] == [1e-3, 1, 2, 0]


def test_refusals(train, sjaffe, tmp_path):
    train("folds=2", "fold=0", folder="network")
    with pytest.raises(UserError, match=r"trained on .* test rows"):
        train(*EDL, "folds=2", "fold=1", "checkpoints=[network]")
    with pytest.raises(UserError, match="sjaffe has its own"):
        train(*EDL, *sjaffe, "checkpoints=[network]")
    with pytest.raises(UserError, match="no network can train"):
        train(*sjaffe)
    layouts.rafdb(tmp_path / "raf", image=noise(0))
    for recipe in (EDL, ["loss=kl"]):
        with pytest.raises(UserError, match="distributions, which rafdb lacks"):
            train(*recipe, "dataset=rafdb", "dataset.root=raf")


def test_real_sjaffe_beats_the_mean_on_validation(train, real_data):
    metrics = train(
        *EDL, "dataset=sjaffe", f"dataset.root={real_data}/sjaffe", "protocol=paper", "score_test=false"
    ).metrics
    assert metrics["val/kl"] < 0.045 < 0.065 < metrics["compare/mean predictor/val/kl"]


def test_fusing_keeps_distributions_whole(train, sjaffe):
    data = *sjaffe, "fold=0"
    members = [train(*EDL, *data, "refit=false", f"method.scaling={name}", folder=name) for name in ("center", "sqrt")]
    fused = train("experiment=fusion", "checkpoints=[center,sqrt]", *data)
    assert fused.metrics["val/kl"] < 1.05 * min(member.metrics["val/kl"] for member in members)
