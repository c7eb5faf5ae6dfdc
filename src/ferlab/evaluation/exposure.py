"""Which rows are scored, and what a checkpoint has seen of them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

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
    whole: Manifest  # the data set that they are from
    name: str  # what the figures are filed under
    description: str
    only_new: bool = False  # nothing says which rows are held out, so each checkpoint gets those it has not seen

    @cached_property
    def other_images(self) -> list[tuple[str, int]]:
        """The subject and the hash of each image of the scored people that is not itself scored."""
        whole, people, scored, found = self.whole, set(self.rows.subjects) - {""}, set(self.rows.ids), []
        for row, (id, subject) in enumerate(zip(whole.ids, whole.subjects, strict=True)):
            if subject in people and id not in scored:
                with suppress(ImageError):  # no checkpoint was trained on a file that cannot be read
                    content = source_image(whole, row) if whole.features is None else whole.features[row]
                    found.append((subject, hash_array(content)))
        return found


def choose_rows(manifest: Manifest, split: str | None) -> Choice:
    def own(name: str) -> Manifest:
        return manifest.take(np.flatnonzero(manifest.splits == name))

    choice = partial(Choice, whole=manifest)
    present = [name for name in ("test", "val", "train") if (manifest.splits == name).any()]
    if split == "all":
        return choice(rows=manifest, name=split, description="all rows")
    if split in present:
        return choice(rows=own(split), name=split, description=f"the data set's own {split} rows")
    if split:
        raise UserError(f"{manifest.name} has no {split} rows. Drop split=, or use {' or '.join([*present, 'all'])}.")
    if "test" in present:
        return choose_rows(manifest, "test")
    if "val" in present:
        return choice(rows=own("val"), name="test", description="the data set's validation rows serve as test rows")
    return choice(rows=manifest, name="test", description="the rows that are new to the checkpoint", only_new=True)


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
