"""The user's own modules. A checkpoint may name one, but only the user's word gets it imported."""

import argparse
import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from ferlab.errors import UserError


def add_import_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        action="append",
        default=[],
        dest="modules",
        metavar="MODULE",
        help="a module of yours that a checkpoint needs, as for your own backbone; may repeat",
    )


def import_own(modules: Iterable[str]) -> None:
    sys.path.append(str(Path.cwd()))  # also so that `_target_` finds them
    for module in modules:
        if module.endswith(".py") or not all(map(str.isidentifier, module.split("."))):
            raise UserError(f"--import {module} should name a module, not a file: for mine.py, --import mine.")
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise UserError(f"--import {module}: {error}. Run this in its folder, or set PYTHONPATH.") from None
