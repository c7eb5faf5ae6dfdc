"""The one exception that is the user's to mend."""

import difflib
import errno
from collections.abc import Iterable, Sequence

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LISTED_PROBLEMS = 50


class UserError(Exception):
    """Bad input. The message names the cause and the mend, and the command line prints it without a traceback."""


def listing(problems: Sequence[str]) -> str:
    """Indent the problems one to a line, cut to a length that a terminal can show."""
    lines = list(problems[:LISTED_PROBLEMS])
    if len(problems) > LISTED_PROBLEMS:
        lines.append(f"... and {len(problems) - LISTED_PROBLEMS:,} more")
    return "\n".join(f"  {line}" for line in lines)


def guess(word: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence to append to a message, or nothing if no name is close."""
    close = difflib.get_close_matches(word, list(known), 1, cutoff=0.7)
    return f" Did you mean {prefix}{close[0]}?" if close else ""


def first_line(error: BaseException) -> str:
    """What a library's error says, without the advice and stack that often follow."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
