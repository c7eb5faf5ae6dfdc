"""Hydra's launchers. They get only a job's number: its config was resolved and checked before, once."""

import os
import secrets
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Client, Connection, Listener, Pipe, wait
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig
from pydantic import PositiveInt

from ferlab.cli.compose import composing, path_override
from ferlab.errors import UserError
from ferlab.parts import checked

SUPPORTED = ("JoblibLauncher", "BasicLauncher", "SlurmLauncher")


class Launcher:
    """conf/sweep.yaml under the user's overrides."""

    def __init__(self, overrides: Sequence[str], config_dir: Path | None) -> None:
        self._overrides, self._config_dir = list(overrides), config_dir
        with composing(overrides, config_dir, "sweep") as config:
            self.settings = config.hydra.launcher
        kind = self.settings._target_.rpartition(".")[2]
        if kind not in SUPPORTED:
            raise UserError(f"{kind} is not supported. Use hydra/launcher=joblib, basic or submitit_slurm.")
        self.on_cluster = kind == "SlurmLauncher"
        self.jobs_per_gpu = checked("jobs_per_gpu", config.jobs_per_gpu, PositiveInt | None)
        if self.on_cluster and self.jobs_per_gpu:
            raise UserError("jobs_per_gpu has no effect on a cluster, whose scheduler hands out the cards. Drop it.")
        n_jobs = self.settings.get("n_jobs", 1)
        self.at_once = None if n_jobs == -1 else checked("hydra.launcher.n_jobs", n_jobs, PositiveInt)

    def prepare(
        self, task: Callable[[DictConfig], None], count: int, folder: Path, **settings: Any
    ) -> Callable[[], Any]:
        """The call that launches jobs 0 to count - 1 and waits for them. The user's overrides win over `settings`."""
        ours = [f"hydra.launcher.{name}={value}" for name, value in settings.items() if name in self.settings]
        overrides = [*ours, *self._overrides, path_override("hydra.sweep.dir", str(folder))]
        with composing(overrides, self._config_dir, "sweep") as config:
            context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks())
            launcher = Plugins.instance().instantiate_launcher(context, task, config)
        if hasattr(launcher, "joblib"):  # the arguments of its joblib.Parallel
            launcher.joblib |= {"initializer": _end_with_sweep, "initargs": _lifeline()[:1]}
        return partial(launcher.launch, [[f"+job={number}"] for number in range(count)], initial_job_idx=0)

    def run_here(self, run: Callable[[int], None], count: int, at_once: int) -> None:
        """Call `run` with each number, in this process, whenever the launcher says so.

        joblib's workers only ask and wait. If they trained, one that was killed would take every job with it.
        """
        key = secrets.token_bytes()
        with tempfile.TemporaryDirectory() as scratch, Listener(authkey=key, backlog=at_once) as listener:
            threading.Thread(target=_serve, args=(listener, run), daemon=True).start()
            launch = self.prepare(partial(_ask, listener.address, key), count, Path(scratch), n_jobs=at_once)
            for outcome in launch():
                outcome.return_value  # raises what the call raised  # noqa: B018


def _ask(address: str, key: bytes, config: DictConfig) -> None:
    with Client(address, authkey=key) as connection:
        connection.send(config.job)
        if error := connection.recv():
            raise error


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """Nothing is ever sent: the pipe closes when this process ends, even by `kill -9`."""
    return Pipe(duplex=False)


def _end_with_sweep(lifeline: Connection) -> None:
    """In each of joblib's workers, which would otherwise wait five minutes for more work."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(listener: Listener, run: Callable[[int], None]) -> None:
    def answer(connection: Connection) -> None:
        outcome = None
        try:
            run(connection.recv())
        except Exception as error:
            outcome = error
        with connection, suppress(OSError):  # after Ctrl-C nobody listens
            connection.send(outcome)

    with suppress(OSError, EOFError):
        while True:
            threading.Thread(target=answer, args=(listener.accept(),), daemon=True).start()
