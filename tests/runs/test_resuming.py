"""However a run is broken off, the same command ends with the same predictions as an unbroken one."""

import errno
import os
import signal
import subprocess
import sys
import time

import pytest

from ferlab import UserError, files
from ferlab.methods import Classifier
from ferlab.runs.results import write_results
from tests.tiny import table, tiny

# Between them: dropout, centres, a plateau that drops, AdaBound's state, sparse checks, members, folds and a refit.
RECIPES = {
    "cosine": ["length=23steps", "scheduler.patience=0", "optimizer.lr=0.3", "augment=photometric", "balance=sample"],
    "spam_cnn": ["experiment=spam_cnn", "backbone.width=4", "length=23steps", "trainer.check_val_every_n_epoch=2"],
    "ensemble": ["experiment=ensemble_small", "length=8steps"],
    "folds": ["folds=2", "refit=true", "length=5steps", "trainer.accumulate_grad_batches=2"],
}


class Broken(Exception):
    pass


def assert_same_outcome(result, unbroken):
    for name in ("predictions.csv", "history.csv"):
        assert table(result, name).equals(table(unbroken, name))


@pytest.mark.parametrize("recipe", RECIPES)
def test_broken_again_and_again(train, monkeypatch, recipe):
    unbroken = train(*RECIPES[recipe], folder="unbroken")
    step, steps, breaks = Classifier.training_step, [], 0

    def failing_step(module, batch):
        steps.append(None)
        if len(steps) == 12:
            raise Broken
        return step(module, batch)

    monkeypatch.setattr(Classifier, "training_step", failing_step)
    for breaks in range(10):  # noqa: B007
        steps.clear()
        try:
            result = train(*RECIPES[recipe])
            break
        except Broken:
            continue
    assert breaks >= 1
    assert_same_outcome(result, unbroken)


def test_the_disk_fills_at_each_write_in_turn(train, monkeypatch):
    unbroken, sync, writes = train("length=7steps", folder="unbroken"), os.fsync, []
    monkeypatch.setattr(files.os, "fsync", lambda file: (writes.append(None), sync(file)))
    train("length=7steps", folder="counted")
    for failing in range(len(writes)):
        attempts = iter(range(100))

        def fsync(_, failing=failing, attempts=attempts):
            if next(attempts) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(files.os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            train("length=7steps", folder=str(failing))
        assert_same_outcome(train("length=7steps", folder=str(failing)), unbroken)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_signals_to_a_real_process(train, tmp_path):
    command = [sys.executable, "-m", "ferlab", "train", *tiny("length=40epochs", "output_dir=run")]
    last = tmp_path / "run/last.ckpt"
    for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        before = last.stat().st_mtime_ns if last.exists() else None
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        while process.poll() is None and (not last.exists() or last.stat().st_mtime_ns == before):
            time.sleep(0.005)
        process.send_signal(number)
        errors = process.communicate()[1]
        assert process.returncode == status
        assert "Traceback" not in errors
        assert ("same command continues" in errors) == (status > 0)
    assert_same_outcome(train("length=40epochs"), train("length=40epochs", folder="unbroken"))


def break_second_fold(monkeypatch):
    def write(stage, *arguments):
        if stage.fold == 1:
            raise Broken
        write_results(stage, *arguments)

    monkeypatch.setattr("ferlab.runs.run.write_results", write)


def test_some_scored_folds_never_pass_for_all(train, monkeypatch):
    train("folds=2", "score_test=false")
    with monkeypatch.context() as patch, pytest.raises(Broken):  # noqa: PT012
        break_second_fold(patch)
        train("folds=2")
    assert not any("test/" in key for key in train("folds=2", "score_test=false").metrics)
    assert train("folds=2").metrics["test/count"] == 70


def test_a_broken_run_is_neither_fused_nor_taken_over(train, monkeypatch, tmp_path):
    break_second_fold(monkeypatch)
    with pytest.raises(Broken):
        train("folds=2")
    with pytest.raises(UserError, match="has not finished"):
        train("experiment=fusion", "checkpoints=[run,run]", "folds=2", folder="fused")
    for checkpoint in tmp_path.rglob("*.ckpt"):
        checkpoint.unlink()
    with pytest.raises(UserError, match="a different run"):
        train("folds=2", "loss=softmax")
