"""Any timm model, from random weights, timm's pretrained ones or the user's file."""

import difflib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ferlab.backbones.base import Backbone
from ferlab.errors import UserError, first_line


class Timm(Backbone):
    mean: Tensor
    std: Tensor
    key = "backbone"  # where its settings are in the config

    def __init__(self, *, name: str, pretrained: bool, weights: Path | None, image_size: int) -> None:
        import timm  # takes over a second, which other backbones need not pay

        super().__init__()
        # timm also takes "hf-hub:" and "local-dir:" names, with which a checkpoint could reach outside itself.
        if ":" in name or not timm.is_model(name):
            close = difflib.get_close_matches(name, timm.list_models())
            mend = f"Did you mean {' or '.join(close)}?" if close else "timm.list_models() has the names."
            raise UserError(f"{self.key}.name={name} is not a timm model. {mend}")
        try:
            card: Any = timm.get_pretrained_cfg(name)
        except RuntimeError:
            tags = ", ".join(timm.list_pretrained(f"{name.partition('.')[0]}.*"))
            raise UserError(f"{self.key}.name={name} has an unknown tag. Known: {tags or 'none'}.") from None
        self.name, self.pretrained, self.weights = name, pretrained, weights
        self.options: dict[str, Any] = {"num_classes": 0} | ({"img_size": image_size} if card.fixed_input_size else {})
        self.model: Any = timm.create_model(name, **self.options)
        self.register_buffer("mean", torch.tensor(card.mean).view(1, -1, 1, 1))
        self.register_buffer("std", torch.tensor(card.std).view(1, -1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        normalised = (images - self.mean) / self.std  # broadcasts grey to the three channels that the weights expect
        return self.model(normalised.contiguous(memory_format=torch.channels_last))

    def load_start_weights(self) -> None:
        if self.weights:
            self._load_file(self.weights)
        elif self.pretrained:
            self._download()

    def _download(self) -> None:
        import timm

        try:
            pretrained = timm.create_model(self.name, pretrained=True, **self.options)
        except Exception as error:  # the hub client's errors share no base class
            raise UserError(
                f"The pretrained weights of {self.name} could not be fetched: {first_line(error)}\n"
                f"Check the connection, or download them and pass {self.key}.weights=FILE."
            ) from None
        found = pretrained.state_dict()
        self.model.load_state_dict({key: found[key] for key in self.model.state_dict()})  # a trunk has only some

    def _load_file(self, path: Path) -> None:
        from timm.models import load_state_dict

        try:
            found = load_state_dict(str(path), weights_only=True)
            shapes = {key: tensor.shape for key, tensor in found.items()}
        except Exception:  # pickle, zip and safetensors errors share no base class
            raise UserError(
                f"{self.key}.weights={path} is not a file of plain tensors. "
                "Give a .safetensors file, or what torch.save(model.state_dict(), FILE) writes."
            ) from None
        # What the file has besides, such as its classifier, is left; what it lacks would silently stay random.
        needed = {key: tensor for key, tensor in self.model.state_dict().items() if "num_batches_tracked" not in key}
        unmatched = [key for key, tensor in needed.items() if shapes.get(key) != tensor.shape]
        if unmatched:
            raise UserError(
                f"{self.key}.weights={path} does not fit {self.name}: {len(unmatched)} of its {len(needed)} tensors "
                f"are missing or have another shape, such as {unmatched[0]}. Check {self.key}.name and image_size."
            )
        self.model.load_state_dict({key: found[key] for key in needed}, strict=False)
