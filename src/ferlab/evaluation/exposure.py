"""Which rows are scored, and what a checkpoint has seen of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Manifest
from ferlab.errors import UserError
from ferlab.recognizers.checkpoint import Provenance

Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Choice:
    rows: Manifest
    name: str  # what the figures are filed under
    description: str
    only_new: bool = False  # nothing says which rows are held out, so each checkpoint gets those it has not seen


def choose_rows(manifest: Manifest, split: str | None) -> Choice:
    def own(name: str) -> Manifest:
        return manifest.take(np.flatnonzero(manifest.splits == name))

    present = [name for name in ("test", "val", "train") if (manifest.splits == name).any()]
    if split == "all":
        return Choice(rows=manifest, name=split, description="all rows")
    if split in present:
        return Choice(rows=own(split), name=split, description=f"the data set's own {split} rows")
    if split:
        raise UserError(f"{manifest.name} has no {split} rows. Drop split=, or use {' or '.join([*present, 'all'])}.")
    if "test" in present:
        return choose_rows(manifest, "test")
    if "val" in present:
        return Choice(rows=own("val"), name="test", description="the data set's validation rows serve as test rows")
    return Choice(rows=manifest, name="test", description="the rows that are new to the checkpoint", only_new=True)


@dataclass(frozen=True, kw_only=True)
class Exposure:
    trained: Mask  # the very row, in whichever data set
    seen: Mask  # its image, under any name
    validated: Mask  # the row chose the checkpoint or its temperature, and did not train it
    acquainted: Mask  # another image of a person who was trained on

    @classmethod
    def of(cls, dataset: Dataset, provenance: Provenance) -> Self:
        seen, subjects = np.isin(dataset.image_hashes, provenance.trained_images), dataset.manifest.subjects
        trained = np.isin(dataset.row_keys, provenance.trained_rows)
        people = set(subjects[seen]) - {""}
        return cls(
            trained=trained,
            seen=seen,
            validated=np.isin(dataset.row_keys, provenance.validated_rows) & ~trained,
            acquainted=np.array([subject in people for subject in subjects]) & ~seen,
        )

    def new(self, among: Mask) -> Mask:
        """A run that selects on test has validated on all that it held out. Those rows are then the best there are."""
        untouched = among & ~self.seen & ~self.validated
        return untouched if untouched.any() else among & ~self.seen
