import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import ferlab
from ferlab.data.readers import demo
from ferlab.runs import borrowing
from tests.data import layouts
from tests.tiny import noise, table


@pytest.mark.parametrize("refit", [False, True])
def test_it_decides_as_scikit_learns_pipeline_on_the_same_features(train, refit):
    result, drawn = train("experiment=svm", f"refit={refit}"), demo.read(subjects=14, images_per_subject=7)
    model, rows = ferlab.load(result.folder / "best.ckpt"), table(result)
    faces = torch.from_numpy(np.stack([model.preprocessings[0](face) for face in drawn.pixels]))
    features, test = model.embeddings(faces).double().numpy(), pd.Index(drawn.ids).isin(rows.id[rows.split == "test"])
    fitted = ~test if refit else ~pd.Index(drawn.ids).isin(rows.id)
    theirs = make_pipeline(StandardScaler(), LinearSVC(C=0.001, dual=False)).fit(features[fitted], drawn.labels[fitted])
    varied = np.ptp(features[fitted], axis=0) > 0
    margins = theirs.decision_function(np.where(varied, features, features[fitted][0])[test])
    np.testing.assert_allclose(model(faces[test]).detach(), margins, atol=1e-3)


def test_a_borrowed_checkpoint_is_vetted_for_all_folds_from_one_load(train, tmp_path, monkeypatch):
    layouts.class_folders(tmp_path / "own", {"sad": "sadness", "angry": "anger"}, per_class=8, image=noise(0))
    train("dataset=folder", "dataset.root=own", "dataset.cropped=true", folder="elsewhere")
    loads, load = [], borrowing.load_checkpoint
    monkeypatch.setattr(borrowing, "load_checkpoint", lambda path: loads.append(path) or load(path))
    train("experiment=svm", "checkpoints=[elsewhere]", "folds=4")
    assert len(loads) == 1 + 1 + 4  # to see whether it uses landmarks, to vet it, and to fit each fold
