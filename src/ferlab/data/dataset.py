"""A data set that is ready to train on: its manifest, and its faces in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache.entries import open_entry
from ferlab.data.cache.faces import Faces
from ferlab.data.cache.keys import digest, hash_array, hash_bytes
from ferlab.data.cache.preparation import Recipe, annotated_points
from ferlab.data.manifest import Indices, Manifest
from ferlab.data.merging import distinct_names, merge_manifests, stack_known
from ferlab.errors import UserError, listing
from ferlab.faces.preprocessing import Preprocessing

__all__ = ["Dataset", "Faces", "concatenate", "open_dataset", "shared_rows"]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    manifest: Manifest  # the usable rows only, and without `pixels`: the images are in `faces`
    faces: Faces | None  # None for a feature file
    landmarks: NDArray[np.float32] | None  # (N, 68, 2) in the prepared face, NaN where unknown
    image_hashes: NDArray[np.int64]  # of the decoded source image (or feature vector), whatever the preprocessing
    skipped: tuple[str, ...]  # the problems that the user chose to skip
    faceless: tuple[str, ...]  # ids of images with no face found, which are used whole
    landmark_source: str | None = None  # set by `points.open_with_landmarks`, which leaves no landmark unknown

    def __len__(self) -> int:
        return len(self.manifest)

    @cached_property
    def row_keys(self) -> NDArray[np.int64]:
        """Of the image hash and the id's last part: tells a row from its duplicates, in whichever set it turns up."""
        rows = zip(self.image_hashes.tolist(), self.manifest.ids, strict=True)
        return np.array([hash_bytes(ascii((image, id.rpartition("/")[2])).encode()) for image, id in rows], np.int64)

    @cached_property
    def fingerprint(self) -> str:
        """Of the content alone: the same wherever the files lie and however the faces are prepared.

        Where landmarks were asked for, a plus and their source follow, as the machine may have chosen it.
        """
        rows = self.manifest
        targets = rows.classes, rows.labels.astype(np.int64), rows.distributions
        content = digest(rows.ids, self.image_hashes, *targets, rows.splits, rows.subjects, rows.boxes, rows.landmarks)
        return f"{content}+{self.landmark_source}" if self.landmark_source else content

    @property
    def notices(self) -> list[str]:
        """What must stand beside any score on these rows."""
        told = {
            "Synthetic data: these faces are drawn, so scores say nothing about real ones.": self.manifest.synthetic,
            f"Skipped {len(self.skipped):,} bad rows (skip_bad=true).": self.skipped,
            f"No face was found in {len(self.faceless):,} images, which are used whole.": self.faceless,
        }
        return [notice for notice, holds in told.items() if holds]

    def take(self, rows: Indices) -> Self:
        manifest = self.manifest.take(rows)
        faceless = set(self.faceless)
        return replace(
            self,
            manifest=manifest,
            faces=None if self.faces is None else self.faces.take(rows),
            landmarks=None if self.landmarks is None else self.landmarks[rows],
            image_hashes=self.image_hashes[rows],
            faceless=tuple(id for id in manifest.ids if id in faceless) if faceless else (),
        )


def open_dataset(
    manifest: Manifest,
    preprocessing: Preprocessing,
    *,
    skip_bad: bool = False,
    landmarks: bool = False,
    landmark_model: Path | None = None,
) -> Dataset:
    """Prepare the faces, or find them in the cache. `landmarks` asks for 68 points on every face."""
    problems: dict[int, str] = {}
    if manifest.features is not None or not len(manifest):
        vectors = () if manifest.features is None else manifest.features
        hashes = np.array([hash_array(vector) for vector in vectors], np.int64)
        dataset = Dataset(manifest=manifest, faces=None, landmarks=None, image_hashes=hashes, skipped=(), faceless=())
    else:
        recipe = Recipe.of(manifest, preprocessing, landmarks, landmark_model)
        dataset, problems = _open_images(manifest, recipe)
    skipped = (*manifest.problems, *(_with_origin(manifest, row, problem) for row, problem in problems.items()))
    if len(problems) == len(manifest):
        raise UserError(f"{manifest.name} has no usable sample" + (f":\n{listing(skipped)}" if skipped else "."))
    if skipped and not skip_bad:
        count = "1 problem" if len(skipped) == 1 else f"{len(skipped):,} problems"
        raise UserError(
            f"{manifest.name} has {count}:\n{listing(skipped)}\nMend the files, or leave these out with skip_bad=true."
        )
    if problems:
        dataset = dataset.take(np.delete(np.arange(len(manifest)), list(problems)))
    return replace(dataset, skipped=skipped)


def concatenate(datasets: Sequence[Dataset]) -> Dataset:
    """Several data sets as one. Their faces stay in their own files."""
    if len(datasets) == 1:
        return datasets[0]
    manifests = [dataset.manifest for dataset in datasets]
    names = distinct_names(manifests)
    forms = [_form(dataset) for dataset in datasets]
    if len(set(forms)) > 1:
        held = ", ".join(f"{name} has {form}" for name, form in zip(names, forms, strict=True))
        raise UserError(f"These data sets cannot be used as one: {held}.")
    faces = [dataset.faces for dataset in datasets if dataset.faces is not None]
    sources = {dataset.landmark_source for dataset in datasets}
    return Dataset(
        manifest=merge_manifests(manifests),
        faces=Faces.concatenate(faces) if faces else None,
        landmarks=stack_known([dataset.landmarks for dataset in datasets], manifests),
        image_hashes=np.concatenate([dataset.image_hashes for dataset in datasets]),
        skipped=tuple(problem for dataset in datasets for problem in dataset.skipped),
        faceless=tuple(f"{name}/{id}" for name, part in zip(names, datasets, strict=True) for id in part.faceless),
        landmark_source=sources.pop() if len(sources) == 1 else None,
    )


def shared_rows(datasets: Sequence[Dataset]) -> list[Dataset]:
    """One manifest's faces, prepared in several ways, with the same rows. A row can fail in one way alone."""
    usable = set.intersection(*(set(dataset.manifest.ids) for dataset in datasets))
    return [dataset.take(np.flatnonzero([id in usable for id in dataset.manifest.ids])) for dataset in datasets]


def _open_images(manifest: Manifest, recipe: Recipe) -> tuple[Dataset, dict[int, str]]:
    entry = open_entry(manifest, recipe)
    facts = manifest.facts | entry.note.facts
    if recipe.keeps_landmarks or recipe.preprocessing.align:
        facts["landmarks"] = _landmark_source(manifest, recipe)
    dataset = Dataset(
        manifest=replace(manifest, pixels=None, cropped=entry.note.cropped, facts=facts),
        faces=entry.faces,
        landmarks=entry.records["landmarks"].copy() if recipe.keeps_landmarks else None,
        image_hashes=entry.records["hash"].copy(),
        skipped=(),
        faceless=tuple(manifest.ids[entry.records["faceless"]]),
    )
    return dataset, dict(entry.note.problems)


def _landmark_source(manifest: Manifest, recipe: Recipe) -> str:
    if recipe.landmark_model is None:
        return "the data set's own"
    return "the data set's own and dlib's" if annotated_points(manifest).any() else "dlib's"


def _with_origin(manifest: Manifest, row: int, problem: str) -> str:
    if manifest.origins is not None and manifest.origins[row]:
        return f"{manifest.origins[row]}: {problem}"
    return problem if manifest.paths is not None else f"{manifest.ids[row]}: {problem}"


def _form(dataset: Dataset) -> str:
    if dataset.faces is not None:
        return "faces of {} x {} x {}".format(*dataset.faces.shape[1:])
    assert dataset.manifest.features is not None
    return f"{dataset.manifest.features.shape[1]} features"
