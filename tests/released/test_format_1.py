"""What the first release stored must keep opening."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import ferlab
from tests.released.recipes import DATA, NETWORK, write_faces

STORED = Path(__file__).parent / "format_1"


def test_a_checkpoint_with_every_kind_of_model_predicts_as_it_did(tmp_path):
    faces, stored = write_faces(tmp_path / "faces"), pd.read_csv(STORED / "fused_predictions.csv")
    recognizer = ferlab.load(STORED / "fused.ckpt")
    predicted = pd.DataFrame(recognizer.predict(faces[stored.id]))
    np.testing.assert_allclose(predicted, stored[list(recognizer.classes)], atol=1e-4)


def test_a_broken_run_continues(tmp_path, capsys):
    write_faces(tmp_path / "faces")
    shutil.copytree(STORED / "broken", "broken")
    assert ferlab.train(*DATA, *NETWORK, "output_dir=broken").metrics["train/steps"] == 12
    assert "from step 6 of 12" in capsys.readouterr().err
