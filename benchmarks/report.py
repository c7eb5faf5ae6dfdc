"""`ferlab report` against pandas and scipy.stats.bootstrap: python -m benchmarks.report

On made-up sweeps of FER2013's size. The plain script only finds the differences from the winner, and writes no file.
Exits non-zero if the target is missed.
"""

import contextlib
import io
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from ferlab.cli.report_command import report
from ferlab.reports.comparison.bootstrap import RESAMPLES
from tests.reports.comparison.folders import write_sweep

SPEEDUP = 2
ROWS = 3589


def plain(sweep):
    right, validation = {}, {}
    for folder in sweep.glob("job*"):
        settings = json.loads((folder / "run.json").read_text())["settings"]
        point, table = (settings["loss.s"], settings["loss.m"]), pd.read_csv(folder / "predictions.csv")
        table = table[table["split"] == "test"]
        right.setdefault(point, []).append(table["label"] == table["prediction"])
        validation.setdefault(point, []).append(json.loads((folder / "metrics.json").read_text())["val/accuracy"])
    winner = np.mean(right.pop(max(validation, key=lambda point: np.mean(validation[point]))), axis=0)
    gaps = [np.mean(seeds, axis=0) - winner for seeds in right.values()]
    return [stats.bootstrap([gap], np.mean, n_resamples=RESAMPLES, method="percentile", rng=0) for gap in gaps]


def timed(work):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        work()
    return time.perf_counter() - start


def race(seeds):
    rng = np.random.default_rng(0)
    points = [f"loss.s={s} loss.m=0.{m} seed={seed}" for s in range(1, 7) for m in range(1, 7) for seed in range(seeds)]
    jobs = {point: {"val": rng.normal(0.6, 0.01), "test": rng.normal(0.6, 0.01), "rows": ROWS} for point in points}
    with tempfile.TemporaryDirectory() as name:
        sweep = write_sweep(Path(name), jobs)
        ours, theirs = timed(lambda: report([sweep], sweep)), timed(lambda: plain(sweep))
    print(f"{len(jobs)} runs: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}x (target {SPEEDUP}x)")
    return theirs / ours


if __name__ == "__main__":
    sys.exit(min(race(1), race(10)) < SPEEDUP)
