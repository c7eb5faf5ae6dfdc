"""key=value settings for the commands that compose no config groups, and so need not wait for Hydra."""

import argparse
import difflib
import os
from typing import TypeVar, get_origin

from pydantic import BaseModel, ConfigDict

from ferlab.errors import UserError
from ferlab.parts import checked


class Options(BaseModel):
    """A command's settings. The docstring of each field is its help."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


Chosen = TypeVar("Chosen", bound=Options)


def parse_options(command: str, arguments: list[str], kind: type[Chosen]) -> Chosen:
    """Values are taken as typed but for a leading ~, so any path will do. A list is [a,b], or repeats its key."""
    fields = kind.model_fields
    lines = [f"  {name + '=':<16}{field.description}" for name, field in fields.items()]
    parser = argparse.ArgumentParser(
        prog=f"ferlab {command}",
        description=kind.__doc__,
        epilog="\n".join(["settings:", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="key=value")
    values: dict[str, object] = {}
    lists: dict[str, list[str]] = {}
    for setting in parser.parse_args(arguments).settings:
        key, equals, value = setting.partition("=")
        if not equals or not value:
            raise UserError(f"Cannot read {setting!r}. Write key=value; `ferlab {command} --help` lists the keys.")
        if key not in fields:
            guess = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(key, fields, 1))
            raise UserError(f"{key} is not a setting.{guess} ferlab {command} has: {', '.join(fields)}.")
        if get_origin(fields[key].annotation) is list:
            lists.setdefault(key, []).extend(map(os.path.expanduser, _items(value)))
        else:
            values[key] = None if value == "null" else os.path.expanduser(value)
    for name, field in fields.items():
        if field.is_required() and not (values | lists).get(name):
            raise UserError(f"{name}= needs a value: {field.description}")
    return checked("", values | lists, kind)


def _items(value: str) -> list[str]:
    """Without empty ones, which as paths would name the current folder."""
    if not (value.startswith("[") and value.endswith("]")) or os.path.exists(value):
        return [value]
    return list(filter(None, map(str.strip, value[1:-1].split(","))))
