import numpy as np
import pytest
import torch
from scipy import special, stats
from scipy.spatial import distance
from sklearn import metrics as sklearn

from ferlab.evaluation import distributions
from ferlab.evaluation.calibration import fit_temperature
from ferlab.evaluation.measures import distribution_scores
from ferlab.evaluation.metrics import calibration_scores, label_scores, mean_over_folds


def guesses(seed, rows=300):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.full(5, 0.5), rows), rng.integers(0, 4, rows)  # the last class is absent


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(3))
def test_scores_match_scikit_learn(seed):
    probabilities, labels = guesses(seed)
    predicted = probabilities.argmax(1)
    assert label_scores(probabilities, labels) == pytest.approx(
        {
            "accuracy": sklearn.accuracy_score(labels, predicted),
            "mean_class_accuracy": sklearn.balanced_accuracy_score(labels, predicted),
            "macro_f1": sklearn.f1_score(labels, predicted, labels=range(4), average="macro"),
        }
    )
    nll = sklearn.log_loss(labels, probabilities, labels=range(5))
    assert calibration_scores(probabilities, labels)["nll"] == pytest.approx(nll)


def test_calibration_error_by_plain_binning():
    probabilities, labels = guesses(0)
    confidence, right = probabilities.max(1), probabilities.argmax(1) == labels
    bins = (confidence * 15).astype(int)
    expected = sum(abs((right - confidence)[bins == each].sum()) for each in range(15)) / len(labels)
    assert calibration_scores(probabilities, labels)["ece"] == pytest.approx(expected, abs=1e-6)


def test_temperature_undoes_a_scale():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 5))
    one_hot = rng.multinomial(1, special.softmax(logits, axis=1))
    assert fit_temperature(7 * logits, one_hot) == pytest.approx(7, rel=0.05)


def test_a_few_right_rows_do_not_make_it_certain():
    logits = 5 * np.eye(4)
    assert special.softmax(logits / fit_temperature(logits, np.eye(4)), axis=1).max() < 0.9


def test_distribution_scores_match_scipy():
    predicted, true = guesses(0, 20)[0], guesses(1, 20)[0]
    formulas = {
        "chebyshev": distance.chebyshev,
        "clark": lambda d, p: np.sqrt(sum((a - b) ** 2 / (a + b) ** 2 for a, b in zip(d, p, strict=True))),
        "canberra": distance.canberra,
        "kl": stats.entropy,
        "cosine": lambda d, p: 1 - distance.cosine(d, p),
        "intersection": lambda d, p: 1 - distance.cityblock(d, p) / 2,
    }
    expected = {name: np.mean(list(map(formula, true, predicted))) for name, formula in formulas.items()}
    assert distribution_scores(predicted, true) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["Chebyshev", "Clark", "Canberra", "Kl", "Cosine", "Intersection"])
def test_each_torchmetric_averages_over_uneven_batches(name):
    predicted, true, metric = guesses(0, 20)[0], guesses(1, 20)[0], getattr(distributions, name)()
    for rows in (slice(3), slice(3, None)):
        metric.update(torch.tensor(predicted[rows]), torch.tensor(true[rows]))
    assert metric.compute().item() == pytest.approx(distribution_scores(predicted, true)[name.lower()])


def test_zeros_on_both_sides_agree():
    same = np.array([[0.5, 0.5, 0]])
    expected = {"chebyshev": 0, "clark": 0, "canberra": 0, "kl": 0, "cosine": 1, "intersection": 1}
    assert distribution_scores(same, same) == pytest.approx(expected)


def test_folds_average_scores_and_add_counts():
    folds = [{"test/accuracy": 0.5, "test/count": 10}, {"test/accuracy": 0.7, "test/count": 30}]
    expected = {"test/accuracy": 0.6, "test/count": 40, "test/accuracy_std": 0.02**0.5, "folds": 2}
    assert mean_over_folds(folds) == pytest.approx(expected)


def test_distribution_scores_are_pyldls_also_with_zeros():
    true = np.array([[0.5, 0.5, 0, 0], [0.1, 0.2, 0.3, 0.4], [1, 0, 0, 0]])
    predicted = np.array([[0.4, 0.3, 0.3, 0], [0.25, 0.25, 0.25, 0.25], [0.7, 0.1, 0.15, 0.05]])
    # What python-ldl 0.1.2 gives. benchmarks/edl_lrl.py asks it afresh, as it is too heavy to install for one test.
    pyldl = {"chebyshev": 0.25, "clark": 1.0950823978, "canberra": 1.7996475202, "kl": 0.2766998889}
    assert distribution_scores(predicted, true) == pytest.approx(
        pyldl | {"cosine": 0.9092791333, "intersection": 11 / 15}
    )
