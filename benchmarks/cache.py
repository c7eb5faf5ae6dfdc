"""Time and memory of the face cache, on generated trees of JPEGs read by the `folder` reader. Needs Linux.

    python benchmarks/cache.py [SMALL LARGE]

Exits with 1 if a target is missed. The default sizes need about 11 GB in the temporary folder (TMPDIR).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ferlab.emotions import EMOTIONS

SOURCE_SIZE, IMAGE_SIZE = 224, 100
PICTURES = 1000  # distinct ones; each file is a link to one of them
PLAIN_IMAGES = 10_000
MAX_GROWTH, MAX_MEGABYTES, MAX_OPEN_SECONDS = 1.3, 2000, 2.0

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
    megabytes: float
    open_seconds: float
    plain_seconds: float  # for as many images


def write_tree(folder: Path, count: int) -> list[Path]:
    rng = np.random.default_rng(0)
    for emotion in EMOTIONS:
        (folder / emotion).mkdir(parents=True)
    paths = [folder / EMOTIONS[row % len(EMOTIONS)] / f"{row:06}.jpg" for row in range(count)]
    for row, path in enumerate(paths):
        if row < PICTURES:
            blobs = Image.fromarray(rng.integers(0, 256, (14, 14, 3), dtype=np.uint8))
            blobs.resize((SOURCE_SIZE, SOURCE_SIZE)).save(path, quality=90)
        else:
            path.hardlink_to(paths[row % PICTURES])
    return paths


def private_megabytes(pid: int) -> float:
    """Of the process and its descendants, without the pages that map files."""
    total = 0.0
    with suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            total += int(line.split()[1]) * 1024 / 1e6 if line.startswith(("RssAnon", "RssShmem")) else 0
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(private_megabytes(int(child)) for child in children.read_text().split())
    return total


def open_in_new_process(folder: Path, count: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [sys.executable, "-c", OPEN, str(folder / "images"), str(IMAGE_SIZE), str(count)]
    environment = os.environ | {"FERLAB_CACHE": str(folder / "cache")}
    peak = 0.0
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, private_megabytes(process.pid))
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"Opening {count:,} images failed.")
        return float(process.communicate()[0]), peak


def plain_seconds_per_image(paths: list[Path], output: Path) -> float:
    started = time.perf_counter()
    with output.open("wb") as file:
        for path in paths:
            with Image.open(path) as image:
                file.write(image.convert("RGB").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BOX).tobytes())
    return (time.perf_counter() - started) / len(paths)


def measure(count: int) -> Result:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        paths = write_tree(folder / "images", count)
        plain = plain_seconds_per_image(paths[:PLAIN_IMAGES], folder / "plain.bin")
        build_seconds, build_peak = open_in_new_process(folder, count)
        open_seconds, open_peak = sorted(open_in_new_process(folder, count) for _ in range(3))[1]
        return Result(count, build_seconds, max(build_peak, open_peak), open_seconds, plain * count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("small", type=int, nargs="?", default=30_000)
    parser.add_argument("large", type=int, nargs="?", default=300_000)
    arguments = parser.parse_args()
    print(f"{SOURCE_SIZE} px JPEGs to {IMAGE_SIZE} px RGB, {len(os.sched_getaffinity(0))} cores")
    print(" images  build s  images/s  x plain PIL  peak MB  cached open s")
    small, large = results = [measure(arguments.small), measure(arguments.large)]
    for result in results:
        print(
            f"{result.images:7,}  {result.build_seconds:7.1f}  {result.images / result.build_seconds:8,.0f}  "
            f"{result.plain_seconds / result.build_seconds:11.2f}  "
            f"{result.megabytes:7,.0f}  {result.open_seconds:13.2f}"
        )
    growth = (large.build_seconds / large.images) / (small.build_seconds / small.images)
    targets = [
        ("time per image, large over small", growth, MAX_GROWTH),
        ("peak MB, workers included", max(small.megabytes, large.megabytes), MAX_MEGABYTES),
        ("cached open in seconds", max(small.open_seconds, large.open_seconds), MAX_OPEN_SECONDS),
    ]
    for name, value, limit in targets:
        print(f"{name}: {value:.2f} (target under {limit}): {'met' if value < limit else 'MISSED'}")
    return int(any(value >= limit for _, value, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
