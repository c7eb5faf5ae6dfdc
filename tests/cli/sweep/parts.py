"""A loss that lets a test stop a job at a known step."""

import os
import signal
from pathlib import Path

from ferlab.losses import Softmax
from tests.cli.sweep.probes import until

STEPS = ("length=20steps", "loss=softmax", "loss._target_=tests.cli.sweep.parts.Obliging")
HALFWAY = 13  # after two epochs of the tiny data


class Obliging(Softmax):
    """Halfway, it waits while a file `hold` exists. If `fatal`, it is then killed, once."""

    def __init__(self, fatal: bool = False, smoothing=None):
        super().__init__(smoothing=smoothing)
        self.fatal, self.calls = fatal, 0

    def forward(self, *arguments, **keywords):
        self.calls += self.training
        if self.calls == HALFWAY:
            Path(f"halfway-{os.getpid()}").touch()
            until(lambda: not Path("hold").exists(), 600)
            if self.fatal and not Path("killed").exists():
                Path("killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return super().forward(*arguments, **keywords)
