"""What each kind of occluder looks like. No figure and no texture is in both pools."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ferlab.faces.occlusion import held, textures, worn
from ferlab.faces.occlusion.outlines import Figure

Pool = Literal["train", "test"]
Drawing = Callable[[], Figure]


@dataclass(frozen=True, kw_only=True)
class Kind:
    train: tuple[Drawing, ...]
    test: tuple[Drawing, ...]
    place: Literal["jaw", "eyes", "anywhere"]
    brightness: tuple[float, float] | None  # out of 255; None for the face's own colour
    saturation: float = 0  # the most
    pattern: float  # the most that the texture changes the brightness by


CATALOGUE = {
    "mask": Kind(
        train=(worn.surgical_mask, worn.cloth_mask),
        test=(worn.folded_respirator, worn.cup_respirator),
        place="jaw",
        brightness=(60, 240),
        saturation=0.3,
        pattern=0.1,
    ),
    "glasses": Kind(
        train=(worn.round_glasses, worn.square_glasses),
        test=(worn.aviator_glasses, worn.wraparound_glasses),
        place="eyes",
        brightness=(15, 60),
        saturation=0.5,
        pattern=0.12,
    ),
    "scarf": Kind(
        train=(worn.muffler, worn.neck_gaiter),
        test=(worn.bandana, worn.draped_shawl),
        place="jaw",
        brightness=(45, 200),
        saturation=0.7,
        pattern=0.4,
    ),
    "hand": Kind(
        train=(held.flat_hand, held.spread_hand),
        test=(held.fist, held.two_fingers),
        place="anywhere",
        brightness=None,
        pattern=0.04,
    ),
    "object": Kind(
        train=(held.book, held.fruit, held.toy),
        test=(held.mug, held.bottle, held.leaf),
        place="anywhere",
        brightness=(40, 220),
        saturation=0.85,
        pattern=0.3,
    ),
}
TEXTURES: dict[Pool, tuple[textures.Texture, ...]] = {
    "train": (textures.stripes, textures.dots, textures.clouds),
    "test": (textures.tartan, textures.zigzag, textures.marble),
}
