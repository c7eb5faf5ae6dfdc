"""The few flags that stand beside the key=value overrides."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ferlab.cli.argument_files import expanded, split
from ferlab.cli.own_modules import add_import_flag, import_own
from ferlab.cli.parser import Parser
from ferlab.errors import UserError

LAUNCH_KEYS = ("hydra/launcher", "hydra.launcher.", "jobs_per_gpu")  # those of conf/sweep.yaml


def parse(command: str, arguments: list[str], *, trains: bool, description: str | None = None) -> argparse.Namespace:
    parser = Parser(prog=f"ferlab {command}", description=description)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="settings, or @FILE that holds them")
    parser.add_argument(
        "-cd", "--config-dir", type=Path, metavar="FOLDER", help="more config groups, laid out like conf/"
    )
    add_import_flag(parser)
    if trains:
        parser.add_argument("-c", "--cfg", choices=["job"], help="print the config, and run nothing")
        parser.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
        parser.add_argument("--variant", action="append", default=[], dest="variants", metavar='"key=value ..."')
    options = parser.parse_intermixed_args(list(expanded(arguments)))
    if options.config_dir and not options.config_dir.is_dir():
        raise UserError(f"--config-dir {options.config_dir} is not a folder.")
    options.overrides = latest(options.overrides)
    if trains:
        options.variants = [_variant(parser, text) for text in options.variants]
        options.multirun |= bool(options.variants)
        options.launching = [each for each in options.overrides if options.multirun and is_for_launcher(each)]
        options.overrides = [each for each in options.overrides if each not in options.launching]
        if options.multirun and options.modules:
            raise UserError("--import does not reach a sweep's jobs. Run them one at a time, without -m.")
    import_own(options.modules)
    return options


def key_of(override: str) -> str:
    return override.partition("=")[0]


def latest(overrides: Iterable[str]) -> list[str]:
    """A later value replaces an earlier one, such as a file's. Hydra would sweep over both."""
    return list({key_of(override): override for override in overrides}.values())


def is_for_launcher(override: str) -> bool:
    return override.lstrip("+").startswith(LAUNCH_KEYS)


def _variant(parser: argparse.ArgumentParser, text: str) -> list[str]:
    variant = parser.parse_intermixed_args(list(expanded(split(text, "--variant"))))
    if variant.variants or variant.config_dir or variant.modules:
        raise UserError(f"--variant {text!r} can hold only key=value. Give flags to the whole command.")
    return variant.overrides
