"""key=value settings for the commands that compose no config groups, and so need not wait for Hydra."""

import argparse
import os
from typing import TypeVar, get_origin

from pydantic import BaseModel, ConfigDict

from ferlab.cli.own_modules import add_import_flag, import_own
from ferlab.cli.parser import Parser
from ferlab.errors import UserError, guess
from ferlab.parts import checked


class Options(BaseModel):
    """A command's settings. The docstring of each field is its help."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


Chosen = TypeVar("Chosen", bound=Options)


def parse_options(command: str, arguments: list[str], kind: type[Chosen]) -> Chosen:
    """Values are taken as typed but for a leading ~, so any path will do. A list is [a,b], or repeats its key."""
    fields = kind.model_fields
    lines = [f"  {name + '=':<16}{field.description}" for name, field in fields.items()]
    parser = Parser(
        prog=f"ferlab {command}",
        description=kind.__doc__,
        epilog="\n".join(["settings:", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="key=value")
    if "checkpoint" in fields:
        add_import_flag(parser)
    parsed = parser.parse_intermixed_args(arguments)
    values: dict[str, object] = {}
    lists: dict[str, list[str]] = {}
    for setting in parsed.settings:
        key, equals, value = setting.partition("=")
        if not equals or not value:
            example = f", as in {next(iter(fields))}={setting}" if os.path.exists(setting) else ""
            raise UserError(
                f"Cannot read {setting!r}. Write key=value{example}; `ferlab {command} --help` lists the keys."
            )
        if key not in fields:
            raise UserError(f"{key} is not a setting.{guess(key, fields)} ferlab {command} has: {', '.join(fields)}.")
        if get_origin(fields[key].annotation) is list:
            lists.setdefault(key, []).extend(map(os.path.expanduser, _items(value)))
        else:
            values[key] = None if value == "null" else os.path.expanduser(value)
    for name, field in fields.items():
        if field.is_required() and not (values | lists).get(name):
            raise UserError(f"{name}= needs a value: {field.description}")
    options = checked("", values | lists, kind)
    if modules := getattr(parsed, "modules", None):
        import_own(modules)
    return options


def _items(value: str) -> list[str]:
    """Without empty ones, which as paths would name the current folder."""
    if not (value.startswith("[") and value.endswith("]")) or os.path.exists(value):
        return [value]
    return list(filter(None, map(str.strip, value[1:-1].split(","))))
