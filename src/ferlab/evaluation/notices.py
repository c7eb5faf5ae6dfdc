"""What a reader of an evaluation's scores must be told."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from ferlab.data.readers.subsets import Subset
from ferlab.evaluation.matching import unknown_classes
from ferlab.evaluation.trials import Trials

_SAME_IMAGES = {"fer2013", "ferplus"}
_ANYONES = {"folder", "table"}  # names that say nothing about the content


def notices(trials: Trials, clean: pd.DataFrame, figures: Mapping[str, float], subsets: Sequence[Subset]) -> list[str]:
    own = _clean(figures)
    return [
        *exposure(figures),
        *_held_out(trials),
        *_classes(trials, clean, own),
        *_data(trials),
        *_lists(subsets),
    ]


def _clean(figures: Mapping[str, float]) -> dict[str, float]:
    """Those of the clean rows, whichever split they are filed under."""
    prefix = next(key for key in figures if key.endswith("/count_trained")).removesuffix("count_trained")
    return {key.removeprefix(prefix): value for key, value in figures.items() if key.startswith(prefix)}


def exposure(metrics: Mapping[str, float]) -> Iterator[str]:
    figures = _clean(metrics)
    count, trained, unseen = (figures[key] for key in ("count", "count_trained", "count_unseen"))
    rest = f" On the other {unseen:,} the accuracy is {figures['accuracy_unseen']:.2%}." if unseen else ""
    if trained:
        copies = f", and {count - unseen - trained:,} more repeat a training image" * (count - unseen > trained)
        yield f"The checkpoint was trained on {trained:,} of these {count:,} rows{copies}: the score is too good.{rest}"
    elif unseen < count:
        yield f"{count - unseen:,} of these {count:,} images also occur in the checkpoint's training data.{rest}"
    if chose := figures["count_validated"]:
        yield f"{chose:,} of these {count:,} images chose the checkpoint or its temperature: their score is optimistic."
    if acquainted := figures["count_acquainted"]:
        yield f"{acquainted:,} of these {count:,} rows show a person whom the checkpoint was trained on."


def _held_out(trials: Trials) -> Iterator[str]:
    name, folds, known = trials.manifest.name, len(trials.each), int(trials.known.sum())
    has_met = any(trial.exposure.seen.any() for trial in trials.each)
    if folds > 1:
        scored = "all the rows" if len(trials.rows) == folds * known else "only the rows that are new to it"
        yield f"Each of {folds} folds' checkpoints scored {scored}. Figures pool them, and pictures show the first."
    if trials.count < known:
        yield f"{name} has no test split. Left out {known - trials.count:,} rows that trained or chose the checkpoint."
    relatives = _SAME_IMAGES if name in _SAME_IMAGES else {name} - _ANYONES
    may_overlap = trials.choice.only_new or trials.choice.name in ("train", "all")
    if may_overlap and not has_met and relatives.intersection(trials.provenance.dataset.split("+")):
        yield (
            f"The checkpoint was trained on {trials.provenance.dataset}, yet none of these images is an exact copy of "
            "one of its own. If this is another form of the same data, it has seen them, and the score is too good."
        )


def _classes(trials: Trials, clean: pd.DataFrame, figures: Mapping[str, float]) -> Iterator[str]:
    rows, classes = trials.bench.dataset.manifest, trials.manifest.classes
    if unknown := unknown_classes(rows, classes):
        each = ", ".join(f"{name} ({count:,})" for name, count in unknown.items())
        yield f"Left out {unknown.total():,} rows of classes that the checkpoint lacks: {each}."
    if extra := [name for name in classes if name not in rows.classes]:
        answers = clean["prediction"].isin(extra).sum()
        yield (
            f"Only the checkpoint has {', '.join(extra)}. Such answers count as wrong, and it gave {answers:,}. "
            f"With them ruled out, the accuracy is {figures['accuracy_shared']:.2%}."
        )


def _data(trials: Trials) -> Iterator[str]:
    bench, dataset = trials.bench, trials.bench.dataset
    yield from dataset.notices
    if trials.provenance.synthetic and not dataset.manifest.synthetic:
        yield "The checkpoint was trained on drawn faces."
    if not bench.has_faces:
        yield f"{dataset.manifest.name} is a feature file, with no images to occlude or corrupt."
    if bench.landmark_source == "template":
        yield "Every face has the mean face's landmarks. For its own, install libdlib-data and use landmarks=dlib."


def _lists(subsets: Sequence[Subset]) -> Iterator[str]:
    for subset in subsets:
        if not subset.ids:
            yield f"No line of {subset.path} names one of these rows. It may be for another release of the data."
        elif 2 * len(subset.other_label) > len(subset.ids):
            yield f"Most labels in {subset.path} are not the data set's, so its names may stand for other images."
