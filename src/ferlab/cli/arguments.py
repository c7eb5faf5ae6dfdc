"""The few flags that stand beside the key=value overrides."""

import argparse
import shlex
import sys
from pathlib import Path

from ferlab.errors import UserError


class _Parser(argparse.ArgumentParser):
    def convert_arg_line_to_args(self, arg_line: str) -> list[str]:
        return shlex.split(arg_line, comments=True)


def parse(command: str, arguments: list[str], *, trains: bool) -> argparse.Namespace:
    parser = _Parser(prog=f"ferlab {command}", fromfile_prefix_chars="@")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="settings, or @FILE that holds them")
    parser.add_argument(
        "-cd", "--config-dir", type=Path, metavar="FOLDER", help="more config groups, laid out like conf/"
    )
    if trains:
        parser.add_argument("-c", "--cfg", choices=["job"], help="print the config, and run nothing")
        parser.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    options = parser.parse_intermixed_args(arguments)
    if options.config_dir and not options.config_dir.is_dir():
        raise UserError(f"--config-dir {options.config_dir} is not a folder.")
    # A later value replaces an earlier one, such as a file's. Hydra would sweep over both.
    options.overrides = list({override.partition("=")[0]: override for override in options.overrides}.values())
    sys.path.append(str(Path.cwd()))  # so that `_target_` finds the user's own modules
    return options
