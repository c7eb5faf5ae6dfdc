"""Which rows are scored, and what a checkpoint has seen of them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache.keys import hash_array
from ferlab.data.cache.preparation import source_image
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Manifest
from ferlab.errors import UserError
from ferlab.faces.images import ImageError
from ferlab.recognizers.checkpoint import Provenance

Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Choice:
    rows: Manifest
    others: Manifest  # the rest of the data set
    name: str  # what the figures are filed under
    description: str
    only_new: bool = False  # nothing says which rows are held out, so each checkpoint gets those it has not seen

    @cached_property
    def other_images(self) -> list[tuple[str, int]]:
        """The subject and the hash of each image of the scored people that is not itself scored."""
        others, people, found = self.others, set(self.rows.subjects) - {""}, []
        for row in np.flatnonzero([subject in people for subject in others.subjects]).tolist():
            with suppress(ImageError):  # no checkpoint was trained on a file that cannot be read
                content = source_image(others, row) if others.features is None else others.features[row]
                found.append((others.subjects[row], hash_array(content)))
        return found


def choose_rows(manifest: Manifest, split: str | None) -> Choice:
    def of(split: str | None, **labels: Any) -> Choice:
        chosen = manifest.splits == split if split else np.ones(len(manifest), bool)
        rows, others = (manifest.take(np.flatnonzero(mask)) for mask in (chosen, ~chosen))
        return Choice(rows=rows if split else manifest, others=others, **labels)

    present = [name for name in ("test", "val", "train") if (manifest.splits == name).any()]
    if split == "all":
        return of(None, name=split, description="all rows")
    if split in present:
        return of(split, name=split, description=f"the data set's own {split} rows")
    if split:
        raise UserError(f"{manifest.name} has no {split} rows. Drop split=, or use {' or '.join([*present, 'all'])}.")
    if "test" in present:
        return choose_rows(manifest, "test")
    if "val" in present:
        return of("val", name="test", description="the data set's validation rows serve as test rows")
    return of(None, name="test", description="the rows that are new to the checkpoint", only_new=True)


@dataclass(frozen=True, kw_only=True)
class Exposure:
    trained: Mask  # the very row, in whichever data set
    seen: Mask  # its image, under any name
    validated: Mask  # its image chose the checkpoint or its temperature, and the row did not train it
    acquainted: Mask  # another image of a person who was trained on

    @classmethod
    def of(cls, dataset: Dataset, provenance: Provenance, choice: Choice) -> Self:
        seen, subjects = np.isin(dataset.image_hashes, provenance.trained_images), dataset.manifest.subjects
        trained = np.isin(dataset.row_keys, provenance.trained_rows)
        # By their images, as two data sets may give one name to different people.
        images = set(provenance.trained_images.tolist())
        people = {*subjects[seen], *(subject for subject, image in choice.other_images if image in images)} - {""}
        validated = np.isin(dataset.row_keys, provenance.validated_rows)
        return cls(
            trained=trained,
            seen=seen,
            validated=(validated | np.isin(dataset.image_hashes, provenance.validated_images)) & ~trained,
            acquainted=np.array([subject in people for subject in subjects]) & ~seen,
        )

    def new(self, among: Mask) -> Mask:
        """A run that selects on test has validated on all that it held out. Those rows are then the best there are."""
        untouched = among & ~self.seen & ~self.validated
        return untouched if untouched.any() else among & ~self.seen
