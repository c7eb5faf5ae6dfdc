"""The size and colour of images that come with no description, judged from a sample of them."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ferlab.faces.images import ImageError, read_image

SAMPLED = 64
LARGEST_OWN_SIZE = 128  # larger images train at the default size


class Traits(TypedDict):
    image_size: int | None
    channels: int


def sampled_traits(paths: Sequence[str]) -> Traits:
    sides: set[int] = set()
    channels: set[int] = set()
    for at in np.linspace(0, len(paths) - 1, min(SAMPLED, len(paths)), dtype=int):
        try:
            height, width, depth = read_image(paths[at]).shape  # grey stored as RGB comes with one channel
        except ImageError:
            continue  # the cache reports it, with all the others
        sides |= {height, width}
        channels.add(depth)
        if depth > 1 and _own_size(sides) is None:
            break  # no further image can change the answer, and large photos are slow to decode
    return Traits(image_size=_own_size(sides), channels=max(channels, default=3))


def _own_size(sides: set[int]) -> int | None:
    return max(sides) if len(sides) == 1 and max(sides) <= LARGEST_OWN_SIZE else None
