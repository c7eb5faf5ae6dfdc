"""How a command ends when it does not succeed: a short message, and a status that a script can trust."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ferlab.errors import DISK_FULL, UserError

RESUME = "The same command continues where this one stopped."
INSIST_SECONDS = 0.2


class Stopped(BaseException):
    """A signal. Lightning would turn KeyboardInterrupt and SIGTERM into exits of its own, one of them with status 0."""


def explain(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error.errno in DISK_FULL:
        return f"The disk is full ({error.strerror}). Free some space."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


@contextmanager
def clean_exits(*, resumable: bool = False) -> Iterator[None]:
    """`resumable` work is kept as it goes, so a signal or a full disk ends with that advice."""
    received: list[int] = []
    advice = f" {RESUME}" * resumable

    def stop(number: int, _: object) -> NoReturn:
        received.append(number)
        _insist(every=INSIST_SECONDS)
        raise Stopped

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        yield
    except BaseException as error:
        if received:  # whatever a library has made of the exception on its way up
            print(f"\nStopped by {signal.Signals(received[0]).name}.{advice}", file=sys.stderr)
            sys.exit(128 + received[0])
        if isinstance(error, UserError | OSError):
            from ferlab.console import printable  # only now, as it loads rich

            full_disk = isinstance(error, OSError) and error.errno in DISK_FULL
            sys.exit(printable(f"Error: {explain(error)}{advice * full_disk}"))
        raise
    finally:
        if received:
            _insist(every=0)


def _insist(*, every: float) -> None:
    """Python drops an exception that is raised in a `__del__`, so it is raised again until it is on its way up."""

    def again(*_: object) -> None:
        if sys.exception() is None:  # or it would cut the clean-up short
            raise Stopped

    if hasattr(signal, "setitimer"):  # not on Windows
        sys.unraisablehook = lambda dropped: None if dropped.exc_type is Stopped else sys.__unraisablehook__(dropped)
        signal.signal(signal.SIGALRM, again)
        signal.setitimer(signal.ITIMER_REAL, every, every)
