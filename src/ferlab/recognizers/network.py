"""One neural network: normalisation, backbone, embedding layer and head."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn

from ferlab.backbones import Backbone
from ferlab.errors import UserError, first_line
from ferlab.faces.preprocessing import Preprocessing
from ferlab.losses import Outputs
from ferlab.parts import Spec, build
from ferlab.recognizers.base import Recognizer

Views = Literal["none", "flip", "ten_crop"]
CONTRAST_FLOOR = 10.0  # Coates's λ, in squared grey levels. It keeps an all-black image at zero rather than 0/0.


class Network(Recognizer):
    def __init__(
        self,
        *,
        classes: Sequence[str],
        preprocessing: Mapping[str, Any],
        crop: int,
        gcn: bool,
        views: Views,
        backbone: Spec,
        embedding_size: int | None,
        head: Spec,
    ) -> None:
        spec = {
            "_target_": "ferlab.recognizers.Network",
            "classes": list(classes),
            "preprocessing": dict(preprocessing),
            "crop": crop,
            "gcn": gcn,
            "views": views,
            "backbone": dict(backbone),
            "embedding_size": embedding_size,
            "head": dict(head),
        }
        prepare = Preprocessing(**preprocessing)
        super().__init__(spec, classes, [prepare])
        self.crop, self.gcn, self.views, self.has_views = crop, gcn, views, views != "none"
        self.backbone = build("backbone", backbone, channels=prepare.channels, image_size=crop)
        features = _feature_width(self.backbone, prepare.channels, crop)
        self.width = embedding_size or features
        self.embedding = nn.Linear(features, embedding_size) if embedding_size else nn.Identity()
        self.head = build("head", head, width=self.width, classes=len(classes))
        self.to(memory_format=torch.channels_last)

    def forward(self, faces: Tensor, *, tta: bool = False) -> Tensor:
        if not tta:
            return self.outputs(faces).logits
        return torch.stack([self.outputs(view).logits for view in self._views(faces)]).mean(0)

    def embeddings(self, *inputs: Tensor) -> Tensor:
        return self.outputs(*inputs).embeddings

    def outputs(self, faces: Tensor) -> Outputs:
        """Run on the centre crop. Training batches come cropped at random already."""
        margin = (faces.shape[1] - self.crop) // 2
        pixels = self._window(faces, margin, margin).float()
        images = normalize_contrast(pixels) if self.gcn else pixels / 255
        features = self.backbone(images.permute(0, 3, 1, 2))  # channels-last, without a copy
        with torch.autocast(features.device.type, enabled=False):  # bfloat16 is too coarse for margins and centres
            embeddings = self.embedding(features.float())
            return Outputs(embeddings, self.head(embeddings))

    def _views(self, faces: Tensor) -> list[Tensor]:
        far = faces.shape[1] - self.crop
        corners = [(far // 2, far // 2)]
        if self.views == "ten_crop":
            corners += [(0, 0), (0, far), (far, 0), (far, far)]
        windows = [self._window(faces, top, left) for top, left in corners]
        return windows if self.views == "none" else windows + [window.flip(2) for window in windows]

    def _window(self, faces: Tensor, top: int, left: int) -> Tensor:
        return faces[:, top : top + self.crop, left : left + self.crop]


def normalize_contrast(pixels: Tensor) -> Tensor:
    """Global contrast normalisation: (x − mean) / √(λ + variance), over each image's pixels and channels."""
    centred = pixels - pixels.mean((1, 2, 3), keepdim=True)
    return centred * (CONTRAST_FLOOR + centred.square().mean((1, 2, 3), keepdim=True)).rsqrt()


@torch.no_grad()
def _feature_width(backbone: nn.Module, channels: int, side: int) -> int:
    name = type(backbone).__name__
    if not isinstance(backbone, Backbone):
        raise UserError(f"The backbone {name} must be a subclass of ferlab.backbones.Backbone.")
    try:
        features = backbone.eval()(torch.zeros(1, channels, side, side))
    except (RuntimeError, AssertionError, ValueError) as error:
        raise UserError(
            f"The backbone {name} cannot take {side} px images ({first_line(error)}). Set another image_size."
        ) from None
    backbone.train()
    if features.ndim != 2:
        raise UserError(f"The backbone {name} must give features (batch, width), not {tuple(features.shape)}.")
    return features.shape[1]
