import json

import numpy as np
import pandas as pd
import pytest
import torch

import ferlab
from ferlab import UserError
from ferlab.data.readers import demo
from ferlab.runs.results import write_results
from tests.data import layouts
from tests.tiny import noise, table


def test_a_run_leaves_its_folder_and_the_files_agree(train):
    result = train("length=2epochs")
    names = {"config.yaml", "best.ckpt", "last.ckpt", "report.html", "predictions.csv", "metrics.json"}
    assert names <= {path.name for path in result.folder.iterdir()}
    metrics, predictions = json.loads((result.folder / "metrics.json").read_text()), table(result)
    classes = ["neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger"]
    assert list(predictions) == ["id", "split", "label", "prediction", *classes, "subject", "kl"]
    for split, rows in predictions.groupby("split"):
        assert metrics[f"{split}/count"] == len(rows) == 14
        assert metrics[f"{split}/accuracy"] == pytest.approx((rows.label == rows.prediction).mean())
        of_label = [row[row.label] for _, row in rows.iterrows()]
        assert metrics[f"{split}/nll"] == pytest.approx(-np.log(of_label).mean())
    assert metrics["val/nll"] <= metrics["val/nll_raw"]
    assert metrics["data/synthetic"]
    assert "Synthetic data" in (result.folder / "report.html").read_text()


@pytest.mark.parametrize("recipe", [(), ("experiment=spam_cnn_small", "backbone.width=4", "preprocess.equalize=true")])
def test_the_checkpoint_alone_repeats_the_predictions(train, recipe):
    result = train(*recipe)
    manifest, rows = demo.read(subjects=14, images_per_subject=7), table(result)
    faces = dict(zip(manifest.ids, manifest.pixels, strict=True))
    recognizer = ferlab.load(result.folder / "best.ckpt")
    predicted = pd.DataFrame(recognizer.predict([faces[id] for id in rows.id]))
    np.testing.assert_allclose(predicted, rows[list(recognizer.classes)], atol=1e-5)
    assert ferlab.load(result.folder / "last.ckpt").classes == recognizer.classes


def test_it_learns(train):
    result = train(
        "dataset.subjects=70", "image_size=32", "batch_size=32", "length=300steps", "loss=softmax", "scheduler=cosine"
    )
    assert result.metrics["test/accuracy"] > 0.4  # chance is 0.14


def test_the_seed_decides_the_result_and_not_the_split(train):
    first, again, other = (table(train(f"seed={seed}", folder=str(at))) for at, seed in enumerate((0, 0, 1)))
    assert first.equals(again)
    assert first.id.equals(other.id)
    assert not first.neutral.equals(other.neutral)


@pytest.mark.parametrize(
    ("overrides", "checks"),
    [
        (["trainer.max_steps=7"], [5, 7]),
        (["trainer.max_epochs=2"], [5, 10]),
        (["trainer.max_epochs=2", "trainer.max_steps=100"], [5, 10]),
        (["trainer.max_epochs=3", "trainer.check_val_every_n_epoch=2"], [10, 15]),
        (["trainer.max_epochs=2", "trainer.limit_train_batches=2"], [2, 4]),
        (["trainer.max_steps=4", "trainer.accumulate_grad_batches=2"], [3, 4]),
        (["trainer.max_epochs=2", "batch_size=69"], [2, 4]),  # 70 rows: no last batch of one
        (["trainer.max_epochs=2", "batch_size=500"], [1, 2]),
    ],
)
def test_the_length_rescales_the_schedule_and_the_last_step_validates(train, overrides, checks):
    result = train("scheduler=cosine", *overrides)
    history = table(result, "history.csv")
    assert history.step.tolist() == checks
    assert history["val/accuracy"].notna().all()
    assert history.lr.iloc[-1] == pytest.approx(0)
    assert torch.load(result.folder / "last.ckpt", weights_only=True)["global_step"] == checks[-1]


@pytest.mark.parametrize("select", ["accuracy", "loss"])
def test_validation_picks_the_checkpoint(train, select):
    result = train("length=6epochs", f"select={select}", "trainer.precision=32")
    history = table(result, "history.csv")
    chosen = history[history.best == 1].iloc[0]
    assert chosen[f"val/{select}"] == getattr(history[f"val/{select}"], "min" if select == "loss" else "max")()
    assert result.metrics["val/accuracy"] == pytest.approx(chosen["val/accuracy"])


@pytest.mark.parametrize("recipe", [(), ("refit=true",), ("experiment=ensemble_small",)])
def test_test_images_never_shape_the_model(train, tmp_path, recipe):
    weights = []
    for name, shade in (("dark", 0), ("light", 255)):
        layouts.rafdb(tmp_path / name, train=28, image=noise(seed=0))
        for path in (tmp_path / name).rglob("test_*.jpg"):
            layouts.save(path, np.full((100, 100, 3), shade, np.uint8))
        result = train("dataset=rafdb", f"dataset.root={name}", *recipe, folder=f"run_{name}")
        weights.append(ferlab.load(result.folder / "best.ckpt").state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_test_rows_wait_until_they_are_asked_for(train):
    tuning = train("score_test=false")
    assert not any(key.startswith("test/") for key in tuning.metrics)
    assert set(table(tuning).split) == {"val"}
    assert table(train()).equals(table(train(folder="at_once")))


def test_a_finished_run_is_shown_and_not_trained_again(train):
    first = train("loss.s=20")
    written = (first.folder / "best.ckpt").stat().st_mtime_ns
    again = train("loss.s=20.0", "trainer.max_steps=3", "length=9epochs", "workers=0", "trainer.accelerator=cpu")
    assert (first.repeated, again.repeated, again.metrics) == (False, True, first.metrics)
    assert (first.folder / "best.ckpt").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("change", "named"), [("loss.m=0.2", "loss.m: 0.35 there, 0.2 here"), ("dataset.subjects=15", "data fingerprint")]
)
def test_another_run_is_refused_a_used_folder(train, change, named):
    folder = train().folder
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(UserError, match=named):
        train(change)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_folder_of_the_users_own_files_is_refused(train, tmp_path):
    layouts.write(tmp_path / "run/config.yaml", "mine")
    with pytest.raises(UserError, match="not a run's folder"):
        train()
    assert [path.read_text() for path in (tmp_path / "run").iterdir()] == ["mine"]


def test_two_processes_cannot_share_a_folder(train, monkeypatch):
    def second_run(*arguments):
        with pytest.raises(UserError, match="Another process"):
            train()
        write_results(*arguments)

    monkeypatch.setattr("ferlab.runs.run.write_results", second_run)
    assert not train().repeated


OWN_LOSS = """
from ferlab.losses import Softmax

class Scaled(Softmax):
    def forward(self, outputs, targets):
        return {{"scaled": {factor} * super().forward(outputs, targets)["softmax"]}}
"""


def test_an_edited_loss_gets_a_new_default_folder_and_a_named_one_says_so(train, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    recipe, default, named = ("loss=softmax", "loss._target_=own_loss.Scaled"), [], []
    for factor in (1, 22):
        (tmp_path / "own_loss.py").write_text(OWN_LOSS.format(factor=factor))
        default.append(train(*recipe, folder=None))
        named.append(train(*recipe))
    assert default[0].folder != default[1].folder
    assert default[0].folder.name.startswith("demo-minixception-scaled-")
    assert named[1].repeated
    assert "code has changed" in named[1].notices[-1]


def test_a_non_finite_loss_stops_with_its_cause_and_frees_the_folder(train):
    with pytest.raises(UserError, match=r"the loss term \w+ is (nan|inf).*Lower optimizer.lr"):
        train("optimizer=sgd", "optimizer.lr=1e30")
    assert not train().repeated


def test_refit_trains_on_validation_rows_too_up_to_the_chosen_epoch(train):
    plain, refitted = train("length=4epochs", folder="plain"), train("length=4epochs", "refit=true")
    assert (plain.metrics["train/count"], refitted.metrics["train/count"]) == (70, 84)
    assert refitted.metrics["train/steps"] == plain.metrics["train/best_step"] / 5 * 6
    assert refitted.metrics["val/nll"] == plain.metrics["val/nll"]  # from the model that had not seen those rows
    assert refitted.metrics["test/nll"] != plain.metrics["test/nll"]


def test_selection_on_test_is_labelled_everywhere(train):
    result = train("protocol=paper")
    assert "val/accuracy" not in result.metrics
    for text in (result.metrics["notices"], " ".join(result.notices), (result.folder / "report.html").read_text()):
        assert "Selected on test" in text


def test_folds_by_subject_in_one_command_or_one_by_one(train, tmp_path):
    layouts.ck48(tmp_path / "ck", subjects=4, image=noise(seed=0))
    data = "dataset=ckplus", "dataset.root=ck"
    result, alone = train(*data), train(*data, "fold=2", folder="alone")
    rows = table(result)
    assert rows.id.is_unique
    assert (len(rows), result.metrics["test/count"], result.metrics["folds"]) == (84, 84, 4)
    assert rows.groupby(rows.id.str.extract(r"(S\d+)")[0]).fold.nunique().tolist() == [1] * 4
    by_fold = (rows.label == rows.prediction).groupby(rows.fold).mean()
    assert result.metrics["test/accuracy"] == pytest.approx(by_fold.mean())
    assert (result.folder / "fold_3/best.ckpt").exists()
    pd.testing.assert_frame_equal(
        *(part.query("fold == 2 and split == 'test'").reset_index(drop=True) for part in (rows, table(alone)))
    )


def test_training_on_some_sets_and_testing_on_another(train, tmp_path, monkeypatch):
    layouts.rafdb(tmp_path / "rafdb", image=noise(seed=0))
    layouts.affectnet_newer(tmp_path / "elsewhere", image=noise(seed=1))
    layouts.fedro(tmp_path / "fedro", image=noise(seed=2))
    monkeypatch.setenv("FERLAB_DATA", str(tmp_path))
    result = train(
        "dataset=fedro",
        "train_on=[rafdb,affectnet]",
        "train_on.affectnet.root=elsewhere",
        "train_on.affectnet.classes=7",
    )
    sources = table(result).groupby("split").id.agg(lambda ids: {id.partition("/")[0] for id in ids})
    assert sources["test"] == {"fedro"}
    assert "fedro" not in sources["val"]
    assert result.metrics["train/count"] + result.metrics["val/count"] == 14 + 7  # neither set's own test rows


def test_training_on_part_of_the_test_set_is_refused(train, tmp_path):
    layouts.ck48(tmp_path / "ck", subjects=4, image=noise(seed=0))
    with pytest.raises(UserError, match="56 of 84 test rows are training or validation rows too"):
        train(
            "dataset=ckplus",
            "dataset.root=ck",
            "train_on=[ckplus]",
            "train_on.ckplus.root=ck",
            "train_on.ckplus.last_frames=2",
        )


def test_test_rows_of_untrained_classes_are_left_out_and_counted(train, tmp_path):
    layouts.rafdb(tmp_path / "raf", image=noise(seed=0))
    layouts.affectnet_newer(tmp_path / "aff", image=noise(seed=1))
    result = train("dataset=affectnet", "dataset.root=aff", "train_on=[rafdb]", "train_on.rafdb.root=raf")
    assert "Left out 1 test rows of untrained classes: contempt." in result.notices
    assert "contempt" not in table(result)


def test_skipping_is_a_choice_and_is_counted(train, tmp_path):
    layouts.rafdb(tmp_path / "raf", image=noise(seed=0))
    next((tmp_path / "raf").rglob("test_0001*")).write_bytes(b"not a picture")
    with pytest.raises(UserError, match="test_0001"):
        train("dataset=rafdb", "dataset.root=raf")
    metrics = train("dataset=rafdb", "dataset.root=raf", "skip_bad=true").metrics
    assert (metrics["data/skipped"], metrics["test/count"]) == (1, 6)


def test_real_fer2013_scores_every_private_test_image(train, real_data):
    metrics = train("dataset=fer2013", f"dataset.root={real_data}/fer2013", "tta=none").metrics
    counts = [metrics[key] for key in ("train/count", "val/count", "test/count", "test/count_unseen")]
    assert counts == [28_709, 3_589, 3_589, 3_589 - 288]
