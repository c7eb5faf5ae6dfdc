"""EDL-LRL's solver against the same ADMM written plainly: python -m benchmarks.edl_lrl

Needs SJAFFE.mat and SBU_3DFE.mat where `ferlab train` finds them. Where PyLDL (python-ldl) is installed, its SA-BFGS
stands beside them, and its six measures are compared with ours. Exits non-zero if a target is missed.
"""

import importlib.util
import sys
import time

import numpy as np
from scipy.special import softmax
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks import plain_admm
from ferlab.cli.compose import compose_config
from ferlab.data.cache import open_manifest
from ferlab.evaluation.measures import distribution_scores
from ferlab.solvers.edl_lrl import EdlLrl, group_by_labels

SPEEDUP = 5
SAME_OBJECTIVE = 1e-4  # ours may be this much higher, relatively
LINEAR = 2  # the most that the time per row may grow, from the smallest size to the largest


def timed(work, threads=(1, None)):
    """The best of one run on each number of threads, None being all: small products are often faster on one."""
    seconds = []
    for limit in threads:
        with threadpool_limits(limit):
            start = time.perf_counter()
            result = work()
            seconds.append(time.perf_counter() - start)
    return min(seconds), result


def race(X, D, scaling, lambda1):
    """The ratio of times for one fit, k-means included on both sides, and whether ours got as low."""
    ours_seconds, ours = timed(lambda: EdlLrl(scaling=scaling, lambda1=lambda1).fit(X, D))
    design, penalised = ours.scaler_(X), 1
    if ours.scaler_.centres:
        design, penalised = np.c_[design, np.ones(len(X))], np.r_[np.ones(X.shape[1]), 0][:, None]
    settings = lambda1, ours.lambda2, penalised
    plain_seconds, theta = timed(lambda: plain_admm.fit(design, D, group_by_labels(D, ours.n_groups, 0), *settings))
    reached, plain = ours.history_[-1].objective, plain_admm.objective(design, D, ours.groups_, theta, *settings)
    print(
        f"  scaling={scaling} lambda1={lambda1:.2g}: {ours_seconds:.3f} s to {reached:.5f}; "
        f"plain {plain_seconds:.3f} s to {plain:.5f}; {plain_seconds / ours_seconds:.1f}x"
    )
    return plain_seconds / ours_seconds >= SPEEDUP and reached <= plain * (1 + SAME_OBJECTIVE)


def beside_pyldl(X, D, held_X, held_D):
    from pyldl import metrics
    from pyldl.algorithms import SA_BFGS

    seconds, theirs = timed(lambda: SA_BFGS().fit(X, D))
    predicted = np.asarray(theirs.predict(held_X))
    scores = distribution_scores(predicted, held_D)
    names = {name: "kl_divergence" if name == "kl" else name for name in scores}
    gap = max(abs(scores[ours] - getattr(metrics, name)(held_D, predicted)) for ours, name in names.items())
    print(f"  PyLDL's SA-BFGS: {seconds:.2f} s, KL {scores['kl']:.4f}. Its six measures are within {gap:.0e} of ours.")
    return gap < 1e-6


def on_real_data(name):
    manifest = open_manifest(compose_config([f"dataset={name}"]).dataset)
    X, held_X, D, held_D = train_test_split(manifest.features, manifest.distributions, test_size=0.1, random_state=0)
    seconds, chosen = timed(lambda: EdlLrl().fit(X, D), threads=[None])
    print(
        f"{name}, {len(X):,} rows. With the search: {seconds:.2f} s, KL {-chosen.score(held_X, held_D):.4f} on a tenth."
    )
    met = race(X, D, chosen.scaling_, chosen.lambda1_)
    # For information: heavy ridges, under which plain L-BFGS also needs few steps.
    race(X, D, "standard", 3.0)
    race(X, D, "none", 1e-3)
    return met & (beside_pyldl(X, D, held_X, held_D) if importlib.util.find_spec("pyldl") else True)


def scales_linearly():
    rng, per_row = np.random.default_rng(0), []
    mixing, weights = rng.normal(size=(243, 243)) * np.logspace(0, -2, 243)[:, None], rng.normal(size=(243, 6)) / 100
    for rows in (2_500, 25_000, 250_000):
        X = rng.normal(size=(rows, 243)) @ mixing
        D = softmax(X @ weights + rng.normal(0, 0.3, (rows, 6)), axis=1)
        seconds, _ = timed(lambda X=X, D=D: EdlLrl(scaling="standard", lambda1=1).fit(X, D))
        per_row.append(seconds / rows)
        print(f"{rows:,} generated rows: {seconds:.3f} s, {1e6 * per_row[-1]:.1f} µs a row")
    return per_row[-1] <= LINEAR * per_row[0]


if __name__ == "__main__":
    met = [on_real_data("sjaffe"), on_real_data("sbu3dfe"), scales_linearly()]
    sys.exit(0 if all(met) else "A target was missed.")
