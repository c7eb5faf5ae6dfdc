"""Training speed against the plain baseline, each in its own process: python -m benchmarks.training [CASE ...]

Both figures are steady-state images per second with the data pipeline included. ferlab's comes from the real
command on a generated tree of image files. The baseline gets the better of no workers and two, or on a GPU eight.
The two take turns, and the round with the median ratio counts. Exits non-zero if a target is missed. Run it on a
quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import torch
from PIL import Image

MEMORY_LIMIT = 3e9
ON_GPU = torch.cuda.device_count() > 0
GPU_TARGET, GPU_STEPS = 10, 8  # a GPU takes this many times the steps


class Case(NamedTuple):
    experiment: str
    side: int
    channels: int
    steps: int
    plain_steps: int  # fewer, as they are slower
    target: float


CASES = {
    "mini_xception_48": Case("cosine_xception", 48, 1, 200, 50, 3),
    "mini_xception_100": Case("cosine_xception", 100, 3, 80, 12, 8),
    "spam_cnn_small": Case("spam_cnn_small", 48, 1, 50, 16, 2.5),
    "ensemble_small": Case("ensemble_small", 48, 1, 60, 20, 2.5),
    "fer_am_small": Case("fer_am_small", 48, 1, 60, 20, 2.5),
    "fast": Case("fast", 48, 1, 60, 16, 2.5),
    "spam_cnn": Case("spam_cnn", 48, 1, 16, 7, 2.5),
    "ensemble": Case("ensemble", 100, 1, 16, 7, 2.5),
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
            "trainer.check_val_every_n_epoch=100",
            "landmarks=template",
            "augment.occlusion=null",  # the baseline draws no occluders
            "logger=none",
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


def plain_speed(case, *workers):
    sizes = map(str, (case.side, case.channels, case.plain_steps, *workers))
    command = [sys.executable, "-m", "benchmarks.plain_training", case.experiment, *sizes]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    options, missed = parser.parse_args(), []
    for name in options.cases or CASES:
        case = CASES[name]
        if ON_GPU:
            case = case._replace(
                steps=GPU_STEPS * case.steps, plain_steps=GPU_STEPS * case.plain_steps // 2, target=GPU_TARGET
            )
        workers = (min(8, joblib.cpu_count()),) if ON_GPU else (0, 2)
        speeds = [(*ferlab_speed(case), plain_speed(case, *workers)) for _ in range(options.rounds)]
        rounds = sorted((ours / plain, ours, plain) for ours, _, plain in speeds)
        ratio, ours, plain = rounds[(len(rounds) - 1) // 2]
        peak = max(peak for _, peak, _ in speeds)
        print(
            f"{name}: {ours:,.0f} images/s in {peak / 1e9:.2f} GB; plain {plain:,.0f}; "
            f"{ratio:.2f}x ({rounds[0][0]:.2f} to {rounds[-1][0]:.2f}), target {case.target}x",
            flush=True,
        )
        if ratio < case.target or (name.startswith("mini_xception") and not ON_GPU and peak > MEMORY_LIMIT):
            missed.append(name)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
