"""The docs' examples run as written."""

import re
import subprocess
import sys

import pytest

from ferlab.cli.compose import CONF
from tests.data import layouts
from tests.tiny import tiny

ROOT = CONF.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_own_parts(tmp_path):
    layouts.write(tmp_path / "mine.py", *blocks("extending.md", "python"))
    layouts.write(tmp_path / "my_conf/loss/focal.yaml", *blocks("extending.md", "yaml"))
    (arguments,) = re.findall(
        r"^    ferlab (.*)", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    # -P keeps the current folder off the path, as it is for the installed command.
    subprocess.run([sys.executable, "-P", "-m", "ferlab", *arguments.split(), *tiny()], check=True)
    assert len(list(tmp_path.glob("outputs/demo-tiny-focal-*/metrics.json"))) == 1


def test_the_solver_alone_needs_no_torch():
    (example,) = blocks("methods/edl_lrl.md", "python")
    subprocess.run([sys.executable, "-c", f"{example}\nimport sys; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / target if target else page).read_text(encoding="utf-8")
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings
