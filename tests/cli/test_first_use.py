"""What a new user types first."""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import ferlab as package
from ferlab.cli.compose import CONF
from tests.data import layouts
from tests.tiny import tiny

BACKBONE = """
from torch import nn
from ferlab.backbones import Backbone

class Flat(nn.Flatten, Backbone):
    def __init__(self):
        super().__init__()
"""


def test_a_run_with_an_own_backbone_is_used_by_every_command(ferlab, tmp_path, monkeypatch):
    layouts.write(tmp_path / "own_backbone.py", BACKBONE)
    layouts.write(tmp_path / "my_conf/backbone/flat.yaml", "_target_: own_backbone.Flat\n")
    shutil.copy(CONF.parent / "docs/apollo11.jpg", "photo.jpg")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        package.train(*tiny("backbone=flat", "output_dir=run"), config_dir="my_conf")
    assert package.load("run").classes == package.load("run/best.ckpt").classes
    with pytest.raises(package.UserError, match=r"For files, use ferlab\.predict"):
        package.load("run").predict(["photo.jpg"])
    for command in (
        ["predict", "input=photo.jpg", "cropped=true"],
        ["eval", "occlusions=[]", "corruptions=[]"],
        ["export", "output=model.onnx"],
    ):
        del sys.modules["own_backbone"]
        status, printed = ferlab(*command, "checkpoint=run")
        assert (status, "add --import own_backbone" in printed) == (1, True)
        status, printed = ferlab(*command, "--import", "own_backbone", "checkpoint=run")
        assert status == 0, printed
    del sys.modules["own_backbone"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict photo.jpg", "as in input=photo.jpg"),
        ("predict --input photo.jpg", "key=value, with no dashes"),
        ("train --epochs 3", "key=value, with no dashes"),
        ("train epochs=3", "trainer.max_epochs?"),
        ("train backbone=resnet18", "backbone=timm backbone.name=resnet18"),
        ("train dataset=my_faces", "dataset=folder dataset.root=my_faces"),
        ("predict input=photo.jpg --import mine.py", "--import mine."),
        ("eval checkpoint=run --import nowhere", "No module named 'nowhere'"),
        ("train -m seed=0,1 --import mine", "does not reach a sweep"),
    ],
)
def test_a_slip_is_told_its_mend(ferlab, command, message):
    Path("photo.jpg").touch()
    status, printed = ferlab(*command.split())
    assert status != 0
    assert message in printed


def test_python_is_told_what_it_cannot_take():
    Path("run/fold_0").mkdir(parents=True)
    with pytest.raises(package.UserError, match=r"each fold.*fold_0.best\.ckpt"):
        package.load("run")
    with pytest.raises(package.UserError, match=r"ferlab\.predict"):
        package.load("model.onnx")
    with pytest.raises(package.UserError, match="-m needs the ferlab command"):
        package.train("-m", "seed=0,1")
    with pytest.raises(package.UserError, match="a string of its own"):
        package.train(["seed=1"])


def test_the_version(ferlab):
    assert ferlab("--version") == (0, f"ferlab {version('ferlab')}\n")
