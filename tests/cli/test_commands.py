import json
import os
import subprocess
import sys

import pytest

from ferlab.cli.compose import CONF, compose_config
from tests.data import layouts
from tests.tiny import noise, tiny


def test_the_script_trains_with_no_noise(tmp_path):
    command = [sys.executable, CONF.parent / "src/train.py", *tiny("logger=wandb", "length=1epochs", "output_dir=run")]
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | {"PYTHONWARNINGS": ""})
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["demo", "training"]
    assert done.stdout.splitlines()[-1] == f"Report: run{os.sep}report.html"
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["train", "--help"], ["train", "los=cosine"], ["train", "dataset=rafdb", "dataset.root=nowhere"]],
)
def test_help_typos_and_missing_data_do_not_wait_for_torch(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ferlab", *arguments], capture_output=True, text=True
    )
    assert "import time" in done.stderr
    assert " torch\n" not in done.stderr
    assert "Traceback" not in done.stderr
    assert done.returncode == ("--help" not in arguments)


def test_a_file_of_arguments_and_a_folder_of_configs(ferlab, tmp_path):
    layouts.write(tmp_path / "mine/loss/gentle.yaml", "defaults:\n  - cosine\n  - _self_\nm: 0.1\n")
    layouts.write(tmp_path / "grid.args", "# a comment\r\n-m\r\nloss=gentle\r\nseed=1,2,3\r\n")
    assert ferlab("train", "@grid.args", "--config-dir", "mine", *tiny("seed=4", "output_dir=sweep"))[0] == 0
    (settings,) = (json.loads(path.read_text())["settings"] for path in tmp_path.glob("sweep/*/run.json"))
    assert (settings["loss.m"], settings["seed"]) == (0.1, 4)


@pytest.mark.parametrize("name", ["my data (2)", "données/表情", "it's", "a=b", "2013", "a,b", "back\\slash\\"])
def test_paths_need_no_quoting_for_hydra(tmp_path, name):
    (tmp_path / name).mkdir(parents=True)
    config = compose_config(["dataset=folder", f"dataset.root={name}", f"output_dir={name}"])
    assert (config.dataset["root"], str(config.output_dir)) == (name, name)


def test_inspect_draws_a_page(ferlab, tmp_path):
    status, printed = ferlab("inspect", *tiny("experiment=spam_cnn"))
    assert (status, "synthetic" in printed) == (0, True)
    assert "augmented" in (tmp_path / "outputs/inspect-demo.html").read_text()


def test_inspect_shows_what_a_run_would_refuse(ferlab, tmp_path):
    layouts.fedro(tmp_path / "fedro", image=noise(0))
    status, printed = ferlab("inspect", "dataset=fedro", "dataset.root=fedro")
    assert (status, "A run would refuse this" in printed) == (0, True)
