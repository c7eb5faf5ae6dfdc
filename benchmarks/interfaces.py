"""Every interface as users call it, at a usual size and at ten times that: python -m benchmarks.interfaces [NAME ...]

Each is a new process, start-up included, on generated data, and on a GPU if there is one (CUDA_VISIBLE_DEVICES= hides
it). Time and memory include its children, and the memory is the host's. Prints a Markdown table, and exits non-zero
if a target is missed. Needs Linux. Run it on a quiet machine.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import generated
from benchmarks.cache import opening
from benchmarks.measuring import measure
from benchmarks.report import ROWS
from tests.reports.comparison.folders import write_sweep

TIMES = 10  # the larger input over the usual one, and the most that the time may grow
STREAMING = 1.3  # the most that the memory may grow, where the input need not be held
AT_ONCE = 0.25  # the most that help or a refusal may take, as a share of the time to the first training step
FACES_A_SUBJECT = 21
USUAL_FACES = 3150  # ten times as many are about FER2013

API = """
import sys, numpy as np, ferlab
run = ferlab.train(*sys.argv[2:])
crops = np.random.default_rng(0).integers(0, 256, (int(sys.argv[1]), 64, 64), np.uint8)
assert len(ferlab.load(run.folder / "best.ckpt").predict(crops)) == len(ferlab.predict(crops)) == len(crops)
"""


def ferlab(*arguments):
    return ["-m", "ferlab", *arguments]


def demo(folder, faces):
    """Drawn beforehand, as a real data set would lie on the disk."""
    subjects = faces // FACES_A_SUBJECT
    spec = {"_target_": "ferlab.data.readers.demo.read", "subjects": subjects, "images_per_subject": FACES_A_SUBJECT}
    measure(["-c", f"from ferlab.data.cache import open_manifest; open_manifest({spec})"], folder)
    return f"dataset.subjects={subjects}"


def train(experiment, folder, faces, length="trainer.max_epochs=1"):
    return ferlab("train", f"experiment={experiment}", demo(folder, faces), length, f"output_dir={experiment}-{faces}")


def checkpoint(folder, faces):
    """The run of the `train cosine` row, if that has been timed."""
    if not (path := folder / f"cosine_xception-{faces}" / "best.ckpt").exists():
        measure(train("cosine_xception", folder, faces), folder)
    return f"checkpoint={path}"


def cache(folder, count):
    generated.write_crops(root := folder / f"crops-{count}", count)
    return opening(root, count)


def inspect(folder, faces):
    return ferlab("inspect", demo(folder, faces))


def evaluate(folder, faces):
    return ferlab("eval", checkpoint(folder, faces))


def sweep(folder, jobs):
    seeds = f"seed=range({jobs})"
    return ferlab("train", "-m", demo(folder, 630), "trainer.max_epochs=1", seeds, f"output_dir=sweep-{jobs}")


def report(folder, runs):
    jobs = {f"loss.s={1 + run % 6} loss.m=0.{1 + run // 6 % 6} seed={run // 36}": {"rows": ROWS} for run in range(runs)}
    return ferlab("report", f"input={write_sweep(folder / f'runs-{runs}', jobs)}")


def predict_photos(folder, count):
    generated.write_photos(photos := folder / f"photos-{count}", count)
    return ferlab("predict", f"input={photos}", f"output={photos}.json")


def predict_video(folder, seconds):
    generated.write_video(video := folder / f"video-{seconds}.mp4", seconds)
    return ferlab("predict", f"input={video}", f"output={video}.json")


def export(folder, faces):
    return ferlab("export", checkpoint(folder, faces), f"output=model-{faces}.onnx", "int8=true")


def api(folder, faces):
    return ["-c", API, faces, demo(folder, faces), "trainer.max_epochs=1", f"output_dir=api-{faces}"]


class Case(NamedTuple):
    arguments: Callable  # of the folder and the size: writes the input, and gives Python's arguments
    size: int
    unit: str
    streams: bool = True


CASES = {
    "train cosine": Case(partial(train, "cosine_xception"), USUAL_FACES, "faces, 1 epoch"),
    "train spam_cnn": Case(partial(train, "spam_cnn_small"), 630, "faces, 1 epoch"),
    "train ensemble": Case(partial(train, "ensemble_small"), 630, "faces, 1 epoch"),
    "train edl_lrl": Case(partial(train, "edl_lrl", length="seed=0"), 420, "faces", streams=False),
    "train fer_am": Case(partial(train, "fer_am_small"), 630, "faces, 1 epoch"),
    "cache": Case(cache, 3000, "JPEGs of 224 px", streams=False),  # only the larger gets worker processes
    "inspect": Case(inspect, USUAL_FACES, "faces"),
    "eval": Case(evaluate, USUAL_FACES, "faces, 15% scored in 14 conditions"),
    "sweep": Case(sweep, 2, "jobs of 630 faces"),
    "report": Case(report, 36, "runs", streams=False),
    "predict photos": Case(predict_photos, 4, "of 640 x 480"),
    "predict video": Case(predict_video, 2, "seconds"),
    "export": Case(export, USUAL_FACES, "faces, int8"),
    "api": Case(api, 630, "faces: train, load, predict"),
}
QUICK_ANSWERS = {"--help": 0, "train --help": 0, "train los=cosine": 1, "inspect los=cosine": 1, "eval chekpoint=x": 1}


def print_row(name, size, costs, verdict):
    digits = {"seconds": 1 + (costs[0].seconds < 1), "cpu_seconds": 1 + (costs[0].seconds < 1), "megabytes": 0}
    cells = [" → ".join(f"{getattr(cost, key):,.{places}f}" for cost in costs) for key, places in digits.items()]
    print(f"| {' | '.join([name, size, *cells, verdict])} |", flush=True)


def judged(what, ratio, limit):
    return f"{what} {ratio:.2f}x" + (f" **over {limit}x**" if ratio > limit else ""), ratio <= limit


def start_up(folder):
    """Whether each target is met."""
    first_step = measure(ferlab("train", demo(folder, 63), "trainer.max_steps=1", "output_dir=step"), folder)
    print_row("start-up", "a whole run of one step", [first_step], "")
    for arguments, status in QUICK_ANSWERS.items():
        cost = measure(ferlab(*arguments.split()), folder, status=status)
        verdict, met = judged("of that run:", cost.seconds / first_step.seconds, AT_ONCE)
        print_row("start-up", f"`ferlab {arguments}`", [cost], verdict)
        yield met


def scaling(name, folder):
    case = CASES[name]
    usual, large = costs = [measure(case.arguments(folder, size), folder) for size in (case.size, TIMES * case.size)]
    targets = [judged("time", large.seconds / usual.seconds, TIMES)]
    targets += [judged("memory", large.megabytes / usual.megabytes, STREAMING if case.streams else TIMES)]
    print_row(name, f"{case.size:,} → {TIMES * case.size:,} {case.unit}", costs, ", ".join(text for text, _ in targets))
    return [met for _, met in targets]


def main():
    names = ["start-up", *CASES]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="NAME", help=f"any word of: {', '.join(names)}; all by default")
    words = set(parser.parse_args().words)
    if unknown := words.difference(*map(str.split, names)):
        parser.error(f"{', '.join(sorted(unknown))} is not among: {', '.join(names)}")
    print(f"{len(os.sched_getaffinity(0))} cores\n")
    print("| Interface | Input | Wall s | CPU s | Peak MB | Ratios |\n|---|---|---|---|---|---|")
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            if not words or words.intersection(name.split()):
                met += scaling(name, Path(scratch)) if name in CASES else start_up(Path(scratch))
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
