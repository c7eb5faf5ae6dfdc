import csv
from dataclasses import replace

import numpy as np
from scipy.stats import entropy

from ferlab.evaluation.predictions import predictions_table, read_predictions, write_predictions
from tests.data.fakes import fake_dataset


def test_users_text_stays_text_and_comes_back_whole(tmp_path):
    ids = ["=1+1", "@sum", "'quoted", "007", "NA", 'a,"b"', "笑顔"]
    manifest = fake_dataset([0, 1, 0, 1, 0, 1, 0], ids=ids, classes=("-1", "nan")).manifest
    table = predictions_table(manifest, "test", np.tile([0.25, 0.75], (7, 1)), fold=None)
    write_predictions(tmp_path / "p.csv", table)
    with (tmp_path / "p.csv").open(encoding="utf-8") as file:
        assert not any(cell.startswith(("=", "@", "-", "+")) for row in csv.reader(file) for cell in row)
    assert read_predictions(tmp_path / "p.csv").to_dict("list") == table.to_dict("list")


def test_subjects_and_divergences_follow_the_documented_columns(tmp_path):
    plain = fake_dataset([0, 1], classes=("fear", "anger")).manifest
    votes, guesses = np.array([[1, 0], [0.3, 0.7]]), np.array([[0.6, 0.4], [0.5, 0.5]])
    rows = replace(plain, subjects=np.array(["007", "=x"], dtype=object), distributions=votes)
    write_predictions(tmp_path / "p.csv", predictions_table(rows, "test", guesses, fold=None))
    table = read_predictions(tmp_path / "p.csv")
    assert list(table) == [*predictions_table(plain, "test", guesses, fold=None), "subject", "kl"]
    assert list(table["subject"]) == ["007", "=x"]
    np.testing.assert_allclose(table["kl"], entropy(votes, guesses, axis=1), rtol=1e-6)
