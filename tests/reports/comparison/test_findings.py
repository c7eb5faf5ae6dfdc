"""What is averaged, what is chosen and what is said of differences."""

import json
import shutil

import pytest

from ferlab.errors import UserError
from ferlab.evaluation.predictions import read_predictions, write_predictions
from tests.reports.comparison.folders import reported, write_run, write_sweep

FOLDS = ("dataset=ckplus", "folds=3")


def column(rows, name):
    return [row[name] for row in rows]


def numbers(rows, name):
    return pytest.approx([float(row[name]) for row in rows])


def test_the_winner_is_chosen_on_validation_even_if_it_loses_on_test(tmp_path):
    jobs = {"loss.s=10": {"val": 0.7, "test": 0.5}, "loss.s=5": {"val": 0.6, "test": 0.8}}
    rows = reported(write_sweep(tmp_path, jobs | {"loss.s=20": {"test": 0.5}, "loss.s=30": {"test": 0.2}}))
    assert column(rows, "loss.s") == ["5", "10", "20", "30"]
    assert column(rows, "chosen") == ["false", "true", "false", "false"]
    assert column(rows, "test/verdict") == ["better", "", "indistinguishable", "worse"]


def test_seeds_collapse_and_their_spread_qualifies_a_verdict(tmp_path):
    shares = {"cosine": (0.9, 0.9, 0.9), "island": (0.5, 0.7, 0.9), "softmax": (0.5, 0.55, 0.6)}
    for loss, seeds in shares.items():
        for seed, share in enumerate(seeds):
            write_run(tmp_path / f"{loss}{seed}", f"loss={loss}", f"seed={seed}", val=share, test=share)
    rows = reported(tmp_path)
    assert numbers(rows, "test/accuracy") == [0.9, 0.7, 0.55]
    assert numbers(rows, "test/seed_sd") == [0, 0.2, 0.05]
    assert column(rows, "seeds") == ["3"] * 3
    assert column(rows, "test/verdict") == ["", "worse, within seed spread", "worse"]


@pytest.mark.parametrize("merged", [True, False])
def test_each_outer_fold_chooses_for_itself(tmp_path, merged):
    scores = {"cosine": ([0.9, 0.5, 0.9], [0.6, 0.9, 0.7]), "island": ([0.5, 0.6, 0.5], [0.9, 0.2, 0.9])}
    for loss, (val, test) in scores.items():
        for fold in [[]] if merged else [[f"fold={fold}"] for fold in range(3)]:
            write_run(tmp_path / f"{loss}{fold}", *FOLDS, f"loss={loss}", *fold, val=val, test=test, subjects=4)
    *_, chosen = rows = reported(tmp_path)
    assert column(rows, "chosen") == ["false", "false", "true"]
    assert float(chosen["test/accuracy"]) == pytest.approx((0.6 + 0.2 + 0.7) / 3)
    assert (chosen["folds"], chosen["test/resampled"]) == ("3", "12 subjects")


def test_runs_copied_without_their_folds_say_that_the_choice_is_optimistic(tmp_path):
    write_run(tmp_path / "a", *FOLDS, "loss=cosine", val=[0.9, 0.5, 0.9], test=[0.6, 0.9, 0.6], subjects=4)
    write_run(tmp_path / "b", *FOLDS, "loss=island", subjects=4)
    whole = reported(tmp_path)[0]
    for fold in list(tmp_path.glob("*/fold_*")):
        shutil.rmtree(fold)
    first, _ = reported(tmp_path)
    assert first["chosen"] == "true"
    assert "optimistic" in first["notices"]
    for name in ("test/accuracy", "test/low", "train/seconds"):
        assert float(first[name]) == pytest.approx(float(whole[name]))


def test_a_candidate_that_lacks_a_fold_cannot_win(tmp_path):
    jobs = {f"folds=2 loss={loss} fold={fold}": {} for loss in ("cosine", "island") for fold in "01"}
    jobs |= {"folds=2 loss=island fold=0": {"val": 0.9}, "folds=2 loss=island fold=1": "Out of memory"}
    cosine, island = reported(write_sweep(tmp_path, jobs))
    assert (cosine["chosen"], island["status"]) == ("true", "1 of 2 failed, lacks folds, so not ranked")


def test_old_folders_are_not_passed_off_as_clustered_by_subject(tmp_path):
    write_run(tmp_path / "old", *FOLDS, "loss=cosine")
    assert reported(tmp_path)[0]["test/resampled"] == "3 whole folds (no subjects are recorded)"
    write_run(tmp_path / "new", *FOLDS, "loss=island", subjects=5)
    assert reported(tmp_path)[0]["test/resampled"] == "15 subjects"


def test_rows_are_paired_by_id(tmp_path):
    for loss in ("cosine", "island"):
        path = write_run(tmp_path / loss, f"loss={loss}") / "predictions.csv"
    before = reported(tmp_path)
    write_predictions(path, table := read_predictions(path)[::-1])
    assert reported(tmp_path) == before
    write_predictions(path, table.assign(id=table["id"] + "x"))
    with pytest.raises(UserError, match="other rows"):
        reported(tmp_path)
    write_predictions(path, table[5:])
    with pytest.raises(UserError, match="does not hold the rows"):
        reported(tmp_path)


def test_other_data_and_protocols_are_never_averaged_in(tmp_path):
    for at, other in enumerate(["loss=cosine", "dataset=demo", "protocol=paper", "split_seed=1", "folds=2"]):
        write_run(tmp_path / f"run{at}", other, f"seed={at}")
    write_run(tmp_path / "run5", "seed=5", settings={"data fingerprint": "edited"})
    rows = reported(tmp_path)
    assert column(rows, "seeds") == ["1"] * 6
    assert len({(row["data_fingerprint"], row["data_split"], row["split_seed"]) for row in rows}) == 6
    titles = [line for line in (tmp_path / "results.md").read_text().splitlines() if line.startswith("## ")]
    assert len(set(titles)) == len(titles) == 6


def test_runs_with_landmarks_are_compared_with_the_rest_and_averaged_by_source(tmp_path):
    def run(seed, loss, fingerprint):
        write_run(tmp_path / str(seed), f"loss={loss}", f"seed={seed}", settings={"data fingerprint": fingerprint})

    run(0, "cosine", "rows")
    run(1, "island", "rows+dlib")
    rows = reported(tmp_path)
    assert (column(rows, "name"), rows[1]["test/against"]) == (["loss=cosine", "loss=island"], "loss=cosine")
    run(2, "island", "rows+dlib")
    run(3, "island", "rows+template")
    run(4, "island", "other+dlib")
    found = {(row["data_fingerprint"], row["landmarks"]): row["seeds"] for row in reported(tmp_path)}
    assert found == {("rows", "–"): "1", ("rows", "dlib"): "2", ("rows", "template"): "1", ("other", ""): "1"}


def test_a_run_found_twice_counts_once(tmp_path):
    sweep = write_sweep(tmp_path / "sweep", {"seed=0": {"test": 0.5}, "seed=1": {"test": 0.7}})
    shutil.copytree(sweep / "job0", tmp_path / "copy")
    (tmp_path / "link").symlink_to(sweep)
    (sweep / "loop").symlink_to(tmp_path)
    write_run(tmp_path / "before_scoring", "seed=1", "score_test=false")
    (row,) = reported(tmp_path, sweep, sweep / "job1")
    assert (row["seeds"], float(row["test/accuracy"])) == ("2", pytest.approx(0.6))


def test_a_repeat_with_other_scores_is_a_row_of_its_own_and_no_second_seed(tmp_path):
    write_run(tmp_path / "a", val=0.5)
    write_run(tmp_path / "b", val=0.7, record={"code": ["edited"]})
    assert column(reported(tmp_path), "name") == ["code=c0de", "code=edited"]


def test_a_repeat_that_nothing_explains_leaves_the_other_seeds_together(tmp_path):
    for seed, share in enumerate((0.5, 0.8, 0.5)):
        write_run(tmp_path / f"cosine{seed}", "loss=cosine", f"seed={seed}", val=share)
        write_run(tmp_path / f"island{seed}", "loss=island", f"seed={seed}", val=0.7)
    write_run(tmp_path / "repeat", "loss=cosine", "seed=0", val=0.55)
    rows = reported(tmp_path)
    assert sorted(column(rows, "seeds")) == ["1", "3", "3"]
    assert [row["name"] for row in rows if row["chosen"] == "true"] == ["loss=island"]


@pytest.mark.parametrize(
    "points",
    [
        ["loss.s=1", "loss.s=2"],
        ["loss=cosine", "loss=island"],
        [f"loss.s={s} loss.m={m}" for s in "12" for m in "12"],
    ],
    ids=["curve", "ranking", "heat map"],
)
def test_a_chart_tells_of_a_mean_that_lacks_seeds(tmp_path, points):
    jobs = {f"{point} seed={seed}": {} for point in points for seed in "01"}
    reported(write_sweep(tmp_path, jobs | {f"{points[0]} seed=1": "Killed"}))
    assert {"1 of 2 failed" in chart.read_text() for chart in tmp_path.glob("*.svg")} == {True}


def test_an_old_result_does_not_stand_in_for_a_sweeps_failed_job(tmp_path):
    write_run(write_sweep(tmp_path, {"loss=island": "Not finite"}) / "older", "loss=island")
    assert column(reported(tmp_path), "status") == ["failed"]


def test_what_has_no_result_shows_as_such(tmp_path):
    jobs = {"loss.s=1": {}, "loss.s=2": "Killed", "loss.s=3": None, "loss.s=4": {"record": {"finished": False}}}
    write_sweep(tmp_path, jobs | {"loss.s=5": {}, "loss.s=1 seed=1": "Killed"})
    (tmp_path / "job4/metrics.json").write_text("{")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/run.json").write_text(json.dumps(["someone else's"]))
    assert column(reported(tmp_path), "status") == ["1 of 2 failed", "failed", "not run", "unfinished", "damaged"]
    assert "not ferlab's" in (tmp_path / "results.md").read_text()


def test_tuning_runs_are_compared_on_validation_with_every_pair_counted(tmp_path):
    for scale, share in enumerate((0.9, 0.5, 0.9), 1):
        write_run(
            tmp_path / str(scale), f"loss.s={scale}", "score_test=false", val=share, figures={"val/accuracy_tta": 0.925}
        )
    rows = reported(tmp_path)
    assert column(rows, "val/verdict") == ["", "worse", "indistinguishable"]
    assert not any(name.startswith("test/") for name in rows[0])
    text = (tmp_path / "results.md").read_text()
    assert all(part in text for part in ("92.50", "66,288", "60 s", "3 comparisons: every pair"))


@pytest.mark.parametrize(
    ("override", "metric"),
    [("experiment=edl_lrl", "kl"), ("select=loss", "nll"), ("select=mean_class_accuracy", "mean_class_accuracy")],
)
def test_the_metric_is_what_the_runs_selected_on(tmp_path, override, metric):
    write_run(tmp_path / "a", override, "batch_size=2", val=0.3, test=0.3)
    write_run(tmp_path / "b", override, "batch_size=4", val=0.9, test=0.9)
    rows = reported(tmp_path)
    assert (column(rows, "metric"), column(rows, "test/verdict")) == ([metric] * 2, ["worse", ""])
    with pytest.raises(UserError, match=r"no val/clark\. metric= can be: accuracy"):
        reported(tmp_path, metric="clark")


def test_a_metric_with_nothing_to_resample_gets_no_verdict(tmp_path):
    for size, error in ((2, 0.1), (4, 0.3)):
        write_run(tmp_path / str(size), f"batch_size={size}", figures={"val/ece": error, "test/ece": error})
    assert column(reported(tmp_path, metric="ece"), "test/verdict") == ["", "no verdict"]
