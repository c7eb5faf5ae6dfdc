import random

import pytest

from ferlab.reports.comparison.axes import design_of
from tests.reports.comparison.folders import settings_of


def design(*lines, edits=None):
    recipes = [settings_of(line.split()) | (edits or {}).get(at, {}) for at, line in enumerate(lines)]
    return design_of(recipes, [line.split() for line in lines])


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["loss=softmax", "loss=island", "loss=cosine"], None),
        (["loss.s=5 loss.m=0.30", "loss.s=5 loss.m=0.40", "loss.s=10 loss.m=0.30"], None),
        (["experiment=fast", "experiment=best", "loss=island", "experiment=fast batch_size=64"], None),
        (["", "loss=island"], ["loss=cosine", "loss=island"]),
        (["", "loss.s=5"], ["loss.s=20", "loss.s=5"]),
        (["", "trainer.max_steps=50"], ["trainer.max_steps=10000", "trainer.max_steps=50"]),
        (["loss=cosine loss.s=5 logger=none", "+loss.s=10 trainer.devices=2"], ["loss.s=5", "loss.s=10"]),
        (["", "loss=softmax", "loss.s=5", "batch_size=8"], ["base", "loss=softmax", "loss.s=5", "batch_size=8"]),
        (["experiment=fast loss.s=5"], None),
        (["logger=none"], ["defaults"]),
    ],
)
def test_names_are_what_was_typed(lines, names):
    assert design(*lines).names == (names or lines)


def test_an_ablation_of_a_typed_base_shows_only_the_changes():
    base, changes = "experiment=fast loss.s=5 loss.m=0.1 batch_size=8", ["loss.s=9", "loss.m=0.2", "batch_size=4"]
    found = design(base, *(f"{base} {change}" for change in changes))
    assert (found.names, found.shared, found.gridded) == (["base", *changes], base, False)


def test_a_full_grid_keeps_its_axes():
    found = design(*(f"loss.s={s} loss.m={m} batch_size={size}" for s in "12" for m in "12" for size in "48"))
    assert (found.axes, found.gridded) == (["loss.s", "loss.m", "batch_size"], True)


def test_one_value_has_one_spelling():
    found = design("loss.m=0.30 loss.s=5", "loss.m=0.3 loss.s=10")
    assert (found.axes, found.names) == (["loss.s"], ["loss.s=5", "loss.s=10"])


def test_an_edit_of_conf_between_runs_shows():
    edit = {1: {"optimizer.lr": 0.5}}
    assert design("loss.s=5", "loss.s=9", edits=edit).names[1] == "loss.s=9 optimizer.lr=0.5"
    assert design("experiment=fast", "experiment=fast", "experiment=best", edits=edit).names == [
        "experiment=fast optimizer.lr=0.04",
        "experiment=fast optimizer.lr=0.5",
        "experiment=best",
    ]
    assert design("experiment=fast", "experiment=fast loss.s=5", "experiment=best", edits=edit).names[:2] == [
        "experiment=fast optimizer.lr=0.04",
        "experiment=fast loss.s=5 optimizer.lr=0.5",
    ]


def test_any_set_of_runs_gets_distinct_names():
    rng = random.Random(0)
    words = ["experiment=fast", "experiment=best", "loss=island", "loss.weight=1", "batch_size=8", "optimizer.lr=2"]
    for _ in range(300):
        runs = {}
        for _ in range(rng.randint(1, 8)):
            typed = rng.sample(words, rng.randint(0, 3))
            recipe = settings_of(typed) | rng.choice([{}, {}, {"loss.weight": 7.0}, {"length.0": "3 epochs"}])
            runs[repr(sorted(recipe.items()))] = recipe, typed
        names = design_of(*zip(*runs.values(), strict=True)).names
        assert len(set(names)) == len(runs)
