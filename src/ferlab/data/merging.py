"""The manifests of several data sets as one."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab import emotions
from ferlab.data.manifest import Manifest, Strings


def merge_manifests(parts: Sequence[Manifest]) -> Manifest:
    """Classes are united by name. Ids and subjects get their data set's name, so two sets' "S01" stay two people."""
    named = list(zip(distinct_names(parts), parts, strict=True))
    classes = emotions.ordered(name for part in parts for name in part.classes)
    splits = np.concatenate([part.splits for part in parts])
    if (splits != "").any():  # beside a set that has splits, one that has none is more to train on
        splits = np.where(splits == "", "train", splits)
    sizes = {part.image_size for part in parts}
    return Manifest(
        name="+".join(name for name, _ in named),
        classes=classes,
        ids=np.concatenate([_prefixed(name, part.ids) for name, part in named]),
        labels=np.concatenate([_positions(part, classes)[part.labels] for part in parts]),
        splits=splits,
        subjects=np.concatenate([_prefixed(name, part.subjects) for name, part in named]),
        paths=_stack_complete([part.paths for part in parts]),
        features=_stack_complete([part.features for part in parts]),
        distributions=_stack_complete([_distributions(part, classes) for part in parts]),
        boxes=stack_known([part.boxes for part in parts], parts),
        landmarks=stack_known([part.landmarks for part in parts], parts),
        aliases=_aliases(parts),
        origins=_stack_complete([part.origins for part in parts]),
        cropped=all(part.cropped for part in parts),
        image_size=sizes.pop() if len(sizes) == 1 else None,
        channels=max(part.channels for part in parts),
        synthetic=any(part.synthetic for part in parts),
        facts={f"{name}/{key}": fact for name, part in named for key, fact in part.facts.items()},
        problems=tuple(problem for part in parts for problem in part.problems),
        excluded={f"{name}/{reason}": rows for name, part in named for reason, rows in part.excluded.items()},
        sources=tuple(source for part in parts for source in part.sources),
    )


def distinct_names(parts: Sequence[Manifest]) -> list[str]:
    """Two sets called "folder" become "folder" and "folder2"."""
    names: list[str] = []
    for part in parts:
        numbered = (f"{part.name}{number}" if number > 1 else part.name for number in count(1))
        names.append(next(name for name in numbered if name not in names))
    return names


def stack_known(columns: Sequence[NDArray[np.float32] | None], parts: Sequence[Manifest]) -> NDArray[np.float32] | None:
    """Stack, with NaN for the sets that lack the column or have fewer points than the others."""
    shapes = [column.shape[1:] for column in columns if column is not None]
    if not shapes:
        return None
    shape = max(shapes)
    return np.concatenate(
        [
            column
            if column is not None and column.shape[1:] == shape
            else np.full((len(part), *shape), np.nan, np.float32)
            for column, part in zip(columns, parts, strict=True)
        ]
    )


def _stack_complete(columns: Sequence[NDArray[Any] | None]) -> NDArray[Any] | None:
    present = [column for column in columns if column is not None]
    return np.concatenate(present) if len(present) == len(columns) else None


def _aliases(parts: Sequence[Manifest]) -> Strings | None:
    if all(part.aliases is None for part in parts):
        return None
    return np.concatenate([part.ids if part.aliases is None else part.aliases for part in parts])


def _prefixed(name: str, values: Strings) -> Strings:
    return np.array([value and f"{name}/{value}" for value in values], dtype=object)


def _positions(part: Manifest, classes: tuple[str, ...]) -> NDArray[np.int64]:
    return np.array([classes.index(name) for name in part.classes], np.int64)


def _distributions(part: Manifest, classes: tuple[str, ...]) -> NDArray[np.float64] | None:
    if part.distributions is None:
        return None
    widened = np.zeros((len(part), len(classes)))
    widened[:, _positions(part, classes)] = part.distributions
    return widened
