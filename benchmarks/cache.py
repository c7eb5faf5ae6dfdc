"""Time and memory of the face cache, on generated trees of JPEGs read by the `folder` reader. Needs Linux.

    python -m benchmarks.cache [SMALL LARGE]

Exits with 1 if a target is missed. The default sizes need about 11 GB in the temporary folder (TMPDIR).
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from benchmarks.generated import FACE, write_crops
from benchmarks.measuring import measure

IMAGE_SIZE = 100
PLAIN_IMAGES = 10_000
MAX_SHARE, MAX_GROWTH, MAX_MEGABYTES, MAX_OPEN_SECONDS = 0.5, 1.3, 2000, 2.0

# The clock starts after ferlab's own imports, and before the reader's.
OPEN = """
import sys, time
from ferlab.data.cache import open_manifest
from ferlab.data.dataset import open_dataset
from ferlab.faces.preprocessing import Preprocessing

started = time.perf_counter()
manifest = open_manifest({"_target_": "ferlab.data.readers.folder.read", "root": sys.argv[1], "cropped": True})
dataset = open_dataset(manifest, Preprocessing(size=int(sys.argv[2]), channels=3))
assert dataset.fingerprint and len(dataset) == int(sys.argv[3])
print(time.perf_counter() - started)
"""


@dataclass
class Result:
    images: int
    build_seconds: float
    cpu_seconds: float  # of the whole process and its workers
    megabytes: float
    open_seconds: float
    plain_seconds: float  # for as many images


def opening(root: Path, count: int) -> list[object]:
    """Python's arguments."""
    return ["-c", OPEN, root, IMAGE_SIZE, count]


def plain_seconds_per_image(paths: list[Path], output: Path) -> float:
    started = time.perf_counter()
    with output.open("wb") as file:
        for path in paths:
            with Image.open(path) as image:
                file.write(image.convert("RGB").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX).tobytes())
    return (time.perf_counter() - started) / len(paths)


def race(count: int) -> Result:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        paths = write_crops(folder / "images", count)
        plain = plain_seconds_per_image(paths[:PLAIN_IMAGES], folder / "plain.bin")
        costs = [measure(opening(folder / "images", count), folder) for _ in range(4)]
        build, *opens = (float(cost.output) for cost in costs)
        peak = max(cost.megabytes for cost in costs)
        return Result(count, build, costs[0].cpu_seconds, peak, statistics.median(opens), plain * count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("small", type=int, nargs="?", default=30_000)
    parser.add_argument("large", type=int, nargs="?", default=300_000)
    arguments = parser.parse_args()
    print(f"{FACE} px JPEGs to {IMAGE_SIZE} px RGB, {len(os.sched_getaffinity(0))} cores")
    print(" images  build s  CPU s  images/s  x plain PIL  peak MB  cached open s")
    small, large = results = [race(arguments.small), race(arguments.large)]
    for result in results:
        print(
            f"{result.images:7,}  {result.build_seconds:7.1f}  {result.cpu_seconds:5.1f}  "
            f"{result.images / result.build_seconds:8,.0f}  {result.plain_seconds / result.build_seconds:11.2f}  "
            f"{result.megabytes:7,.0f}  {result.open_seconds:13.2f}"
        )
    growth = (large.build_seconds / large.images) / (small.build_seconds / small.images)
    targets = [
        ("time over plain PIL's", max(result.build_seconds / result.plain_seconds for result in results), MAX_SHARE),
        ("time per image, large over small", growth, MAX_GROWTH),
        ("peak MB, workers included", max(small.megabytes, large.megabytes), MAX_MEGABYTES),
        ("cached open in seconds", max(small.open_seconds, large.open_seconds), MAX_OPEN_SECONDS),
    ]
    for name, value, limit in targets:
        print(f"{name}: {value:.2f} (target under {limit}): {'met' if value < limit else 'MISSED'}")
    return int(any(value >= limit for _, value, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
