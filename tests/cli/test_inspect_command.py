import subprocess
import sys


def test_missing_data_does_not_wait_for_torch():
    arguments = ["inspect", "dataset=rafdb", "dataset.root=nowhere"]
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "ferlab", *arguments], capture_output=True)
    assert b"RAF-DB (basic) was not found" in done.stderr
    assert b" torch\n" not in done.stderr
