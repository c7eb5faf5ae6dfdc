import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.io import savemat

import ferlab
from ferlab.cli.eval_command import compose_eval
from ferlab.data.drawing import draw_face
from ferlab.errors import UserError
from ferlab.evaluation.metrics import reliability
from ferlab.files import read_json, write_json
from ferlab.recognizers import Fused
from ferlab.recognizers.checkpoint import Checkpoint, load_checkpoint
from ferlab.runs.evaluation.evaluate import evaluate
from tests.data import layouts
from tests.reports.pages import read_page
from tests.tiny import FEW_FACES, noise, table, tiny

DEMO = ("dataset=demo", *FEW_FACES)


def score(checkpoint, *overrides, out="scored"):
    given = ("occlusions=[]", "corruptions=[]", f"checkpoint={checkpoint}", f"output_dir={out}", *overrides)
    folder, findings = evaluate(compose_eval(list({each.partition("=")[0]: each for each in given}.values())), ["eval"])
    assert read_json(folder / "metrics.json") == findings.metrics
    return findings


def told(findings):
    return " ".join(findings.notices)


def written(name="predictions.csv", folder="scored"):
    return pd.read_csv(Path(folder, name), dtype={"id": str})


def sections():
    return read_page(Path("scored/report.html")).sections()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return ferlab.train(
        *tiny("length=30steps", "preprocess.equalize=true", f"output_dir={tmp_path_factory.mktemp('run')}")
    )


@pytest.fixture(scope="module")
def fer_am(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fer_am")
    return ferlab.train(*tiny("backbone=fer_am_small", "backbone.trunk.width=8", f"output_dir={folder}"))


def test_a_runs_own_scores_come_out_again(run):
    before = {path: path.stat().st_mtime_ns for path in run.folder.rglob("*")}
    metrics, own = score(run.folder).metrics, {key: run.metrics[key] for key in run.metrics if key.startswith("test/")}
    assert {key: metrics[key] for key in own} == pytest.approx(own)
    pd.testing.assert_frame_equal(written(), table(run).query("split == 'test'").reset_index(drop=True))
    assert before == {path: path.stat().st_mtime_ns for path in run.folder.rglob("*")}


def test_conditions_subsets_and_mistakes_follow_from_the_predictions(run, tmp_path):
    listed = list(table(run).query("split == 'test'")["id"][:5])
    layouts.write(tmp_path / "<few>.txt", "\n".join([*listed, listed[0], "s000_00"]))
    findings = score(run.folder, "occlusions=[mask,hand]", "corruptions=[noise]", "subsets=<few>.txt")
    rows, metrics = written("conditions.csv").eval("right = label == prediction"), findings.metrics
    accuracy = rows.groupby("condition")["right"].mean()
    accuracy["occlusion/all"] = accuracy[["occlusion/mask", "occlusion/hand"]].mean()
    assert len(accuracy) == 6
    for name, expected in accuracy.drop("clean").items():
        assert (metrics[f"{name}/accuracy"], metrics[f"{name}/change"]) == pytest.approx(
            (expected, expected - accuracy["clean"])
        )
    assert rows.groupby("condition")["neutral"].sum().is_unique
    clean = rows.query("condition == 'clean'")
    few = [metrics[f"subset/<few>/{key}"] for key in ("accuracy", "count", "listed", "duplicates", "unmatched")]
    assert few == pytest.approx([clean[clean["id"].isin(listed)]["right"].mean(), 5, 7, 1, 1])
    confidence = clean.query("not right").set_index("id")[list(findings.classes)].max(axis=1)
    assert [each.id for each in findings.mistakes] == list(confidence.sort_values(ascending=False).index)
    page = sections()
    assert page["Subsets"].tables()[0][1][:2] == ["<few>", "5"]
    assert len(page["Grad-CAM"].all("img")) == 6 * 3
    assert len(page["Calibration"].all("svg")) == 2


def test_the_reliability_diagram_shows_the_calibration_error(run):
    findings = score(run.folder, "split=all")
    for stage, key in (("before", "all/ece_raw"), ("after", "all/ece")):
        error = findings.reliability[stage].eval("share * abs(accuracy - confidence)").sum()
        assert error == pytest.approx(findings.metrics[key], abs=1e-6)
    assert reliability(np.eye(2), np.array([0, 0])).to_numpy().tolist() == [[1, 0.5, 1]]
    assert [findings.metrics[f"all/count{end}"] for end in ("", "_trained", "_validated", "_unseen")] == [
        98,
        70,
        14,
        28,
    ]
    assert "trained on 70 of these 98 rows" in told(findings)
    assert "14 of these 98 images chose the checkpoint" in told(findings)


def test_classes_match_by_name(run, tmp_path):
    folders = {"Angry": "anger", "bored": "bored", "happy": "happiness"}
    truth = layouts.class_folders(tmp_path / "faces", folders, per_class=4, image=noise(0))
    findings = score(run.folder / "best.ckpt", "dataset=folder", "dataset.root=faces", "dataset.cropped=true")
    rows = written()
    assert list(rows["label"]) == [truth[id.rpartition("/")[2]] for id in rows["id"]]
    assert (len(rows), findings.metrics["data/of_unknown_classes"]) == (8, 4)
    among_shared = rows[["anger", "happiness"]].idxmax(axis=1)
    assert findings.metrics["test/accuracy_shared"] == (among_shared == rows["label"]).mean()
    assert "the checkpoint lacks: bored (4)" in told(findings)
    assert "Only the checkpoint has neutral, sadness, surprise, fear, disgust." in told(findings)


def test_both_ways_of_testing_across_data_sets_agree(train, tmp_path):
    layouts.rafdb(tmp_path / "raf", train=42, image=noise(0))
    layouts.affectnet_newer(tmp_path / "affect", image=noise(1))
    affectnet = ("dataset=affectnet", "dataset.root=affect")
    across = train(*affectnet, "train_on=[rafdb]", "train_on.rafdb.root=raf")
    metrics = score(across.folder, *affectnet).metrics
    for key in ("test/count", "test/accuracy", "test/nll"):
        assert metrics[key] == pytest.approx(across.metrics[key])


def test_training_images_are_known_under_other_names(train, tmp_path):
    folders = {"happy": "happiness", "sad": "sadness"}
    layouts.class_folders(tmp_path / "faces", folders, per_class=15, image=noise(0))
    layouts.class_folders(tmp_path / "copy/test", folders, per_class=15, image=noise(0), prefix="renamed")
    data = ("dataset=folder", "dataset.cropped=true")
    run = train(*data, "dataset.root=faces")
    assert "no test split. Left out 24 rows" in told(score(run.folder))
    assert list(written()["id"]) == list(table(run).query("split == 'test'")["id"])
    trained = run.metrics["train/count"]
    renamed = told(score(run.folder, *data, "dataset.root=copy"))
    assert f"{trained} of these 30 images also occur" in renamed
    assert f"{run.metrics['val/count']} of these 30 images chose the checkpoint" in renamed


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_each_fold_scores_only_the_rows_that_it_held_out(train, tmp_path, protocol):
    layouts.ck48(tmp_path / "ck", subjects=4, image=noise(0))
    run = train("dataset=ckplus", "dataset.root=ck", "folds=2", f"protocol={protocol}")
    findings = score(run.folder)
    pd.testing.assert_frame_equal(written(), table(run))
    assert findings.metrics["test/accuracy_fold_mean"] == pytest.approx(run.metrics["test/accuracy"])
    assert ("optimistic" in told(findings)) == (protocol == "paper")
    assert findings.metrics["test/count_acquainted"] == 0
    assert score(run.folder / "fold_1/best.ckpt").metrics["test/count"] == 42
    assert (score(run.folder, *DEMO).metrics["test/count"], len(written())) == (12, 24)
    layouts.ck48(tmp_path / "other_form", subjects=4, image=noise(1))
    assert "another form of the same data" in told(score(run.folder, "dataset=ckplus", "dataset.root=other_form"))


def test_new_images_of_known_people(train, tmp_path):
    data = ("dataset=table", "dataset.cropped=true", "dataset.root=faces/all.csv")
    lines = []
    for row in range(24):
        emotion = ("happiness", "sadness")[row // 4 % 2]
        layouts.save(tmp_path / f"faces/{row}.png", draw_face(emotion, subject=row)[0] * np.uint8([1, 1, 0]))
        lines.append(f"{row}.png,{emotion},person{row % 4}\n")
    layouts.write(tmp_path / "faces/all.csv", "path,label,subject\n" + "".join(lines[4:]))
    run = train(*data, "fold=0")
    layouts.write(tmp_path / "faces/all.csv", "path,label,subject\n" + "".join(lines))
    findings = score(run.folder, "split=all", "occlusions=[hand]", "landmarks=template")
    assert "2 of these 24 rows show a person" in told(findings)  # two of the four people train
    assert "mean face's landmarks" in told(findings)


def test_people_are_known_from_the_rows_that_are_not_scored(train, run, tmp_path):
    lines = []
    for row, split in enumerate(["train"] * 12 + ["val"] * 4 + ["test"] * 4):
        emotion = ("happiness", "sadness")[row % 2]
        layouts.save(tmp_path / f"faces/{row}.png", draw_face(emotion, subject=row)[0])
        lines.append(f"{row}.png,{emotion},{'known' if row < 17 else 'new'},{split}\n")
    layouts.write(tmp_path / "faces/all.csv", "path,label,subject,split\n" + "".join(lines))
    data = ("dataset=table", "dataset.cropped=true", "dataset.root=faces/all.csv")
    own = train(*data, "protocol=paper", "paper.share_subjects=true", "paper.select_on_test=false").folder
    assert score(own).metrics["test/count_acquainted"] == 1
    assert "each person's rows together" in sections()["Result on 4 test rows"].text
    assert score(run.folder, *data).metrics["test/count_acquainted"] == 0
    score(own, "split=val")  # all of one person
    assert "the samples as independent" in sections()["Result on 4 val rows"].text


def test_a_feature_file(run, tmp_path):
    rng = np.random.default_rng(0)
    savemat(tmp_path / "SJAFFE.mat", {"features": rng.random((40, 243)), "labels": rng.dirichlet([1] * 6, 40)})
    data = ("dataset=sjaffe", "dataset.root=SJAFFE.mat")
    fitted = ferlab.train("experiment=edl_lrl_fixed", *data, "logger=none", "trainer.max_steps=3", "output_dir=edl")
    findings = score(fitted.folder, "occlusions=[mask]")
    assert findings.metrics["test/kl"] == pytest.approx(fitted.metrics["test/kl"])
    assert "no images to occlude" in told(findings)
    assert sections()["Worst mistakes"].tables()[0][1][0] == findings.mistakes[0].id
    with pytest.raises(UserError, match="cannot read the images of demo"):
        score(fitted.folder, *DEMO)
    with pytest.raises(UserError, match="sjaffe is a feature file"):
        score(run.folder, *data)


def test_gates_and_an_ensemble_that_has_some(run, fer_am):
    alone = score(fer_am.folder, "occlusions=[mask]")
    assert alone.metrics["test/nll"] == pytest.approx(fer_am.metrics["test/nll"], rel=1e-5)
    assert {look.gates.shape for look in alone.looks} == {(24,)}
    assert sections()["Gates under occlusion"].tables()[0][1][:2] == ["mask", "14"]
    parts = [load_checkpoint(each.folder / "best.ckpt") for each in (run, fer_am)]
    fused = Fused(classes=alone.classes, members=[part.recognizer.spec for part in parts], rule="vote")
    for member, part in zip(fused.members, parts, strict=True):
        member.load_state_dict(part.recognizer.state_dict())
    Checkpoint(fused, parts[0].provenance).save(Path("fused.ckpt"))
    together = score("fused.ckpt", *DEMO, "occlusions=[mask]")
    assert together.metrics["gates/member_2/mask/effect"] == alone.metrics["gates/mask/effect"] != 0
    assert {"Grad-CAM of member 1", "Gates of member 2"} <= set(sections())


def test_against_another_checkpoint(run, fer_am):
    other = score(fer_am.folder, "occlusions=[mask,hand]", "split=all", out="other").metrics
    metrics = score(run.folder, "occlusions=[mask,scarf]", "split=all", "against=other").metrics
    for name in ("all", "occlusion/mask"):
        assert metrics[f"{name}/gain"] == pytest.approx(metrics[f"{name}/accuracy"] - other[f"{name}/accuracy"])
    assert "occlusion/scarf/gain" not in metrics
    assert "In against=other: The checkpoint was trained on 70 of these 98 rows" in metrics["notices"]
    for change, said in (("seed=1", "seed is 0"), ("split=val", "fingerprint"), ("landmarks=template", "landmark")):
        with pytest.raises(UserError, match=f"other pictures.*{said}"):
            score(run.folder, "occlusions=[mask]", "split=all", "against=other", change)


def test_refusals(run, tmp_path):
    shutil.copytree(run.folder, "copy")
    shutil.copy(run.folder / "best.ckpt", "alone.ckpt")
    layouts.class_folders(tmp_path / "odd", {"bored": "bored", "困惑": "困惑"})
    layouts.write(tmp_path / "list.txt", "s000_00\n")
    odd = ("dataset=folder", "dataset.root=odd", "dataset.cropped=true")
    for arguments, said in {
        ("copy", "output_dir=copy"): "not an evaluation's folder",
        ("alone.ckpt",): "Name the data",
        ("odd",): "holds no best.ckpt",
        ("copy", *odd): "none does",
        ("copy", *odd, "split=test"): "has no test rows",
        ("copy", "subsets=list.txt"): "No line of",
        ("copy", "against=copy"): "not a finished evaluation",
    }.items():
        with pytest.raises(UserError, match=said):
            score(*arguments)
    assert not Path("scored").exists()


def test_an_unfinished_run_a_foreign_reader_and_broken_weights(run):
    copy = Path(shutil.copytree(run.folder, "copy"))
    write_json(copy / "run.json", read_json(copy / "run.json") | {"finished": False})
    with pytest.raises(UserError, match="has not finished"):
        score(copy)
    assert "has not finished" in told(score(copy / "last.ckpt"))
    for config in ("dataset: {_target_: mine.read}", "dataset: {_tar", "seed: 0", ""):
        layouts.write(copy / "config.yaml", config)
        with pytest.raises(UserError, match="Name the data"):
            score(copy / "last.ckpt")
    broken = load_checkpoint(copy / "best.ckpt")
    torch.nn.init.constant_(broken.recognizer.embedding.bias, torch.nan)
    broken.save(Path("broken.ckpt"))
    with pytest.raises(UserError, match="gives NaN"):
        score("broken.ckpt", *DEMO)
