"""Training augmentation. Flip, rotation, zoom, shift and crop are drawn as one matrix per image and applied at once."""

from dataclasses import dataclass
from typing import Annotated, Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from ferlab.faces.alignment import MIRRORED

Matrices = NDArray[np.float32]  # (n, 2, 3), each from a pixel of the output to its place in the face
Probability = Annotated[float, Field(ge=0, le=1)]
ERASED_AREA, ERASED_STRETCH = (0.02, 0.33), 3.3  # Zhong et al.'s random erasing, as torchvision has it


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    flip: Probability
    rotate: Annotated[float, Field(ge=0, le=180)]  # degrees either way
    zoom: Annotated[float, Field(ge=0, lt=1)]  # share of the side, either way
    shift: Annotated[float, Field(ge=0, lt=1)]  # share of the side, either way
    crop: Annotated[float, Field(gt=0, le=1)]  # share of the side that the network sees
    transforms: list[dict[str, Any]]  # albumentations transforms, applied first
    occlusion: Probability | None = None
    erase: Probability | None = None
    cubic: bool | None = None  # a linear warp blurs every training face, and no scored one

    def crop_size(self, size: int) -> int:
        return max(1, round(size * self.crop))

    def draw(self, count: int, size: int, rng: np.random.Generator) -> Matrices:
        side = self.crop_size(size)
        mirror = np.where(rng.random(count) < self.flip, -1, 1)
        angle = np.radians(rng.uniform(-self.rotate, self.rotate, count))
        scale = rng.uniform(1 - self.zoom, 1 + self.zoom, count)
        cos, sin = np.cos(angle) / scale, np.sin(angle) / scale
        linear = np.stack([cos * mirror, -sin, sin * mirror, cos], axis=1).reshape(count, 2, 2)
        # A crop starts on a whole pixel, so that cropping and flipping alone blur nothing.
        corner = rng.integers(0, size - side + 1, (count, 2))
        centre = corner + (side - 1) / 2 + rng.uniform(-self.shift, self.shift, (count, 2)) * size
        offset = centre - linear.sum(2) * (side - 1) / 2
        return np.concatenate([linear, offset[:, :, None]], axis=2).astype(np.float32)

    def draw_blanks(self, count: int, rng: np.random.Generator) -> NDArray[np.float32] | None:
        """(count, 5): left, top, right and bottom as shares of the side, then a grey level."""
        if not self.erase:
            return None
        area = rng.uniform(*ERASED_AREA, (count, 1)) * (rng.random((count, 1)) < self.erase)
        stretch = ERASED_STRETCH ** (rng.uniform(-1, 1, (count, 1)) * [1, -1])
        sides = np.sqrt(area * stretch).clip(max=1)
        corner = rng.random((count, 2)) * (1 - sides)
        return np.hstack([corner, corner + sides, rng.integers(256, size=(count, 1))]).astype(np.float32)


def erase(faces: Tensor, blanks: Tensor) -> Tensor:
    places = (torch.arange(faces.shape[1], device=faces.device) + 0.5) / faces.shape[1]
    across, down = ((blanks[:, :2, None] <= places) & (places < blanks[:, 2:4, None])).unbind(1)  # each (n, side)
    covered = down[:, :, None, None] & across[:, None, :, None]
    return torch.where(covered, blanks[:, 4, None, None, None].to(faces.dtype), faces)


def warp_points(points: NDArray[np.float32], matrices: Matrices) -> NDArray[np.float32]:
    """Where landmarks (n, 68, 2) end up, in pixels. In a mirrored face the left eye's points name the other eye."""
    linear = matrices[:, :, :2]
    moved = (points - matrices[:, None, :, 2]) @ np.linalg.inv(linear).transpose(0, 2, 1)
    return np.where(np.linalg.det(linear)[:, None, None] < 0, moved[:, MIRRORED], moved)


def warp_on_host(faces: NDArray[np.uint8], matrices: Matrices, side: int, *, cubic: bool = False) -> NDArray[np.uint8]:
    """Warp (n, size, size, channels) to (n, side, side, channels). On a CPU this loop beats any batched torch call."""
    warped = np.empty((len(faces), side, side, faces.shape[3]), np.uint8)
    flags = (cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    for face, matrix, target in zip(faces, matrices, warped, strict=True):
        cv2.warpAffine(face, matrix, (side, side), target, flags, cv2.BORDER_REPLICATE)
    return warped


def warp_on_device(faces: Tensor, matrices: Tensor, side: int, *, cubic: bool = False) -> Tensor:
    """The same warp in one kernel, for faces that live on a GPU. The values stay in 0 to 255, as floats."""
    steps = torch.arange(side, dtype=torch.float32, device=faces.device)
    across, down, offset = matrices[:, None, None].unbind(-1)  # each (n, 1, 1, 2)
    places = across * steps[:, None] + down * steps[:, None, None] + offset  # (n, side, side, 2)
    grid = (2 * places + 1) / faces.shape[1] - 1
    images = faces.permute(0, 3, 1, 2).float()
    warped = F.grid_sample(images, grid, "bicubic" if cubic else "bilinear", "border", align_corners=False)
    return (warped.clamp_(0, 255) if cubic else warped).permute(0, 2, 3, 1)  # a cubic overshoots at edges
