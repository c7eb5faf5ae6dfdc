"""The 24 facial regions of Li et al.'s PG-CNN and gACNN, and cutting them out of a feature map."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# The midpoint of two of the 68 landmarks, then a step across and down in 256ths of the face's side.
REGIONS = (
    *((18, 18, 0, -2), (21, 21, 0, -10), (22, 22, 0, -10), (25, 25, 0, -2)),  # brows
    *((point, point, 0, 0) for point in (38, 36, 43, 45, 27, 29, 48, 50, 52, 54, 58, 56)),  # eyes, nose and lips
    *((19, 37, 0, 0), (24, 44, 0, 0)),  # between eye and brow
    *((40, 41, 0, 0), (46, 47, 0, 0)),  # lower lids
    *((17, 58, 0, 0), (26, 56, 0, 0)),  # cheeks
    *((48, 48, -16, -16), (54, 54, 16, -16)),  # beside the corners of the mouth
)


class RegionCentres(nn.Module):
    """From landmarks (batch, 68, 2) to centres (batch, 24, 2), both as shares of the side."""

    ends: Tensor
    steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        table = torch.tensor(REGIONS)
        self.register_buffer("ends", table[:, :2].clone(), persistent=False)
        self.register_buffer("steps", table[:, 2:] / 256, persistent=False)

    def forward(self, landmarks: Tensor) -> Tensor:
        return landmarks[:, self.ends].mean(2) + self.steps


def cut_patches(maps: Tensor, centres: Tensor, patch: int) -> Tensor:
    """From (batch, channels, side, side) to (batch, regions * channels, patch, patch), with zeros outside the map.

    The cells are picked by a product with a one-hot matrix. Patches overlap, so the gradient of indexing would be a
    scattered sum, which is slow on a CPU and not repeatable on a GPU.
    """
    _, channels, _, side = maps.shape
    corners = (centres * side - patch / 2).round()
    places = corners[:, None] + torch.arange(patch, device=maps.device)[:, None, None]  # (batch, patch, regions, 2)
    columns, rows = places.where((places >= 0) & (places < side), side**2).long().unbind(3)
    wanted = (rows[:, :, None] * side + columns[:, None]).flatten(1).clamp_max(side**2)  # cells by number
    one_hot = torch.arange(side**2 + 1, device=maps.device)[:, None] == torch.arange(side**2, device=maps.device)
    cells = F.embedding(wanted, one_hot.to(maps.dtype)) @ maps.flatten(2).transpose(1, 2)
    return cells.reshape(-1, patch, patch, centres.shape[1] * channels).permute(0, 3, 1, 2)  # channels-last
