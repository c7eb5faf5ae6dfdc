"""The statistics, against SciPy and scikit-learn, and by simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

from ferlab.evaluation.intervals import change_estimate
from ferlab.evaluation.predictions import read_predictions
from ferlab.reports.comparison.bootstrap import ALPHA, resample, seeds_differ
from tests.reports.comparison.folders import reported, write_run

SIMULATIONS = 2000
SLACK = 0.005 + 2.5 * np.sqrt(ALPHA * (1 - ALPHA) / SIMULATIONS)  # for the approximation, and for chance


def simulate(rng, accuracies, people):
    """People differ in their number of rows and in how hard they are, and each model has people it is good at."""
    rows = rng.integers(10, 30, (people, 1))
    chances = accuracies + rng.uniform(-0.15, 0.15, (people, 1)) + rng.uniform(-0.15, 0.15, (people, len(accuracies)))
    right = rng.binomial(rows, chances)
    return np.stack([right, np.broadcast_to(rows, right.shape)], axis=-1)[:, :, None].astype(float), right.sum(
        0
    ) / rows.sum()


@pytest.mark.parametrize("people", [10, 100])
def test_intervals_cover_the_truth_19_times_in_20(people):
    rng, own, paired = np.random.default_rng(people), [], []
    for _ in range(SIMULATIONS):
        sums, scores = simulate(rng, np.array([0.6, 0.65]), people)
        draws = resample(sums, 200)
        first, gap = draws.estimate(scores[0], 0), draws.estimate(scores[1] - scores[0], 1, minus=0)
        own.append(first.low < 0.6 < first.high)
        paired.append(gap.low < 0.05 < gap.high)
    assert [np.mean(own), np.mean(paired)] == pytest.approx([1 - ALPHA] * 2, abs=SLACK)


@pytest.mark.parametrize("picked_here", [False, True])
def test_equal_models_are_told_apart_in_1_report_of_20_at_most(picked_here):
    rng, corrected, plain = np.random.default_rng(0), [], []
    for _ in range(SIMULATIONS):
        sums, scores = simulate(rng, np.full(6, 0.6), 30)
        draws, reference = resample(sums, 200), scores.argmax() if picked_here else 0
        for alarms, family in ((corrected, 15 if picked_here else 5), (plain, 1)):
            found = [draws.estimate(scores[at] - scores[reference], at, reference, family) for at in range(6)]
            assert all((each.p < ALPHA) == (each.low > 0 or each.high < 0) for each in found)
            alarms.append(any(each.p < ALPHA for each in found))
    assert 0.01 < np.mean(corrected) < ALPHA + SLACK
    assert np.mean(plain) > 0.12


def test_equal_clusters_give_the_paired_t_test():
    scores = np.random.default_rng(0).normal([0.6, 0.63], 0.05, (12, 2))
    draws = resample(np.stack([scores, np.ones_like(scores)], axis=-1)[:, :, None], 20_000)
    ours, theirs = draws.estimate(np.diff(scores).mean(), 1, minus=0), stats.ttest_rel(scores[:, 1], scores[:, 0])
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval(), abs=1e-3)
    assert ours.p == pytest.approx(theirs.pvalue, rel=0.1)


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("accuracy", lambda true, guess: np.mean(true == guess)),
        ("nll", lambda true, guess: -np.log(np.where(true == guess, 0.8, 0.1)).mean()),
        ("kl", lambda true, guess: np.where(true == guess, 0.02, 0.1).mean()),
        ("mean_class_accuracy", balanced_accuracy_score),
        ("macro_f1", lambda true, guess: f1_score(true, guess, average="macro")),
    ],
)
def test_intervals_match_scipys_bootstrap_of_subjects(tmp_path, metric, score):
    folders = [
        write_run(tmp_path / loss, f"loss={loss}", val=share, test=share, rows=600, subjects=100)
        for loss, share in (("cosine", 0.7), ("island", 0.6))
    ]
    winner, other = (read_predictions(folder / "predictions.csv").query("split == 'test'") for folder in folders)
    true, *guesses = (
        np.unique(column, return_inverse=True)[1].reshape(100, 6)
        for column in (winner["label"], winner["prediction"], other["prediction"])
    )

    def both(people):
        first, second = (score(true[people].ravel(), guess[people].ravel()) for guess in guesses)
        return second, second - first

    theirs = stats.bootstrap([np.arange(100)], both, n_resamples=400, method="percentile", rng=0, vectorized=False)
    row = reported(tmp_path, metric=metric)[1]
    assert [float(row[f"test/{key}"]) for key in (metric, "difference")] == pytest.approx(both(np.arange(100)))
    widths = [float(row[f"test/{key}high"]) - float(row[f"test/{key}low"]) for key in ("", "difference_")]
    assert widths == pytest.approx(2 * 1.96 * theirs.standard_error, rel=0.1)


@pytest.mark.parametrize(("lost", "verdict"), [(0, "indistinguishable"), (4, "indistinguishable"), (8, "worse")])
def test_few_disagreements_get_mcnemars_verdict_and_the_interval_of_eval(tmp_path, lost, verdict):
    assert (stats.binomtest(lost, lost or 1).pvalue < ALPHA) == (verdict == "worse")
    write_run(tmp_path / "a", "loss=cosine", val=0.9, test=1, rows=100)
    write_run(tmp_path / "b", "loss=island", test=1 - lost / 100, rows=100)
    row, theirs = reported(tmp_path)[1], change_estimate(np.arange(100) >= lost, [1] * 100, range(100))
    assert row["test/verdict"] == verdict
    assert [float(row[f"test/difference_{end}"]) for end in ("low", "high")] == pytest.approx(theirs[1:], abs=0.003)


def test_the_seeds_test_is_welchs():
    rng = np.random.default_rng(0)
    samples = [(list(rng.normal(0, 1, 3)), list(rng.normal(3, 2, 4))) for _ in range(60)]
    verdicts = [seeds_differ(*pair) for pair in samples]
    assert verdicts == [stats.ttest_ind(*pair, equal_var=False).pvalue < ALPHA for pair in samples]
    assert 10 < sum(verdicts) < 50
