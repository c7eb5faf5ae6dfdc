import json
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

from ferlab import UserError
from ferlab.cli.compose import CONF
from ferlab.runs import run as run_module
from tests.tiny import table


def leet(*arguments):
    """An offline run, as W&B's own tool reads it back."""
    command = [sys.executable, "-m", "wandb", "leet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def offline_runs(folder):
    return sorted(folder.glob("wandb/offline-run-*"))


def test_each_run_is_one_offline_run_and_a_crash_is_marked(train, tmp_path, capfd):
    result = train("logger=wandb", "loss.s=7")
    with pytest.raises(UserError):
        train("logger=wandb", "optimizer=sgd", "optimizer.lr=1e30", folder="crashed")
    assert "wandb" not in "".join(capfd.readouterr()).replace(str(tmp_path), "")
    (finished,), (crashed,) = (
        [json.loads(leet("summary", run)) for run in offline_runs(tmp_path / name)] for name in ("run", "crashed")
    )
    assert finished["config"]["cfg"]["loss"]["s"] == 7
    assert finished["summary"]["test/accuracy"] == result.metrics["test/accuracy"]
    assert (finished["state"], crashed["state"]) == ("finished", "failed")


def test_curves_confusion_and_model(train):
    result = train("logger=wandb", "logger.log_model=true", "length=15steps")
    (run,) = offline_runs(result.folder)
    logged = json.loads(leet("summary", run))
    losses, curve = table(result, "history.csv")["val/loss"], logged["history_keys"]["val/loss"]
    assert (curve["count"], curve["last"]) == (3, pytest.approx(losses.iloc[-1]))
    cells = json.loads((run / "files" / logged["summary"]["test/confusion_table"]["path"]).read_text())["data"]
    rows = table(result).query("split == 'test'")
    assert {(label, guess): count for label, guess, count in cells if count} == dict(
        pd.Series(zip(rows["label"], rows["prediction"], strict=True)).value_counts()
    )
    assert f"model-{logged['run_id']}".encode() in next(run.glob("*.wandb")).read_bytes()
    staged = [path.read_bytes() for path in result.folder.glob("wandb/artifacts/staging/*")]
    assert (result.folder / "best.ckpt").read_bytes() in staged


def test_a_continued_run_keeps_its_wandb_run(train, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(run_module, "write_report", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train("logger=wandb")
    first, second = (json.loads(leet("summary", run)) for run in offline_runs(train("logger=wandb").folder))
    assert first["run_id"] == second["run_id"]
    assert (first["state"], second["state"]) == ("failed", "finished")


@pytest.mark.parametrize("name", ["wandb_grid.yaml", "wandb_bayes.yaml"])
def test_an_agent_gets_its_metric_from_validation_even_for_a_finished_point(train, monkeypatch, name):
    search = yaml.safe_load((CONF.parent / "sweeps" / name).read_text())
    point = {key: {"value": axis.get("min") or axis["values"][0]} for key, axis in search["parameters"].items()}
    fixed = [word for word in search["command"] if "=" in word and not word.startswith(("dataset=", "logger.mode="))]
    overrides = [*fixed, *create_sweep_command_args({"args": point})["args_no_hyphens"], "trainer.max_steps=3"]
    result = train(*overrides)
    monkeypatch.setenv("WANDB_SWEEP_ID", "search")
    train(*overrides, "logger=wandb")
    (logged,) = (json.loads(leet("summary", run)) for run in offline_runs(result.folder))
    metric = search["metric"]["name"]
    assert (metric.split("/")[0], logged["summary"][metric]) == ("val", result.metrics[metric])
    assert "test/accuracy" not in logged["summary"]


def test_wandb_mode_is_honoured(train, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert not (train("logger=wandb").folder / "wandb").exists()
