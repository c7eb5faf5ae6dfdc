"""What was stored in format 1 must keep opening."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ferlab
from ferlab.runs.evaluation.folder import read_rival
from ferlab.runs.sweep_record import read_sweep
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


def test_a_sweeps_models_and_an_export_predict_as_they_did(tmp_path):
    faces = write_faces(tmp_path / "faces")
    fast, fer_am = (STORED / "sweep" / job.folder for job in read_sweep(STORED / "sweep"))
    for model, run in ((fast, fast), (fer_am, fer_am), (STORED / "fast.onnx", fast)):
        stored = pd.read_csv(run / "predictions.csv")
        found = ferlab.predict(list(faces[stored.id]), checkpoint=model, cropped=True)
        predicted = pd.DataFrame([face.probabilities for face in found])
        np.testing.assert_allclose(predicted, stored[predicted.columns], atol=1e-4)


def test_a_sweep_is_reported():
    subprocess.run([sys.executable, "-m", "ferlab", "report", f"input={STORED / 'sweep'}", "output=out"], check=True)
    assert len(pd.read_csv("out/results.csv")) == 2


def test_an_evaluation_can_be_compared_with():
    assert len(read_rival(STORED / "evaluation", {"seed": 0})[0]) == 3 * 6  # clean and two blurs
