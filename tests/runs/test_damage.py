"""A damaged or foreign file in a run's folder gets a refusal that names it, and following the advice mends the run."""

import json
import shutil

import pytest

from ferlab import UserError
from ferlab.runs.sweep_record import read_sweep
from tests.recognizers.test_checkpoint import SPOILERS
from tests.tiny import table

OTHER_JSON = ("", '{"format": 1, "fini', "[]", "null", '{"format": 1}', '{"format": 7}', "[" * 100_000)


def unfinish(folder):
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"finished": False}))
    (folder / "metrics.json").unlink()


def test_a_run_goes_on_only_from_its_own_whole_checkpoints(train, tmp_path):
    other, run = train("seed=1", folder="other").folder, train().folder
    expected, best, last = (run / "predictions.csv").read_bytes(), run / "best.ckpt", run / "last.ckpt"
    unfinish(run)
    for path, spoil in (
        (last, SPOILERS["cut short"]),
        (last, SPOILERS["a pickle that calls a function"]),
        (last, lambda path: shutil.copy(best, path)),
        (last, lambda path: shutil.copy(other / "last.ckpt", path)),
        (best, SPOILERS["one bit flipped"]),
        (best, lambda path: path.unlink()),
    ):
        whole = path.read_bytes()
        spoil(path)
        with pytest.raises(UserError, match=rf"(?s){path.name} .*delete .*last\.ckpt"):
            train()
        path.write_bytes(whole)
    assert not (tmp_path / "ran").exists()
    last.unlink()
    assert (train().folder / "predictions.csv").read_bytes() == expected


def test_records_and_figures(train):
    first = train("experiment=svm")
    record, metrics, predictions = first.folder / "run.json", first.folder / "metrics.json", table(first)
    whole = json.loads(record.read_text())
    changed = [json.dumps(whole | change) for change in ({"code": []}, {"settings": []}, {"notices": None})]
    for text in (*OTHER_JSON, *changed):
        record.write_text(text)
        with pytest.raises(UserError, match=r"run\.json is damaged"):
            train("experiment=svm")
    with pytest.raises(UserError, match=r"run\.json is damaged"):
        train("experiment=svm", "checkpoints=[run]", folder="borrower")
    record.write_text(json.dumps(whole))
    metrics.write_text("{")
    with pytest.raises(UserError, match=r"metrics\.json is damaged.*delete it"):
        train("experiment=svm")
    metrics.unlink()
    assert table(train("experiment=svm")).equals(predictions)


def test_a_sweeps_record(tmp_path):
    job = {"folder": "seed_0-12345678", "overrides": [], "settings": {}}
    changes = {"folder": "../elsewhere-12345678"}, {"folder": 3}, {"overrides": None}, {"settings": []}
    for text in (*OTHER_JSON, *(json.dumps({"format": 1, "jobs": [job | change]}) for change in changes)):
        (tmp_path / "sweep.json").write_text(text)
        with pytest.raises(UserError, match=r"sweep\.json (is damaged|has format 7)"):
            read_sweep(tmp_path)
