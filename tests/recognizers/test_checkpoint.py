import os
import sys

import pytest
import torch

import ferlab
from ferlab import UserError


@pytest.fixture
def best(train):
    return train().folder / "best.ckpt"


def rewritten(path, change):
    content = torch.load(path, weights_only=True)
    change(content["ferlab"])
    torch.save(content, path)
    return path


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_other_files_are_refused_and_never_run(best, tmp_path):
    whole = best.read_bytes()
    for write in (
        lambda: best.write_bytes(whole[: len(whole) // 2]),
        lambda: best.write_bytes(b""),
        lambda: torch.save({"state_dict": {}}, best),
        lambda: torch.save(MakesAFolder(), best),
    ):
        write()
        with pytest.raises(UserError, match="not a ferlab checkpoint"):
            ferlab.load(best)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("target", "message"), [("os.mkdir", "not part of a model"), ("unimported.Net", "never imports")]
)
def test_a_checkpoint_names_only_imported_parts_of_models(best, tmp_path, monkeypatch, target, message):
    (tmp_path / "unimported.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    rewritten(best, lambda header: header["recognizer"].update(backbone={"_target_": target, "path": "ran"}))
    with pytest.raises(UserError, match=message):
        ferlab.load(best)
    assert not (tmp_path / "ran").exists()
    assert "unimported" not in sys.modules


def test_a_later_format_asks_for_an_upgrade(best):
    with pytest.raises(UserError, match="Upgrade ferlab"):
        ferlab.load(rewritten(best, lambda header: header.update(format=2)))
