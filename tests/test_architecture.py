"""The rules of docs/architecture.md, held against the source."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import ferlab
from tests.inference.builders import brightness_model, film, flat

PACKAGE = Path(ferlab.__file__).parent
PAGE = Path(__file__).parents[1] / "docs/architecture.md"
ENTRY_POINTS = ("__init__", "__main__")
# They say what a run's and a sweep's folder hold, which `reports` reads. So they count among the plain modules.
FOLDER_FORMATS = ("runs.folder", "runs.sweep_record")


def imported_names(path):
    """Also those within functions. `from a import b` gives "a.b"."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    modules = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    return [(module, name) for module, path in modules.items() for name in imported_names(path)]


@pytest.fixture(scope="module")
def depths():
    table = PAGE.read_text(encoding="utf-8").partition("| Package | Job |")[2].partition("\n\n")[0]
    rows = re.findall(r"(?m)^\| (.*?) \|", table)
    return {package: depth for depth, row in enumerate(rows) for package in re.findall(r"`(\w+)`", row)}


def within(name, *parents):
    return f"{name}.".startswith(tuple(f"{parent}." for parent in parents))


def test_the_table_lists_every_package(depths):
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert set(depths) == packages


def test_imports_point_down(imports, depths):
    def place(name):
        """The depth and the package. Plain modules, such as `errors`, lie together below the table."""
        package = name.partition(".")[0]
        if package in ENTRY_POINTS:
            return -1, ""
        return (depths[package], package) if package in depths and not within(name, *FOLDER_FORMATS) else (99, "")

    def allowed(user, used):
        return user == used or user[0] < used[0]

    own = [(module, name.removeprefix("ferlab.")) for module, name in imports if name.startswith("ferlab.")]
    assert own
    assert [(module, name) for module, name in own if not allowed(place(module), place(name))] == []


@pytest.mark.parametrize(
    ("libraries", "home"), [(("hydra", "hydra_plugins", "omegaconf"), "cli"), (("albumentations",), "faces.transforms")]
)
def test_a_library_stays_in_its_home(imports, libraries, home):
    users = {module for module, name in imports if within(name, *libraries)}
    assert users
    assert [module for module in users if not within(module, home)] == []


def test_predicting_with_an_export_loads_neither_torch_nor_hydra():
    Image.fromarray(flat(255)).save("crop.png")
    Image.fromarray(flat(0, 140, 140)).save("photo.png")
    film("film.avi", [flat(0)] * 3)
    settings = ["input=[crop.png,photo.png,film.avi]", "output=[faces.json,faces.csv,timeline.html,drawn]"]
    command = ["-X", "importtime", "-m", "ferlab", "predict", f"checkpoint={brightness_model('model.onnx')}"]
    done = subprocess.run([sys.executable, *command, *settings], capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"(?m)^import time:.*\| +(\w+)", done.stderr))
    assert loaded & {"onnxruntime", "torch", "lightning", "hydra"} == {"onnxruntime"}
