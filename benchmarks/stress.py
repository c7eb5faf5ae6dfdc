"""Kill commands at random moments and fill their disk, then repeat them: python -m benchmarks.stress

Each must end with the weights, predictions, figures and cached faces of an undisturbed run, bit for bit. A kill counts
only if it comes after the work has begun and before it is done. As a control, saved state is then spoilt on purpose,
which the comparison has to notice. Exits non-zero on any fault.

Linux only. The disk that fills is a tmpfs of a few megabytes, in a mount namespace of this command's own.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from tests.cli.sweep.probes import processes_in

SIGNALS = {signal.SIGKILL: 0.7, signal.SIGTERM: 0.15, signal.SIGINT: 0.15}
PATIENCE = 120  # seconds, for a command that takes a few
LINGERING = 30  # seconds, for a command's other processes to notice that it has ended
PHOTOS = 1200
PAGE, ROOMY = 4096, 200_000_000  # bytes
TINY = "train dataset.subjects=14 dataset.images_per_subject=7 image_size=24 batch_size=16 logger=none output_dir=run"
FORKS = multiprocessing.get_context("forkserver")  # so that the imports are paid once


class Case(NamedTuple):
    command: str
    begun: str = "run/run.json"  # a file that each attempt writes as its work begins
    done: str = "run/report.html"
    saved: str = ""  # for the control: a file that shows that there is state to spoil


CASES = {
    "network": Case(f"{TINY} length=14epochs scheduler.patience=0 augment=photometric", saved="run/last.ckpt"),
    "folds": Case(f"{TINY} experiment=tiny folds=3 refit=true length=4epochs balance=sample"),
    "ensemble": Case(f"{TINY} experiment=ensemble_small length=6epochs"),
    "fer_am": Case(f"{TINY} experiment=fer_am_small landmarks=dataset length=3epochs method.generations=40"),
    "cache": Case(
        "inspect dataset=folder dataset.root={photos} dataset.cropped=true image_size=32 output_dir=run",
        begun="cache/faces/*/*.partial/faces.bin",
        done="cache/faces/*/*/sources.json",
        saved="cache/faces/*/*.partial/note.json",
    ),
    "sweep": Case(
        f"{TINY} -m loss.s=10,20,30 length=8epochs hydra.launcher.n_jobs=2",
        begun="run/*/run.json",
        done="run/results.html",
    ),
}


class Fault(Exception):
    pass


class Attempt:
    """The command, in a process group of its own, with the folder as its home and its cache."""

    def __init__(self, case, folder, log):
        folder.mkdir(exist_ok=True)
        self.case, self.folder, self.log = case, folder, log
        self.before = self._written(case.begun)
        self.process = FORKS.Process(target=run_command, args=(case.command, folder, log))
        self.process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()

    def wait_for(self, pattern):
        """Until this attempt has written such a file, or has ended."""
        until(lambda: self._written(pattern) - self.before or not self.process.is_alive(), PATIENCE, "It hangs.")

    def signal(self, number, *, after):
        """Whether the work was still under way."""
        self.process.join(after)
        if not self.process.is_alive():
            return False
        with suppress(ProcessLookupError):  # a terminal sends Ctrl-C to the whole group
            (os.killpg if number == signal.SIGINT else os.kill)(self.process.pid, number)
        return self.status() != 0 and not self._written(self.case.done)

    def status(self):
        until(lambda: not self.process.is_alive(), PATIENCE, "It hangs.")
        until(lambda: not processes_in(self.folder), LINGERING, "Some of its processes have outlived it.")
        return self.process.exitcode

    def expect(self, status, words=""):
        found, printed = self.status(), " ".join(self.log.read_text().split())
        if found != status or words not in printed or "Traceback" in printed:
            raise Fault(f"Status {found} where {status} and {words!r} were due.")

    def _written(self, pattern):
        with suppress(FileNotFoundError):  # renamed meanwhile
            return {(path, path.stat().st_mtime_ns) for path in self.folder.glob(pattern)}
        return set()


def run_command(command, folder, log):
    from ferlab import cli
    from ferlab.data.cache import building

    os.setsid()
    with log.open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(folder)
    os.environ["FERLAB_CACHE"] = str(folder / "cache")
    if "-m" in command.split():  # joblib stops its workers at the interpreter's exit, which a fork never reaches
        os.execv(sys.executable, [sys.executable, "-m", "ferlab", *command.split()])
    building.SAVE_SECONDS = 0.05  # so that a cache this small is also continued, and not begun again
    sys.argv[1:] = command.split()
    cli.main()


def until(condition, seconds, complaint):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise Fault(complaint)
        time.sleep(0.02)


def outcome(folder):
    """A hash of each result, less the timings. A half-written file that was left behind counts as one."""
    import torch

    def tensors(path):
        weights = torch.load(path, weights_only=True)["state_dict"]
        return b"".join(weight.numpy().tobytes() for weight in weights.values())

    def arrays(path):
        with np.load(path) as file:
            return b"".join(file[name].tobytes() for name in file if name != "seconds")

    def figures(path):
        return repr([item for item in json.loads(path.read_bytes()).items() if "second" not in item[0]]).encode()

    readers = {"*.ckpt": tensors, "*.npz": arrays, "metrics.json": figures}
    readers |= dict.fromkeys(("predictions.csv", "history.csv", "faces.bin", "records.bin"), Path.read_bytes)
    found = {path: read(path) for pattern, read in readers.items() for path in folder.rglob(pattern)}
    found |= dict.fromkeys(folder.rglob("*.partial"), b"")
    return {str(path.relative_to(folder)): hashlib.sha256(content).digest() for path, content in found.items()}


class Trial:
    """One case, with its undisturbed run."""

    def __init__(self, case, scratch, rng):
        self.case, self.rng, self.log = case, rng, scratch / "log"
        self.folders = (scratch / str(number) for number in count())
        self.compared = 0
        folder = next(self.folders)
        with Attempt(case, folder, self.log) as attempt:
            attempt.wait_for(case.begun)
            began = time.monotonic()
            attempt.wait_for(case.done)
            self.seconds = time.monotonic() - began
            attempt.expect(0)
        self.expected = outcome(folder)
        self.bytes = sum(-(-path.stat().st_size // PAGE) * PAGE for path in folder.rglob("*") if path.is_file())

    def kill(self, times):
        """Several times in each run. Gives each signal, with the latest file that had been written when it came."""
        landed = []
        while len(landed) < times:
            folder = next(self.folders)
            while len(landed) < times:
                (number,) = self.rng.choices(list(SIGNALS), list(SIGNALS.values()))
                with Attempt(self.case, folder, self.log) as attempt:
                    attempt.wait_for(self.case.begun)
                    if not attempt.signal(number, after=self.rng.uniform(0, self.seconds / 2)):
                        break
                    attempt.expect(*((-number,) if number == signal.SIGKILL else (128 + number, number.name)))
                files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".log")
                landed.append((number.name, max(files, key=os.path.getmtime).relative_to(folder)))
            self.require_same(folder)
        return landed

    def fill(self, times):
        """One run on a disk that is too small, and grows after each failure. Gives how many there were."""
        folder, failures = next(self.folders), 0
        folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={PAGE}", "tmpfs", folder], check=True)
        try:
            for size in sorted(self.rng.randrange(PAGE, self.bytes) for _ in range(times)):
                subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)
                with Attempt(self.case, folder, self.log) as attempt:
                    attempt.expect(1, "disk is full")
                failures += 1
            subprocess.run(["mount", "-o", f"remount,size={ROOMY}", folder], check=True)
            self.require_same(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
        return failures

    def control(self):
        folder = next(self.folders)
        with Attempt(self.case, folder, self.log) as attempt:
            attempt.wait_for(self.case.saved)
            attempt.signal(signal.SIGKILL, after=0)
        spoil(folder)
        if not (differing := self.differences(folder)):
            raise Fault("The control's spoilt state went unnoticed.")
        return differing

    def require_same(self, folder):
        if differing := self.differences(folder):
            raise Fault(f"These differ from the undisturbed run's: {', '.join(differing)}")
        self.compared += 1

    def differences(self, folder):
        with Attempt(self.case, folder, self.log) as attempt:
            attempt.expect(0)
        return sorted({name for name, _ in outcome(folder).items() ^ self.expected.items()})


def spoil(folder):
    """As a faulty resume would: lose the optimizer's state, or one bit of a face."""
    import torch

    for path in folder.rglob("last.ckpt"):
        state = torch.load(path, weights_only=True)
        state["optimizer_states"][0]["state"] = {}
        torch.save(state, path)
    for path in folder.glob("cache/faces/*/*.partial/faces.bin"):
        faces = path.read_bytes()
        path.write_bytes(bytes([faces[0] ^ 1]) + faces[1:])


def write_photos(folder):
    rng = np.random.default_rng(0)
    for number, emotion in enumerate(islice(cycle(("happy", "sad")), PHOTOS)):
        (folder / emotion).mkdir(parents=True, exist_ok=True)
        small = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8))
        small.resize((160, 160)).save(folder / emotion / f"{number}.jpg")


def stress(name, scratch, options, *, kills):
    case = CASES[name]._replace(command=CASES[name].command.format(photos=scratch / "photos"))
    (scratch / name).mkdir()
    trial, say = Trial(case, scratch / name, random.Random(f"{options.seed} {name}")), partial(print, flush=True)
    landed = trial.kill(kills)
    say(*(f"  {number} after {file}" for number, file in landed), sep="\n")
    fills = trial.fill(options.fills) if options.fills else 0
    say(
        f"  {fills} full disks; {trial.compared} finished runs equal the undisturbed one in {len(trial.expected)} files"
    )
    if case.saved:
        say(f"  Control: spoilt state shows in {len(trial.control())} files")
    return Counter(number for number, _ in landed) + Counter({"full disks": fills, "equal runs": trial.compared})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--kills", type=int, default=50, help="in all")
    parser.add_argument("--fills", type=int, default=3, help="for each case; 0 where `unshare` is not allowed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    if options.fills and not options.unshared:
        os.execvp(
            "unshare", ["unshare", "--map-root-user", "--mount", sys.executable, *sys.orig_argv[1:], "--unshared"]
        )
    FORKS.set_forkserver_preload(["ferlab.runs.run", "ferlab.cli.train_command", "torch._dynamo", "albumentations"])
    shares, totals, faults = Counter(islice(cycle(options.cases), options.kills)), Counter(), []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        write_photos(scratch / "photos")
        for case in options.cases:
            print(case, flush=True)
            try:
                totals += stress(case, scratch, options, kills=shares[case])
            except Fault as fault:
                faults.append(case)
                print(f"  FAULT: {fault} It printed:\n{(scratch / case / 'log').read_text()[-3000:]}", flush=True)
    print(", ".join(f"{number} {what}" for what, number in sorted(totals.items())))
    sys.exit(f"Faults in: {', '.join(faults)}" if faults else 0)


if __name__ == "__main__":
    main()
