"""Run folders and sweeps, written directly."""

import csv
import json
import shlex
import zlib

import numpy as np
import pandas as pd

from ferlab.cli.report_command import report
from ferlab.evaluation.predictions import write_predictions

CLASSES = np.array(["neutral", "happiness", "sadness"], dtype=object)
LOSSES = {
    "cosine": {"loss._target_": "ferlab.losses.Cosine", "loss.s": 20.0, "loss.m": 0.35, "loss.weight": 0.01},
    "island": {"loss._target_": "ferlab.losses.Island", "loss.weight": 0.01, "loss.pair_weight": 10.0},
    "softmax": {"loss._target_": "ferlab.losses.Softmax"},
}
EXPERIMENTS = {
    "fast": {"backbone._target_": "ferlab.backbones.Quick", "length.0": "12 epochs", "optimizer.lr": 0.04},
    "best": {"backbone._target_": "ferlab.backbones.Wide", "length.0": "90 epochs", "batch_size": 512},
    "edl_lrl": {"method._target_": "ferlab.methods.EdlLrl"},
}
INCIDENTAL = ("output_dir", "logger", "score_test", "dataset.root", "trainer.devices")


def settings_of(overrides):
    """A small stand-in for Hydra's composing."""
    typed = dict(override.lstrip("+").split("=", 1) for override in overrides)
    dataset = typed.pop("dataset", "fer2013")
    settings = {"method._target_": "ferlab.methods.Classifier", "backbone._target_": "ferlab.backbones.MiniXception"}
    settings |= {"dataset._target_": f"ferlab.data.readers.{dataset}.read", "optimizer.lr": 0.01, "augment.flip": 0.5}
    settings |= {"seed": 0, "length.0": "10000 steps", "batch_size": 128, "select": "accuracy", "protocol": "strict"}
    settings |= {"split_seed": 0, "data fingerprint": f"{zlib.crc32(dataset.encode()):08x}"}
    settings |= LOSSES[typed.pop("loss", "cosine")] | EXPERIMENTS.get(typed.pop("experiment", None), {})
    if steps := typed.pop("trainer.max_steps", None):
        settings["length.0"] = f"{steps} steps"
    if typed.get("protocol") == "paper":
        settings |= {"paper.select_on_test": True, "paper.share_subjects": False}
    return settings | {
        key: type(settings.get(key, ""))(text) if key not in ("fold", "folds") else int(text)
        for key, text in typed.items()
        if key not in INCIDENTAL
    }


def write_run(
    folder, *overrides, val=0.6, test=0.6, rows=120, subjects=0, record=None, figures=None, settings=None, **facts
):
    """`val` and `test` are accuracies, met to the row, or lists of them by fold. `subjects` is how many a fold has."""
    settings = settings_of(overrides) | (settings or {})
    dataset, count = settings["dataset._target_"].split(".")[-2], settings.get("folds")
    on_test = settings.get("paper.select_on_test")
    splits = ["val"] * (not on_test) + ["test"] * ("score_test=false" not in overrides)
    folds = [settings["fold"]] if "fold" in settings else list(range(count)) if count else [None]
    rng = np.random.default_rng(zlib.crc32(json.dumps(settings).encode()))
    labels = {"data/synthetic": dataset == "demo", "protocol": settings["protocol"]}
    tables, scores = [], []
    for fold in folds:
        shares = {
            split: np.broadcast_to(share, count or 1)[fold or 0] for split, share in (("val", val), ("test", test))
        }
        parts = {split: _predictions(rng, split, shares[split], rows, fold, subjects) for split in splits}
        scores.append({"parameters": 66288, "train/seconds": 60.0} | _scores(parts) | (figures or {}))
        tables.append(pd.concat(parts.values()))
        _write(folder / f"fold_{fold}" if len(folds) > 1 else folder, tables[-1], scores[-1] | labels)
    if len(folds) > 1:
        table, each = pd.concat(tables), pd.DataFrame(scores)
        merged = {
            key: float(each[key].sum() if key.endswith(("count", "seconds")) else each[key].mean()) for key in each
        }
        _write(folder, table[table["split"] == splits[-1]], merged | {"folds": count} | labels)
    split = f"{count} folds of all rows, grouped by subject" if count else "the data set's own rows"
    facts = {
        "split": split + "; validated on the test rows" * bool(on_test),
        "hardware": "x86_64 CPU, 2 threads",
    } | facts
    run = {"format": 1, "finished": True, "identity": "0", "code": ["c0de"], "dataset": dataset, "facts": facts}
    run |= {"command": shlex.join(["ferlab", "train", *overrides, f"output_dir={folder}"]), "notices": []}
    run |= {"classes": list(CLASSES), "settings": settings}
    (folder / "run.json").write_text(json.dumps(run | (record or {})))
    return folder


def write_sweep(folder, jobs):
    """`jobs` maps overrides to `write_run`'s arguments, to an error, or to None for a job that never started."""
    listed = []
    for number, (line, outcome) in enumerate(jobs.items()):
        overrides, error = shlex.split(line), outcome if isinstance(outcome, str) else None
        listed.append(
            {"folder": f"job{number}", "overrides": overrides, "settings": settings_of(overrides), "error": error}
        )
        if isinstance(outcome, dict):
            write_run(folder / f"job{number}", *overrides, **outcome)
    folder.mkdir(exist_ok=True)
    (folder / "sweep.json").write_text(json.dumps({"format": 1, "jobs": listed}))
    return folder


def reported(*inputs, metric=None):
    """Report into the first input, and return the CSV's rows."""
    report(list(inputs), inputs[0], metric)
    with (inputs[0] / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _predictions(rng, split, share, rows, fold, subjects):
    labels = np.minimum(np.arange(rows) % 6, 2)
    hardness = np.linspace(0, 4, rows) + rng.normal(size=rows)  # runs tend to fail on the same rows
    right = hardness.argsort().argsort() < round(share * rows)
    predicted = np.where(right, labels, (labels + rng.integers(1, 3, rows)) % 3)
    table = pd.DataFrame({"id": [f"{split}{fold}/{row}" for row in range(rows)], "split": split})
    table = table.assign(
        label=CLASSES[labels], prediction=CLASSES[predicted], **({} if fold is None else {"fold": fold})
    )
    table[list(CLASSES)] = 0.1 + 0.7 * np.eye(3)[predicted]
    people = {"subject": [f"{split}{fold}-{row * subjects // rows}" for row in range(rows)]} if subjects else {}
    return table.assign(**people, kl=np.where(right, 0.02, 0.1))


def _scores(parts):
    scores = {}
    for split, table in parts.items():
        right = table["label"] == table["prediction"]
        true, guessed, hits = (
            table["label"].value_counts(),
            table["prediction"].value_counts(),
            right.groupby(table["label"]).sum(),
        )
        found = {"accuracy": right.mean(), "count": len(table), "kl": table["kl"].mean()}
        found |= {
            "mean_class_accuracy": (hits / true).mean(),
            "macro_f1": (2 * hits / true.add(guessed, fill_value=0)).mean(),
        }
        found["nll"] = -np.log(np.where(right, 0.8, 0.1)).mean()
        scores |= {f"{split}/{name}": float(value) for name, value in found.items()}
    return scores


def _write(folder, table, metrics):
    write_predictions(folder / "predictions.csv", table)
    (folder / "metrics.json").write_text(json.dumps(metrics))
