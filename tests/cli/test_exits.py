import errno
import shutil

import pytest

from ferlab.cli.exits import RESUME
from tests.recognizers.test_checkpoint import SPOILERS, STORED
from tests.tiny import tiny


@pytest.mark.parametrize(
    "command",
    [
        ["train", *tiny("experiment=svm", "checkpoints=[bad.ckpt]")],
        ["eval", "checkpoint=bad.ckpt", "dataset=demo"],
        ["predict", "checkpoint=bad.ckpt", "input=photo.jpg"],
        ["export", "checkpoint=bad.ckpt", "output=model.onnx"],
    ],
    ids=lambda command: command[0],
)
def test_every_command_refuses_a_bad_checkpoint(ferlab, tmp_path, command):
    shutil.copy(STORED.parents[4] / "docs/apollo11.jpg", "photo.jpg")
    for spoiler in ("cut short", "a pickle that calls a function", "the same under a key of bytes"):
        SPOILERS[spoiler](shutil.copy(STORED, tmp_path / "bad.ckpt"))
        status, printed = ferlab(*command)
        assert (status, "Error: bad.ckpt" in printed) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.ckpt", "photo.jpg"]


@pytest.mark.parametrize(
    ("command", "work"), [("train", "train_command.compose_config"), ("report", "report_command.main")]
)
def test_only_training_is_said_to_continue(ferlab, monkeypatch, command, work):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"ferlab.cli.{work}", fill_the_disk)
    status, printed = ferlab(command)
    assert (status, "disk is full" in printed, RESUME in printed) == (1, True, command == "train")
