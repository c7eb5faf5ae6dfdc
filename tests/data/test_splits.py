from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ferlab import UserError
from ferlab.data.splits import Protocol, make_splits
from tests.data.fakes import fake_dataset

LABELS = np.arange(600) % 3


def split(dataset, seed=0, folds=None, fold=None, **paper):
    return make_splits(dataset, Protocol(seed=seed, folds=folds, fold=fold, **paper))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32 - 1), st.integers(12, 40), st.integers(2, 6))
def test_folds_share_no_row_person_or_image(seed, people, folds):
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(people), rng.integers(1, 12, people))
    images = np.arange(len(subjects))
    images[rng.integers(len(images), size=2)] = -1  # one picture under two names, perhaps of two people
    labels = np.append(rng.integers(0, 4, len(subjects) - 1), 3)
    splits = split(fake_dataset(labels, subjects=subjects, images=images), seed, folds).each
    assert sorted(np.concatenate([each.test for each in splits])) == list(range(len(labels)))
    for each in splits:
        parts = each.train, each.val, each.test
        assert all(map(len, parts))
        assert sum(map(len, parts)) == len(labels)
        for one, other in combinations(parts, 2):
            assert not set(subjects[one]) & set(subjects[other])
            assert not set(images[one]) & set(images[other])


def test_an_official_split_is_kept():
    (only,) = split(fake_dataset(LABELS, splits=["train"] * 400 + ["val"] * 100 + ["test"] * 100)).each
    assert [part.tolist() for part in (only.train, only.val, only.test)] == [
        list(range(*ends)) for ends in ((0, 400), (400, 500), (500, 600))
    ]


@pytest.mark.parametrize("held_out", ["test", "val"])
def test_validation_is_a_stratified_tenth_of_training(held_out):
    labels = np.array([0] * 400 + [1] * 80 + [2] * 20 + [0] * 100)
    (only,) = split(fake_dataset(labels, splits=["train"] * 500 + [held_out] * 100)).each
    assert only.test.tolist() == list(range(500, 600))
    assert np.bincount(labels[only.val]).tolist() == [40, 8, 2]
    assert sorted([*only.train, *only.val]) == list(range(500))


def test_known_subjects_and_no_split_mean_ten_even_folds():
    splits = split(fake_dataset(LABELS, subjects=np.arange(600) // 15)).each
    assert [len(each.test) for each in splits] == [60] * 10


def test_unknown_subjects_mean_one_split_and_a_notice():
    splits = split(fake_dataset(LABELS))
    assert [(len(each.train), len(each.val), len(each.test)) for each in splits.each] == [(432, 48, 120)]
    assert "Subjects are unknown" in splits.notices[0]


def test_one_fold_is_that_fold_of_the_whole():
    dataset = fake_dataset(LABELS, subjects=np.arange(600) // 15)
    (alone,), among = split(dataset, fold=3).each, split(dataset).each[3]
    assert (alone.fold, alone.val.tolist(), alone.test.tolist()) == (3, among.val.tolist(), among.test.tolist())


def test_the_split_follows_its_seed_and_never_changes():
    dataset = fake_dataset(np.arange(20) % 2)
    assert split(dataset, 0).each[0].test.tolist() != split(dataset, 1).each[0].test.tolist()
    # Pinned: stored runs and published figures depend on it.
    assert split(dataset, 0).each[0].test.tolist() == [4, 5, 12, 15]


def test_folds_of_an_official_split_leave_its_test_rows_alone():
    splits = split(fake_dataset(LABELS, splits=["train"] * 500 + ["test"] * 100), folds=5).each
    assert max(rows.max() for each in splits for rows in (each.train, each.val, each.test)) == 499


def test_the_papers_protocols_are_labelled():
    dataset = fake_dataset(LABELS, subjects=np.arange(600) // 15)
    splits = split(dataset, select_on_test=True, share_subjects=True)
    assert np.array_equal(splits.each[0].val, splits.each[0].test)
    assert [notice.partition(" (")[0] for notice in splits.notices] == ["Selected on test", "People are shared"]


@pytest.mark.parametrize(
    ("columns", "protocol", "message"),
    [
        ({"splits": ["train", "test"] * 300, "subjects": np.arange(600) // 15}, {}, "show a person who is also"),
        ({"splits": ["test"] * 600}, {}, "train_on="),
        ({"subjects": np.arange(600) // 300}, {}, "too few subjects"),
        ({"subjects": np.arange(600) // 100}, {"folds": 7}, "more than the 6 subjects"),
        ({"subjects": np.arange(600) // 15}, {"fold": 10}, "count from 0 to 9"),
        ({"splits": ["train", "test"] * 300}, {"fold": 1}, "has its own split"),
    ],
)
def test_refusals(columns, protocol, message):
    with pytest.raises(UserError, match=message):
        split(fake_dataset(LABELS, **columns), **protocol)
