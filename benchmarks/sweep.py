"""A six-job sweep against the plain baseline run six times in a row: python -m benchmarks.sweep [key=value ...]

Both are whole commands, start-up included, for the same number of steps, on a GPU if there is one. The sweep also
builds its cache, validates, scores and writes reports, which the baseline does not. The baseline gets whichever
number of workers is faster in a short trial. Exits non-zero if the target is missed. Run it on a quiet machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib

from benchmarks.training import CASES, plain_speed, write_tree

TARGET = 2.5
SCALES = (5, 10, 15, 20, 25, 30)
CASE = CASES["mini_xception_48"]
EPOCHS_PER_CHECK = 10  # 200 steps of the generated data; an epoch of FER2013 has 225


def sweep_seconds(steps, overrides):
    with tempfile.TemporaryDirectory() as scratch:
        write_tree(Path(scratch, "data"), CASE)
        data = ["dataset=folder", f"dataset.root={scratch}/data", "dataset.cropped=true"]
        length = [f"trainer.max_steps={steps}", f"trainer.check_val_every_n_epoch={EPOCHS_PER_CHECK}"]
        jobs = [f"experiment={CASE.experiment}", f"loss.s={','.join(map(str, SCALES))}", f"output_dir={scratch}/sweep"]
        command = [sys.executable, "-m", "ferlab", "train", "-m", *data, *length, *jobs, *overrides]
        began = time.perf_counter()
        subprocess.run(
            command, stdout=subprocess.DEVNULL, env=os.environ | {"FERLAB_CACHE": f"{scratch}/cache"}, check=True
        )
        return time.perf_counter() - began


def plain_seconds(steps, workers):
    began = time.perf_counter()
    for _ in SCALES:
        plain_speed(CASE._replace(plain_steps=steps), workers)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="for the sweep, such as jobs_per_gpu=6")
    parser.add_argument("--steps", type=int, default=400, help="of each job")
    parser.add_argument("--workers", type=int, help="the baseline's, in place of the trial")
    options = parser.parse_args()
    workers = options.workers
    if workers is None:
        workers = max((0, min(joblib.cpu_count(), 8)), key=lambda count: plain_speed(CASE, count))
    ours, plain = sweep_seconds(options.steps, options.overrides), plain_seconds(options.steps, workers)
    print(
        f"{len(SCALES)} jobs of {options.steps:,} steps: {ours:.1f} s; plain {plain:.1f} s with {workers} workers; "
        f"{plain / ours:.2f}x, target {TARGET}x"
    )
    sys.exit("Missed." if plain / ours < TARGET else 0)


if __name__ == "__main__":
    main()
