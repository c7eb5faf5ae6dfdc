"""FER-AM's network up to its first fully connected layer. `methods.fer_am` has the equations and the departures."""

from typing import Annotated, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ferlab.backbones import gated_units
from ferlab.backbones.base import Backbone
from ferlab.backbones.regions import REGIONS, RegionCentres, cut_patches
from ferlab.errors import UserError, first_line
from ferlab.parts import Spec, build


class FerAm(Backbone):
    """A `channels` setting is the width of a unit's convolutions, and a `width` that of a fully connected layer."""

    uses_landmarks = True
    multipliers: Tensor  # of each unit's gate, the global one last. They are 1 until AMO sets them
    owners: Tensor  # the unit that each input of the dense layer comes from

    def __init__(
        self,
        *,
        channels: int,
        image_size: int,
        trunk: Spec,
        units: Literal["both", "local", "global"],
        attention: bool,
        patch: PositiveInt,
        local_channels: PositiveInt,
        local_width: PositiveInt,
        global_channels: PositiveInt,
        global_width: PositiveInt,
        gate_width: Annotated[int, Field(ge=2)],
        width: PositiveInt,
        dropout: Annotated[float, Field(ge=0, lt=1)],
    ) -> None:
        super().__init__()
        local_units, global_unit = units != "global", units != "local"
        self.uses_landmarks, self.has_gates = local_units, local_units and attention
        self.trunk = build("backbone.trunk", trunk, channels=channels, image_size=image_size)
        inputs, side = _map_shape(self.trunk, channels, image_size, least=max(patch, 2))
        self.centres, self.patch, gate = RegionCentres(), patch, gate_width if attention else None
        self.local = self.whole = None
        if local_units:
            self.local = gated_units.local_units(len(REGIONS), inputs, patch, local_channels, local_width, gate)
        if global_unit:
            self.whole = gated_units.global_unit(inputs, side, global_channels, global_width, gate)
        self.unit_widths = [local_width] * len(REGIONS) * local_units + [global_width] * global_unit
        self.register_buffer("multipliers", torch.ones(len(self.unit_widths)))
        owners = [unit for unit, count in enumerate(self.unit_widths) for _ in range(count)]
        self.register_buffer("owners", torch.tensor(owners), persistent=False)
        self.dense, self.dropout = nn.Linear(sum(self.unit_widths), width), nn.Dropout(dropout)

    def forward(self, images: Tensor, landmarks: Tensor | None = None) -> Tensor:
        return self.combine(self.gated_vectors(images, landmarks), self.multipliers)

    def gated_vectors(self, images: Tensor, landmarks: Tensor | None = None) -> Tensor:
        """Every unit's vector times its gate, end to end: (batch, sum of `unit_widths`)."""
        maps, branches = self.trunk(images), []
        if self.local:
            branches.append(self.local(cut_patches(maps, self.centres(landmarks), self.patch)))
        if self.whole:
            branches.append(self.whole(maps))
        return torch.cat([(vectors * gates[..., None]).flatten(1) for vectors, gates in branches], 1)

    def combine(self, vectors: Tensor, multipliers: Tensor) -> Tensor:
        return self.dropout(self.dense(vectors * multipliers[self.owners].to(vectors.dtype))).relu()

    def contributions(self, vectors: Tensor) -> Tensor:
        """What each unit adds to the dense layer at a multiplier of 1: (units, batch, width)."""
        pairs = zip(vectors.split(self.unit_widths, 1), self.dense.weight.split(self.unit_widths, 1), strict=True)
        return torch.stack([vector @ weight.T for vector, weight in pairs])

    def gates(self, images: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor]:
        """What the attention networks give, from 0 to 1. The multipliers are left out, being the same for any face."""
        assert self.local
        centres = self.centres(landmarks)
        return self.local(cut_patches(self.trunk(images), centres, self.patch))[1], centres

    def load_start_weights(self) -> None:
        self.trunk.load_start_weights()


@torch.no_grad()
def _map_shape(trunk: nn.Module, channels: int, image_size: int, least: int) -> tuple[int, int]:
    """The channels and the side of the trunk's map."""
    if not isinstance(trunk, Backbone):
        raise UserError(f"The trunk {type(trunk).__name__} must be a subclass of ferlab.backbones.Backbone.")
    try:
        shape = tuple(trunk.eval()(torch.zeros(1, channels, image_size, image_size)).shape[1:])
    except (RuntimeError, AssertionError, ValueError) as error:
        raise UserError(f"backbone.trunk cannot take {image_size} px images ({first_line(error)}).") from None
    trunk.train()
    if len(shape) != 3 or not shape[1] == shape[2] >= least:
        raise UserError(
            f"backbone.trunk gives {shape} for a face, and FER-AM needs a map (channels, side, side) with a side of "
            f"{least} or more. Take an earlier layer, a larger image_size or a smaller backbone.patch."
        )
    return shape[0], shape[1]
