"""Training speed against the plain baseline, each in its own process: python -m benchmarks.training [CASE ...]

Both figures are steady-state images per second with the data pipeline included. ferlab's comes from the real
command on a generated tree of image files. Exits non-zero if a target is missed. Run it on a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

MEMORY_LIMIT = 3e9


class Case(NamedTuple):
    experiment: str
    side: int
    channels: int
    steps: int
    plain_steps: int  # fewer, as they are slower
    target: float


CASES = {
    "mini_xception_48": Case("cosine_xception", 48, 1, 200, 50, 2),
    "mini_xception_100": Case("cosine_xception", 100, 3, 80, 12, 5),
    "spam_cnn_small": Case("spam_cnn_small", 48, 1, 50, 16, 2),
    "ensemble_small": Case("ensemble_small", 48, 1, 60, 20, 2),
    "spam_cnn": Case("spam_cnn", 48, 1, 16, 7, 2),
    "ensemble": Case("ensemble", 100, 1, 16, 7, 2),
}


def write_tree(root, case):
    rng = np.random.default_rng(0)
    for split, count in (("train", 128 * 20), ("val", 14), ("test", 14)):
        for index in range(count):
            path = root / split / f"class{index % 7}" / f"{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            pixels = rng.integers(0, 256, (case.side, case.side, case.channels), np.uint8)
            Image.fromarray(pixels.squeeze()).save(path, compress_level=0)


def ferlab_speed(case):
    """Images per second, and the process's peak memory in bytes."""
    with tempfile.TemporaryDirectory() as scratch:
        write_tree(Path(scratch, "data"), case)
        data = ["dataset=folder", f"dataset.root={scratch}/data", "dataset.cropped=true"]
        run = [
            f"experiment={case.experiment}",
            f"trainer.max_steps={case.steps}",
            f"output_dir={scratch}/run",
        ]
        command = [sys.executable, "-m", "ferlab", "train", *data, *run, "trainer.enable_progress_bar=false"]
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, env=os.environ | {"FERLAB_CACHE": f"{scratch}/cache"}
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The ferlab run failed.")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return json.loads(Path(scratch, "run/metrics.json").read_text())["train/images_per_second"], peak


def plain_speed(case, workers):
    sizes = map(str, (case.side, case.channels, workers, case.plain_steps))
    command = [sys.executable, "-m", "benchmarks.plain_training", *sizes, case.experiment]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; all by default")
    missed = []
    for name in parser.parse_args().cases or CASES:
        case = CASES[name]
        (ours, peak), plain = ferlab_speed(case), [plain_speed(case, workers) for workers in (0, 2)]
        ratio = ours / max(plain)
        print(
            f"{name}: {ours:,.0f} images/s in {peak / 1e9:.2f} GB; plain {plain[0]:,.0f} with no workers and "
            f"{plain[1]:,.0f} with two; {ratio:.2f}x, target {case.target}x",
            flush=True,
        )
        if ratio < case.target or (name.startswith("mini_xception") and peak > MEMORY_LIMIT):
            missed.append(name)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
