import signal
import sys

import pytest

from ferlab.cli import main


@pytest.fixture
def ferlab(monkeypatch, capsys):
    """Run a command in this process. Gives its status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ferlab", *arguments])
        monkeypatch.setattr(sys, "path", list(sys.path))
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        try:
            main()
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        printed = "".join(capsys.readouterr())
        return (1, printed + status) if isinstance(status, str) else (status, printed)

    return run
