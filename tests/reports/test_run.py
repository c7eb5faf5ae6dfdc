import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binomtest
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from ferlab.emotions import EMOTIONS
from ferlab.errors import UserError
from ferlab.evaluation.intervals import wilson_interval
from ferlab.evaluation.predictions import read_predictions, write_predictions
from ferlab.reports.embedding import principal_plane
from ferlab.reports.run import write_report
from tests.reports.pages import make_run, read_page, write_embedding, write_history

pytestmark = pytest.mark.filterwarnings("error")
CLASSES = EMOTIONS[:7]


def sections(folder):
    return read_page(write_report(folder)).sections()


def circles(element):
    return np.array([[float(dot.attributes["cx"]), float(dot.attributes["cy"])] for dot in element.all("circle")])


def lines(figure):
    return [path for path in figure.all("path") if "line" in path.attributes["class"]]


@pytest.mark.parametrize("size", [2, 7, 40])
def test_class_figures_agree_with_scikit_learn(tmp_path, size):
    classes = [f"c{position}" for position in range(size)]
    test = make_run(tmp_path, classes=classes, count=2000)
    matrix, figures = sections(tmp_path)["Classes"].tables()

    counts = confusion_matrix(test["label"], test["prediction"], labels=classes)
    assert matrix[0][1:] == [row[0] for row in matrix[1:]] == classes
    assert [row[1:] for row in matrix[1:]] == [
        [f"{100 * (n / r.sum()):.0f} {n}" if n else "" for n in r] for r in counts
    ]
    scores = precision_recall_fscore_support(test["label"], test["prediction"], labels=classes)
    assert figures[1:] == [
        [name, str(count), f"{recall:.1%}", f"{precision:.1%}", f"{f1:.1%}"]
        for name, precision, recall, f1, count in zip(classes, *scores, strict=True)
    ]


def test_figures_without_a_denominator_are_dashes(tmp_path):
    make_run(tmp_path)
    table = read_predictions(tmp_path / "predictions.csv")
    write_predictions(tmp_path / "predictions.csv", table.assign(label="fear", prediction="anger"))
    rows = {row[0]: row[2:] for row in sections(tmp_path)["Classes"].tables()[1]}
    assert rows["fear"] == ["0.0%", "–", "0.0%"]
    assert rows["anger"] == ["–", "0.0%", "0.0%"]
    assert rows["neutral"] == ["–", "–", "–"]


@pytest.mark.parametrize(("correct", "count"), [(0, 1), (1, 1), (0, 20), (17, 20), (2315, 3589)])
def test_wilson_interval_agrees_with_scipy(correct, count):
    expected = binomtest(correct, count).proportion_ci(method="wilson")
    assert wilson_interval(correct, count) == pytest.approx(tuple(expected))


def test_the_headline_has_its_interval_and_the_notices(tmp_path):
    test = make_run(tmp_path, metrics={"test/accuracy": 0.7712, "folds": 5}, notices=["Folds share people."])
    low, high = binomtest((test["label"] == test["prediction"]).sum(), len(test)).proportion_ci(method="wilson")
    text = sections(tmp_path)["Test result"].text
    for part in ("77.12%", f"{low:.1%} to {high:.1%}", "means over 5 folds", "Folds share people."):
        assert part in text


def test_a_run_with_no_test_rows_shows_validation_and_says_so(tmp_path):
    make_run(tmp_path, metrics={"val/accuracy": 0.7712})
    write_embedding(tmp_path)
    write_predictions(tmp_path / "predictions.csv", read_predictions(tmp_path / "predictions.csv").assign(split="val"))
    page = read_page(write_report(tmp_path))
    assert "77.12% 95% interval" in page.sections()["Validation result"].text
    assert "test" not in page.all("body")[0].text.lower()


def test_scores_stand_under_their_split(tmp_path):
    metrics = {"test/accuracy_tta": 0.7, "test/accuracy": 0.6, "val/accuracy": 0.5, "test/new": 12.5}
    make_run(tmp_path, metrics=metrics | {"test/kl": 0.04, "train/steps": 10000})
    assert sections(tmp_path)["Scores"].tables() == [
        [
            ["Recognition", "Validation", "Test"],
            ["Accuracy", "50.00%", "60.00%"],
            ["Accuracy with test-time augmentation", "–", "70.00%"],
            ["new", "–", "12.5"],
        ],
        [["Distributions", "Test"], ["KL ↓", "0.0400"]],
        [["Training", ""], ["Steps", "10,000"]],
    ]


def test_rivals_keep_the_order_of_the_file(tmp_path):
    metrics = {"vote/test/accuracy": 0.7, "runs/a/test/kl": 0.1, "runs/a/val/accuracy": 0.6}
    make_run(tmp_path, metrics={f"compare/{key}": value for key, value in metrics.items()})
    assert sections(tmp_path)["Side by side"].tables() == [
        [["Test", "Accuracy", "KL ↓"], ["vote", "70.00%", "–"], ["runs/a", "–", "0.1000"]],
        [["Validation", "Accuracy"], ["runs/a", "60.00%"]],
    ]


def test_users_text_shows_as_typed(tmp_path):
    text = '"><script>alert(1)</script>&amp;'
    classes = [text, "$5_or_$6", "_quiet", "怒り", "غاضب", "NA", "007", "=1+1", "{{ 1 }}"]
    record = {"name": text, "command": text, "dataset": text, "facts": {text: text}}
    record |= {"notices": [text], "skipped": [text], "faceless": [text]}
    make_run(tmp_path, classes=classes, metrics={f"compare/{text}/test/kl": 1}, **record)
    write_history(tmp_path, stages=[text, "b"], **{f"train/loss_{text}": 1})
    write_embedding(tmp_path, classes=len(classes))
    (tmp_path / "config.yaml").write_text(text)

    page = read_page(write_report(tmp_path))
    assert not page.all("script")
    assert not any({"src", "href"} & element.attributes.keys() for element in page.all())
    assert [name.text for name in page.sections()["Embedding"].all("bdi")] == classes
    assert page.sections()["Classes"].tables()[0][0][1:] == classes
    assert [block.text for block in page.all("h1", "code", "pre")] == [text] * 5


def test_optional_files_may_be_missing(tmp_path):
    make_run(tmp_path)
    assert list(sections(tmp_path)) == ["Test result", "Classes", "How it was run"]


def test_long_lists_are_counted_and_cut(tmp_path):
    make_run(tmp_path, faceless=[f"face{number}" for number in range(1500)])
    faceless = sections(tmp_path)["How it was run"].all("details")[0].text
    assert faceless.startswith("No face found, used whole: 1,500 face0")
    assert faceless.endswith("face999 ... and 500 more")


def test_an_unfinished_or_newer_run_is_refused(tmp_path):
    make_run(tmp_path, format=2)
    with pytest.raises(UserError, match="format 2"):
        write_report(tmp_path)
    (tmp_path / "metrics.json").unlink()
    with pytest.raises(UserError, match=r"lacks metrics\.json"):
        write_report(tmp_path)


@pytest.mark.parametrize(
    ("history", "curves"),
    [
        ({}, [2, 3, 1]),
        ({"validations": 1, "lr": 0.0}, [2, 3, 1]),
        ({"stages": ["fold_0", "fold_1", "fold_2"]}, [6, 6, 3, 3]),
        ({"val/loss": np.inf, "val/accuracy": None, "val/mean_class_accuracy": None}, [1, 1, 1]),
        ({"train/loss_center": 0.1, "train/loss_softmax": 2.0}, [2, 3, 1, 2]),
    ],
)
def test_each_stage_has_its_curves_and_chosen_step(tmp_path, history, curves):
    make_run(tmp_path)
    write_history(tmp_path, **history)
    figures = sections(tmp_path)["Training"].all("figure")
    assert [len(lines(figure)) for figure in figures] == [len(circles(figure)) for figure in figures] == curves


def test_the_chosen_step_reads_true_against_the_axes(tmp_path):
    make_run(tmp_path)
    write_history(tmp_path)
    loss = sections(tmp_path)["Training"].all("figure")[0]
    ticks = [tick for tick in loss.all("text") if tick.text != "step"]
    for axis, pixel, expected in zip("xy", circles(loss)[0], (550, 0.3 + 4 * np.exp(-550 / 150)), strict=True):
        along = [tick for tick in ticks if ("class" in tick.attributes) == (axis == "y")]
        scale = np.polyfit([float(tick.attributes[axis]) for tick in along], [float(tick.text) for tick in along], 1)
        assert np.polyval(scale, pixel) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("width", "views", "title"), [(1, 1, "one"), (2, 1, "two"), (3, 3, "Three"), (64, 1, "PCA")])
@pytest.mark.parametrize("count", [1, 200])
def test_embeddings_of_any_width_are_drawn_with_their_known_centres(tmp_path, width, views, title, count):
    make_run(tmp_path)
    write_embedding(tmp_path, width=width, count=count, learned=False)
    section = sections(tmp_path)["Embedding"]
    assert [len(circles(figure)) for figure in section.all("figure")] == [count + len(CLASSES) - 1] * views
    assert np.isfinite(circles(section)).all()
    assert title in section.all("figcaption")[0].text
    assert "class means" in section.text


@pytest.mark.parametrize("width", [2, 64])
def test_samples_and_centres_lie_where_scikit_learn_projects_them(tmp_path, width):
    make_run(tmp_path)
    points, _, centers = write_embedding(tmp_path, width=width)
    drawn = pdist(circles(sections(tmp_path)["Embedding"]))
    expected = pdist(PCA(2).fit(points).transform(np.vstack([points, centers[:-1]])))
    np.testing.assert_allclose(drawn, expected * drawn.sum() / expected.sum(), atol=0.3)
    assert principal_plane(points)[1] == pytest.approx(PCA(2).fit(points).explained_variance_ratio_.sum(), rel=1e-4)


def test_another_process_writes_the_same_page_without_torch(tmp_path):
    make_run(tmp_path)
    write_history(tmp_path)
    write_embedding(tmp_path, width=64)
    first = write_report(tmp_path).read_bytes()
    script = (
        "import pathlib, sys; from ferlab.reports.run import write_report; write_report(pathlib.Path(sys.argv[1]));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert (tmp_path / "report.html").read_bytes() == first
