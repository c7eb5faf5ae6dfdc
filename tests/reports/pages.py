"""Made-up run folders, and a reader for the pages written from them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
import pandas as pd
from scipy.special import softmax

from ferlab.emotions import EMOTIONS
from ferlab.evaluation.predictions import predictions_table, write_predictions
from ferlab.files import write_json
from tests.data.fakes import fake_dataset


def make_run(folder, *, classes=EMOTIONS[:7], count=400, metrics=None, **record):
    """Write the files that every run has, and return its test predictions."""
    rng = np.random.default_rng(0)
    labels = rng.integers(len(classes), size=count)
    splits = rng.choice(["val", "test"], count)
    probabilities = softmax(2.2 * np.eye(len(classes))[labels] + rng.normal(size=(count, len(classes))), axis=1)
    rows = fake_dataset(labels, classes=tuple(classes)).manifest
    table = predictions_table(rows, "test", probabilities, fold=None).assign(split=splits)
    run = {"format": 1, "name": "demo-mini_xception-cosine-1a2b3c4d", "command": "ferlab train loss=cosine"}
    run |= {"identity": "1a2b3c4d", "dataset": "demo", "fingerprint": "5e6f7a8b", "classes": list(classes)}
    run |= {"finished": True, "code": ["9c0d1e2f"], "settings": {}}
    write_json(folder / "run.json", run | {"facts": {}, "notices": [], "skipped": [], "faceless": []} | record)
    write_json(folder / "metrics.json", metrics or {})
    write_predictions(folder / "predictions.csv", table)
    (folder / "config.yaml").write_text("seed: 0\n")
    return table[table["split"] == "test"]


def write_history(folder, *, stages=("",), validations=12, **columns):
    step = 50 * np.arange(1, validations + 1)
    histories = []
    for position, stage in enumerate(stages):
        error = np.exp(-step / (150 + 10 * position))
        rows = {
            "stage": stage,
            "step": step,
            "epoch": step / 25,
            "lr": 1e-3 * error,
            "best": 1 * (step == step[-2:][0]),
        }
        rows |= {"train/loss": 0.3 + 4 * error, "train/accuracy": 0.95 - error}
        rows |= {"val/loss": 0.9 + 4 * error, "val/accuracy": 0.85 - error, "val/mean_class_accuracy": 0.8 - error}
        histories.append(pd.DataFrame(rows | columns))
    pd.concat(histories).to_csv(folder / "history.csv", index=False)


def write_embedding(folder, *, classes=7, width=2, count=200, learned=True):
    rng = np.random.default_rng(0)
    centers, labels = rng.normal(size=(classes, width)), rng.integers(classes, size=count)
    points = (centers[labels] + 0.3 * rng.normal(size=(count, width))).astype(np.float32)
    centers[-1] = np.nan
    np.savez(folder / "embedding.npz", points=points, labels=labels, centers=centers, learned=learned)
    return points, labels, centers


@dataclass
class Element:
    tag: str
    attributes: dict
    content: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join("".join(part if isinstance(part, str) else f"{part.text} " for part in self.content).split())

    def all(self, *tags):
        found = []
        for child in self.content:
            if isinstance(child, Element):
                found += [child] * (not tags or child.tag in tags) + child.all(*tags)
        return found

    def sections(self):
        return {section.all("h2")[0].text: section for section in self.all("section")}

    def tables(self):
        return [[[cell.text for cell in row.all("th", "td")] for row in table.all("tr")] for table in self.all("table")]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].content.append(element)
        if tag not in ("meta", "img"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].content.append(data)


def read_page(path):
    parser = _Parser()
    parser.feed(path.read_text(encoding="utf-8"))
    (document,) = parser.open
    return document
