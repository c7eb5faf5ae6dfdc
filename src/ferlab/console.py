"""What the terminal shows. Paths, class names and errors are the user's text, and are never read as anything else."""

import re
from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """A file's name may hold a terminal's control codes, or bytes that are no text. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str) -> str:
    return printable(re.sub("[\t\n]", " ", text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class _PlainConsole(Console):
    def __init__(self, *, stderr: bool) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=stderr)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for text, style, control in super().render(renderable, options):
            # Windows gives a file or a pipe an encoding that lacks most scripts.
            shown = text if control else printable(text).encode(self.encoding, "replace").decode(self.encoding)
            yield Segment(shown, style, control)


out, err = _PlainConsole(stderr=False), _PlainConsole(stderr=True)
