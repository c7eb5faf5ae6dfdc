"""`@FILE` stands for the arguments in that file."""

import re
import shlex
from collections.abc import Iterable, Iterator

from ferlab.data.readers.folders import absolute
from ferlab.data.readers.text import filled_lines
from ferlab.errors import UserError


def expanded(arguments: Iterable[str], within: tuple[str, ...] = ()) -> Iterator[str]:
    """A file may name further files. One that follows --variant is left for that variant to read."""
    previous = ""
    for argument in arguments:
        if not argument.startswith("@") or previous == "--variant":
            yield argument
        elif (path := absolute(argument[1:])) in within:
            raise UserError(f"{argument} includes itself. Take that line out.")
        elif words := [word for origin, line in filled_lines(path) for word in split(line, origin)]:
            yield from expanded(words, (*within, path))
        else:  # the command would train with the defaults
            raise UserError(f"{argument} holds no arguments.")
        previous = argument


def split(line: str, origin: str) -> list[str]:
    """As a shell does, but a backslash stays, as it must in a Windows path. One that ends the line is dropped."""
    # To shlex a # starts a comment even within a word, which would cut output_dir=run#2 short.
    lexer = shlex.shlex(re.sub(r"(?<=\S)#", "\0", line.removesuffix(" \\")), posix=True)
    lexer.whitespace_split, lexer.escape = True, ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"  # as text copied from a web page has
    try:
        return [word.replace("\0", "#") for word in lexer]
    except ValueError:
        raise UserError(f"{origin}: a quotation mark is not closed in: {line}") from None
