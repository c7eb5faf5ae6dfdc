import subprocess
import sys

import pytest

from ferlab.cli.eval_command import compose_eval, main
from ferlab.errors import UserError


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--help"], "corruptions: [blur"),
        (["checkpoint=nowhere"], "does not exist"),
        ([f"checkpoint={__file__}", "dataset=rafdb", "dataset.root=nowhere"], "RAF-DB (basic) was not found"),
    ],
)
def test_help_and_missing_files_do_not_wait_for_torch(arguments, said):
    command = [sys.executable, "-X", "importtime", "-m", "ferlab", "eval", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert said in done.stdout + done.stderr
    assert " torch\n" not in done.stderr
    assert done.returncode == ("--help" not in arguments)


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ([], "checkpoint= needs a value"),
        (["checkpoint=a", "occlusion=[mask]"], "Did you mean occlusions"),
        (["checkpoint=a", "occlusions=[mask,hat]"], r"some of \[mask,glasses"),
        (["checkpoint=a", "split=dev"], "'test', 'val'"),
    ],
)
def test_bad_settings(overrides, said):
    with pytest.raises(UserError, match=said):
        compose_eval(overrides)


def test_conditions_come_once_and_in_one_order():
    config = compose_eval(["checkpoint=a", "occlusions=[hand,mask,hand]", "corruptions=blur", "dataset=affectnet"])
    assert (config.occlusions, config.corruptions) == (["mask", "hand"], ["blur"])


def test_a_folder_alone_is_enough(train, capsys, tmp_path):
    accuracy = train().metrics["test/accuracy"]
    main(["checkpoint=run", "occlusions=[mask]", "corruptions=[]"])
    printed = capsys.readouterr().out
    (page,) = tmp_path.glob("outputs/eval-run-demo-*/report.html")
    assert f"{accuracy:.2%}, 95% interval" in printed
    assert "mask" in printed
    assert printed.splitlines()[-1] == f"Report: {page.relative_to(tmp_path)}"
