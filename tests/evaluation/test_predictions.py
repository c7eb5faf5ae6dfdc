import csv

import numpy as np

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
