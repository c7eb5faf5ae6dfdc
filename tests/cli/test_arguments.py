import sys
from pathlib import Path

import pytest

from ferlab.cli.arguments import parse
from ferlab.cli.options import parse_options
from ferlab.cli.predict_command import PredictOptions
from ferlab.errors import UserError


@pytest.fixture
def parsed(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def read(text, *arguments):
        Path("my.args").write_bytes(text.encode())
        return parse("train", list(arguments or ["@my.args"]), trains=True)

    return read


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        ("\ufeffseed=1\r\n\r\n  loss=kl\t# it's a comment\r\n", ["seed=1", "loss=kl"]),
        ("seed=1 \\\n  loss=kl\N{NO-BREAK SPACE}fold=2", ["seed=1", "loss=kl", "fold=2"]),
        ('output_dir=run#2 dataset.root="my #1 faces"', ["output_dir=run#2", "dataset.root=my #1 faces"]),
        ("dataset.root=C:\\data\\new\\", ["dataset.root=C:\\data\\new\\"]),
    ],
)
def test_a_file_as_people_save_it(parsed, text, overrides):
    assert parsed(text).overrides == overrides


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "holds no arguments"),
        ("@my.args", "includes itself"),
        ("@gone.args", "gone.args cannot be read"),
        ("seed=1\noutput_dir=it's", "my.args:2: a quotation mark"),
    ],
)
def test_a_bad_file_is_refused(parsed, text, message):
    with pytest.raises(UserError, match=message):
        parsed(text)


def test_a_variant_keeps_its_file_to_itself(parsed):
    options = parsed("loss=kl\nfold=2", "seed=1", "--variant", "@my.args", "--variant", "loss=center @my.args")
    assert options.overrides == ["seed=1"]
    assert options.variants == [["loss=kl", "fold=2"], ["loss=center", "loss=kl", "fold=2"]]


def test_lists_of_paths():
    Path("[draft]").mkdir()
    options = parse_options("predict", ["input=[a, b,]", "input=[draft]", "output=~/faces.csv"], PredictOptions)
    assert (options.input, options.output) == (["a", "b", "[draft]"], [Path.home() / "faces.csv"])
    with pytest.raises(UserError, match="input= needs a value"):
        parse_options("predict", ["input=[]"], PredictOptions)
