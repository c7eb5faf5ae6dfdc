"""A function call in a process of its own, which starts in milliseconds and never outlives the sweep."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ferlab.cli.exits import clean_exits
from ferlab.errors import UserError

CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()  # not on Windows
_CONTEXT: Any = multiprocessing.get_context("forkserver" if CAN_FORK else "spawn")
_BOOKKEEPING = threading.Lock()  # starting a process polls all others, and an exit status can be read only once


class Died(UserError):
    """The process ended without an answer."""


def warm_up(*modules: str) -> None:
    """Have torch, and these, imported in the background."""
    if CAN_FORK:
        from multiprocessing.forkserver import ensure_running

        _CONTEXT.set_forkserver_preload(["ferlab.cli.sweep.preload", *modules])
        ensure_running()


class Call:
    """The process leads a group, so that whatever it starts, such as other ranks, ends with it."""

    def __init__(self, function: Callable[..., Any], *arguments: Any, environment: Mapping[str, str] = {}) -> None:
        self._answers, sender = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(
            target=_answer, args=(sender, {**os.environ, **environment}, function, arguments)
        )
        with _BOOKKEEPING, sender:
            self._process.start()

    def result(self) -> Any:
        """What the function returned, or the UserError or OSError that it raised."""
        answer: list[Any] = []
        try:
            # Not the pipe's end alone: what the process has forked can hold it open.
            while not answer and self._answers in wait([self._answers, self._process.sentinel]):
                answer.append(self._answers.recv())
        except EOFError:
            pass
        finally:
            self._answers.close()
            self.kill(after=10 * bool(answer))
        if not answer:
            raise Died(_describe(self._process.exitcode))
        if isinstance(answer[0], Exception):
            raise answer[0]
        return answer[0]

    def ask_to_stop(self) -> None:
        with _BOOKKEEPING:
            if self._process.is_alive():
                self._process.terminate()

    def kill(self, *, after: float) -> None:
        """Give it so many seconds to end by itself."""
        wait([self._process.sentinel], after)
        with _BOOKKEEPING:
            if self._process.is_alive():
                self._process.kill()
            _kill_group(self._process.pid)
            self._process.join()


def _answer(sender: Connection, environment: dict[str, str], function: Callable[..., Any], arguments: Any) -> None:
    if CAN_FORK:
        os.setsid()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    with clean_exits():
        try:
            sender.send(function(*arguments))
        except (UserError, OSError) as error:
            sender.send(error)


def _end_with_parent() -> None:
    """Even when that is ended by `kill -9`."""
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_group(os.getpid())
        os._exit(1)


def _kill_group(leader: int) -> None:
    if CAN_FORK:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
            os.killpg(leader, signal.SIGKILL)


def _describe(status: int) -> str:
    number = -status if status < 0 else status - 128
    if number not in set(signal.Signals):
        return f"The process ended with status {status}."
    name = signal.Signals(number).name
    return f"The process was ended by {name}{', perhaps for lack of memory' * (name == 'SIGKILL')}."
