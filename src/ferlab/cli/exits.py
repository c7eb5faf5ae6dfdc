"""How a command ends when it does not succeed: a short message, and a status that a script can trust."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ferlab.errors import DISK_FULL, UserError

RESUME = "The same command continues where this one stopped."


class Stopped(BaseException):
    """A signal. Lightning would turn KeyboardInterrupt and SIGTERM into exits of its own, one of them with status 0."""


def explain(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error.errno in DISK_FULL:
        return f"The disk is full ({error.strerror}). Free some space."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


@contextmanager
def clean_exits() -> Iterator[None]:
    received: list[int] = []

    def stop(number: int, _: object) -> NoReturn:
        received.append(number)
        raise Stopped

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        yield
    except BaseException as error:
        if received:  # whatever a library has made of the exception on its way up
            print(f"\nStopped by {signal.Signals(received[0]).name}.{_advice(error)}", file=sys.stderr)
            sys.exit(128 + received[0])
        if isinstance(error, UserError | OSError):
            from ferlab.console import printable  # only now, as it loads rich

            sys.exit(printable(f"Error: {explain(error)}{_advice(error)}"))
        raise


@contextmanager
def resumable() -> Iterator[None]:
    """Around work that is kept as it goes, so that a signal or a full disk ends with that advice."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, Stopped) or (isinstance(error, OSError) and error.errno in DISK_FULL):
            error.add_note(RESUME)
        raise


def _advice(error: BaseException) -> str:
    return f" {RESUME}" * (RESUME in getattr(error, "__notes__", ()))
