"""The docs' examples run as written."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from benchmarks import results_chart
from ferlab.cli.compose import CONF
from tests.data import layouts
from tests.tiny import SMALL, noise, tiny

ROOT = CONF.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = re.findall(r"(?m)^    ferlab (.*)", (ROOT / page).read_text(encoding="utf-8"))
    return [shlex.split(line, comments=True) for line in lines]


def test_the_readmes_commands_in_turn(ferlab, tmp_path, monkeypatch):
    monkeypatch.delenv("FERLAB_DATA", raising=False)
    layouts.fer2013_csv(tmp_path / "data/fer2013", per_split=(28, 7, 7), image=noise(0))
    layouts.class_folders(tmp_path / "my_faces", {"happy": "happiness", "sad": "sadness"}, per_class=15, image=noise(1))
    shutil.copy(ROOT / "docs/apollo11.jpg", "photo.jpg")
    for command in commands("README.md"):
        status, printed = ferlab(*command, *(SMALL if command[0] == "train" else ()))
        assert status == 0, printed
    assert all((tmp_path / name).exists() for name in ("annotated.jpg", "fast.onnx", "runs/results.tex"))


def test_own_parts(tmp_path):
    layouts.write(tmp_path / "mine.py", *blocks("extending.md", "python"))
    layouts.write(tmp_path / "my_conf/loss/focal.yaml", *blocks("extending.md", "yaml"))
    (arguments,) = commands("docs/extending.md")
    # -P keeps the current folder off the path, as it is for the installed command.
    subprocess.run([sys.executable, "-P", "-m", "ferlab", *arguments, *tiny()], check=True)
    assert len(list(tmp_path.glob("outputs/demo-tiny-focal-*/metrics.json"))) == 1


def test_the_solver_alone_needs_no_torch():
    (example,) = blocks("methods/edl_lrl.md", "python")
    subprocess.run([sys.executable, "-c", f"{example}\nimport sys; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_chart_of_results_shows_todays_table():
    assert (ROOT / "docs/results.svg").read_text(encoding="utf-8") == results_chart.svg()
