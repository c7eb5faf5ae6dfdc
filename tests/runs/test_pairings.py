"""A few of the pairs that `python -m benchmarks.pairings` tries in full."""

import pytest

from benchmarks.pairings import cover, refusal, write_data


@pytest.fixture(scope="module", autouse=True)
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_data(root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FERLAB_DATA", str(root))
        yield


@pytest.mark.parametrize("recipe", ["fast", "tiny", "best", "bundled", "finetune"])
def test_our_recipes_train(recipe):
    assert refusal([f"experiment={recipe}"]) is None


def test_each_pair_trains_or_is_refused_with_a_reason():
    verdicts = cover([["experiment=svm", "method=spam_cnn"], ["dataset=sjaffe", "dataset=table"], ["loss=kl"]])
    refused = {" ".join(sorted(pair)): reason for pair, reason in verdicts.items() if reason}
    assert len(verdicts) == 8
    reasons = {
        "experiment=svm loss=kl": "no use for loss=",
        "dataset=sjaffe method=spam_cnn": "features and no images",
        "dataset=sjaffe loss=kl": "features and no images",
        "dataset=table loss=kl": "learns vote distributions",
    }
    assert set(refused) == set(reasons)
    assert all(words in refused[pair] for pair, words in reasons.items())
