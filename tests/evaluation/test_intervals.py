import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp

from ferlab.evaluation.intervals import accuracy_estimate, change_estimate, mean_estimate, share_estimate


@pytest.mark.parametrize(("correct", "count"), [(0, 9), (30, 41), (12, 12), (1, 1)])
def test_independent_rows_get_wilsons_interval(correct, count):
    estimate = share_estimate(np.arange(count) < correct, np.arange(count))
    assert estimate[1:] == pytest.approx(tuple(binomtest(correct, count).proportion_ci(method="wilson")))


def test_copies_of_rows_do_not_narrow_an_interval():
    right, ids = np.arange(400) < 300, np.arange(400)
    assert share_estimate(np.tile(right, 10), np.tile(ids, 10)) == pytest.approx(share_estimate(right, ids), abs=1e-3)


def test_people_who_score_alike_count_for_no_more_than_their_samples():
    rows = pd.DataFrame({"id": range(14), "subject": [*"ab"] * 7, "label": 1, "prediction": np.arange(14) < 2})
    wilson = tuple(binomtest(2, 14).proportion_ci(method="wilson"))
    assert accuracy_estimate(pd.concat([rows, rows]))[1:] == pytest.approx(wilson)


def test_clusters_of_one_size_give_students_interval_on_their_means():
    values = np.random.default_rng(0).normal(size=(12, 5))
    expected = ttest_1samp(values.mean(1), 0).confidence_interval()
    assert mean_estimate(values.ravel(), np.arange(12).repeat(5))[1:] == pytest.approx(tuple(expected))
    assert mean_estimate([1, 2], ["a", "a"]) is None


def test_intervals_cover_the_truth_when_people_differ():
    rng, people, hits = np.random.default_rng(0), np.arange(12).repeat(20), []
    for _ in range(600):
        skill = rng.beta(3, 2, 12)[people]  # 0.6 on average
        before, after = rng.random(240) < skill, rng.random(240) < skill / 2
        estimates = share_estimate(before, people), change_estimate(after, before, people)
        naive = share_estimate(before, np.arange(240))
        hits.append(
            [each.low < truth < each.high for each, truth in zip((*estimates, naive), (0.6, -0.3, 0.6), strict=True)]
        )
    share, change, unclustered = np.mean(hits, axis=0)
    assert 0.93 < share < 0.98
    assert 0.93 < change < 0.98
    assert unclustered < 0.8


def test_a_few_rows_that_agree_prove_no_equality():
    same = change_estimate([1] * 10, [1] * 10, range(10))
    assert same.low < -0.2 < 0.2 < same.high
