import json
import subprocess
import sys

import pytest

from ferlab import UserError


def summary(folder):
    """An offline run, as W&B's own tool reads it back."""
    command = [sys.executable, "-m", "wandb", "leet", "summary", str(folder)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_each_run_is_one_offline_run_and_a_crash_is_marked(train, tmp_path, capfd):
    result = train("logger=wandb", "loss.s=7")
    with pytest.raises(UserError):
        train("logger=wandb", "optimizer=sgd", "optimizer.lr=1e30", folder="crashed")
    assert "wandb" not in "".join(capfd.readouterr()).replace(str(tmp_path), "")
    (finished,), (crashed,) = (
        map(summary, tmp_path.glob(f"{name}/wandb/offline-run-*")) for name in ("run", "crashed")
    )
    assert finished["config"]["cfg"]["loss"]["s"] == 7
    assert finished["summary"]["test/accuracy"] == result.metrics["test/accuracy"]
    assert (finished["exit_code"], crashed["exit_code"]) == (0, 1)


def test_wandb_mode_is_honoured(train, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert not (train("logger=wandb").folder / "wandb").exists()
