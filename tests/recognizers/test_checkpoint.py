import os
import pickle
import shutil
import sys
from collections import OrderedDict
from pathlib import Path

import pytest
import torch

import ferlab
from ferlab import UserError

STORED = Path(__file__).parents[1] / "released/format_1/broken/best.ckpt"
MAKES_A_FOLDER = {"_target_": "os.makedirs", "name": "ran"}


@pytest.fixture
def best(tmp_path):
    return shutil.copy(STORED, tmp_path / "best.ckpt")


def rewritten(path, change):
    content = torch.load(path, weights_only=True)
    change(content["ferlab"])
    torch.save(content, path)
    return path


def with_backbone(spec):
    return lambda path: rewritten(path, lambda header: header["recognizer"].update(backbone=spec))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    rows = torch.load(path, weights_only=True)["ferlab"]["provenance"]["trained_rows"]
    content[content.index(rows.numpy().tobytes())] ^= 1
    path.write_bytes(content)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


SPOILERS = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "empty": lambda path: path.write_bytes(b""),
    "one bit flipped": flip_a_bit,
    "another project's": lambda path: torch.save({"state_dict": {}}, path),
    "a bare tensor": lambda path: torch.save(torch.zeros(3), path),
    "a pickle that calls a function": lambda path: torch.save(MakesAFolder(), path),
    "the same without torch": lambda path: path.write_bytes(pickle.dumps(MakesAFolder())),
    "a header alone": lambda path: torch.save({"ferlab": {"format": 1}}, path),
    "no provenance": lambda path: rewritten(path, lambda header: header["provenance"].update(trained_rows="all")),
    "no model": lambda path: rewritten(path, lambda header: header.update(recognizer=[])),
    "a backbone alone": lambda path: rewritten(
        path, lambda header: header.update(recognizer={"_target_": "ferlab.backbones.MiniXception", "channels": 1})
    ),
    "other weights": with_backbone({"_target_": "ferlab.backbones.MiniXception"}),
    "a function as a part": with_backbone(MAKES_A_FOLDER),
    "the same under a key of bytes": with_backbone({key.encode(): value for key, value in MAKES_A_FOLDER.items()}),
    "the same in another mapping": with_backbone(OrderedDict(MAKES_A_FOLDER)),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_other_files_are_refused_and_never_run(best, tmp_path, spoiler):
    ferlab.load(best)
    SPOILERS[spoiler](best)
    with pytest.raises(UserError, match=r"best\.ckpt"):
        ferlab.load(best)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("target", "message"), [("os.mkdir", "not part of a model"), ("unimported.Net", "never imports")]
)
def test_a_checkpoint_names_only_imported_parts_of_models(best, tmp_path, monkeypatch, target, message):
    (tmp_path / "unimported.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=message):
        ferlab.load(with_backbone({"_target_": target})(best))
    assert "unimported" not in sys.modules


def test_a_later_format_asks_for_an_upgrade(best):
    with pytest.raises(UserError, match="Upgrade ferlab"):
        ferlab.load(rewritten(best, lambda header: header.update(format=2)))
