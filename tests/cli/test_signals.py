"""A signal can land anywhere, also where its exception is replaced or dropped."""

import subprocess
import sys

import pytest

from ferlab.cli.exits import RESUME

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PROGRAM = """
import signal, time
from ferlab.cli.exits import INSIST_SECONDS, clean_exits

def land(*_):
    signal.raise_signal(signal.SIGTERM)

def in_plain_code():
    land()

def where_the_clean_up_fails():
    try:
        land()
    finally:
        raise RuntimeError("Please call `iter(combined_loader)` first.")

def in_a_finalizer():
    type("Lock", (), {{"__del__": land}})()

with clean_exits(resumable=True):
    try:
        {place}()
        time.sleep(30)
    finally:
        time.sleep(2.5 * INSIST_SECONDS)
        print("cleaned up")
"""


@pytest.mark.parametrize("place", ["in_plain_code", "where_the_clean_up_fails", "in_a_finalizer"])
def test_it_always_ends_the_same_way(place):
    ended = subprocess.run([sys.executable, "-c", PROGRAM.format(place=place)], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (143, "cleaned up\n", f"\nStopped by SIGTERM. {RESUME}\n")
