"""One neural network: normalisation, backbone, embedding layer and head."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn

from ferlab.backbones import Backbone
from ferlab.data.augment import warp_on_device
from ferlab.errors import UserError, first_line
from ferlab.faces.alignment import MIRRORED
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.faces.preprocessing import Preprocessing
from ferlab.losses import Loss, Outputs
from ferlab.parts import Spec, build
from ferlab.recognizers.base import Recognizer

Views = Literal["none", "flip", "ten_crop", "zoom"]
View = tuple[Tensor, Tensor | None]  # faces and their landmarks
ZOOM = 0.9  # share of the side that a corner view enlarges to the whole
CONTRAST_FLOOR = 10.0  # Coates's λ, in squared grey levels. It keeps an all-black image at zero rather than 0/0.


class Network(Recognizer):
    """With `template`, a backbone that uses landmarks gets the mean face's wherever none are given."""

    template: Tensor | None
    mirrored: Tensor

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
        template: bool = False,
    ) -> None:
        spec: dict[str, Any] = {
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
        if template and self.backbone.uses_landmarks:
            spec["template"] = True
        self.register_buffer("template", torch.tensor(MEAN_FACE) if "template" in spec else None)
        self.register_buffer("mirrored", torch.tensor(MIRRORED), persistent=False)
        self.uses_landmarks = self.backbone.uses_landmarks and not template
        self.width = embedding_size or features
        self.embedding = nn.Linear(features, embedding_size) if embedding_size else nn.Identity()
        self.head = build("head", head, width=self.width, classes=len(classes))
        for weight in self.parameters():
            if weight.ndim == 4:  # `self.to` would fail on FER-AM's stacks of convolutions
                weight.data = weight.data.to(memory_format=torch.channels_last)

    @property
    def has_gates(self) -> bool:
        return self.backbone.has_gates

    def forward(self, faces: Tensor, landmarks: Tensor | None = None, *, tta: bool = False) -> Tensor:
        if not tta:
            return self.outputs(faces, landmarks).logits
        return torch.stack([self.outputs(*view).logits for view in self._views(faces, landmarks)]).mean(0)

    def embeddings(self, *inputs: Tensor) -> Tensor:
        return self.outputs(*inputs).embeddings

    def outputs(self, faces: Tensor, landmarks: Tensor | None = None) -> Outputs:
        features = self.backbone(*self.backbone_inputs(faces, landmarks))
        with torch.autocast(features.device.type, enabled=False):  # bfloat16 is too coarse for margins and centres
            embeddings = self.embedding(features.float())
            return Outputs(embeddings, self.head(embeddings))

    def gates(self, faces: Tensor, landmarks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """With `has_gates`: each region's weight (batch, regions), and its centre as shares of the face's side."""
        values, centres = self.backbone.gates(*self.backbone_inputs(faces, landmarks))
        size = faces.shape[1]
        return values, (centres * self.crop + (size - self.crop) // 2) / size

    def set_linear_head(self, weight: Tensor, bias: Tensor) -> None:
        """Put a layer that was fitted elsewhere in place of the trained head."""
        self.spec = {**self.spec, "head": Loss.head({})}
        self.head = build("head", self.spec["head"], width=self.width, classes=len(self.classes))
        self.head.to(self.temperature.device).load_state_dict({"weight": weight, "bias": bias})

    def backbone_inputs(self, faces: Tensor, landmarks: Tensor | None = None) -> list[Tensor]:
        """The centre crop, normalised. Training batches come cropped at random already."""
        margin = (faces.shape[1] - self.crop) // 2
        window, points = self._window(faces, landmarks, margin, margin)
        images = normalize_contrast(window.float()) if self.gcn else window.float() / 255
        images = images.permute(0, 3, 1, 2)  # channels-last, without a copy
        return [images] if points is None else [images, points]

    def _views(self, faces: Tensor, landmarks: Tensor | None) -> list[View]:
        far = faces.shape[1] - self.crop
        corners = [(far // 2, far // 2)]
        if self.views == "ten_crop":
            corners += [(0, 0), (0, far), (far, 0), (far, far)]
        windows = [self._window(faces, landmarks, top, left) for top, left in corners]
        if self.views == "zoom":
            windows += [_zoom(*windows[0], left, top) for left in (0, 1 - ZOOM) for top in (0, 1 - ZOOM)]
        return windows if self.views == "none" else windows + [self._mirror(*window) for window in windows]

    def _window(self, faces: Tensor, landmarks: Tensor | None, top: int, left: int) -> View:
        window, size = faces[:, top : top + self.crop, left : left + self.crop], faces.shape[1]
        if not self.backbone.uses_landmarks:
            return window, None
        if landmarks is None:
            if self.template is None:
                raise UserError("This network takes 68 landmarks beside each face: model(faces, landmarks).")
            landmarks = self.template.expand(faces.shape[0], -1, -1)
        if size != self.crop:
            landmarks = torch.stack([landmarks[..., 0] * size - left, landmarks[..., 1] * size - top], 2) / self.crop
        return window, landmarks

    def _mirror(self, faces: Tensor, landmarks: Tensor | None) -> View:
        if landmarks is None:
            return faces.flip(2), None
        x, y = landmarks[:, self.mirrored].unbind(2)
        return faces.flip(2), torch.stack([1 - x, y], 2)


def _zoom(faces: Tensor, landmarks: Tensor | None, left: float, top: float) -> View:
    side = faces.shape[1]
    across, down = (start * side + (ZOOM - 1) / 2 for start in (left, top))  # where the first pixel's centre falls
    matrices = torch.tensor([[ZOOM, 0, across], [0, ZOOM, down]], device=faces.device).expand(len(faces), 2, 3)
    points = None if landmarks is None else (landmarks - landmarks.new_tensor([left, top])) / ZOOM
    return warp_on_device(faces, matrices, side), points


def normalize_contrast(pixels: Tensor) -> Tensor:
    """Global contrast normalisation: (x − mean) / √(λ + variance), over each image's pixels and channels."""
    centred = pixels - pixels.mean((1, 2, 3), keepdim=True)
    return centred * (CONTRAST_FLOOR + centred.square().mean((1, 2, 3), keepdim=True)).rsqrt()


@torch.no_grad()
def _feature_width(backbone: nn.Module, channels: int, side: int) -> int:
    name = type(backbone).__name__
    if not isinstance(backbone, Backbone):
        raise UserError(f"The backbone {name} must be a subclass of ferlab.backbones.Backbone.")
    landmarks = [torch.tensor(MEAN_FACE)[None]] if backbone.uses_landmarks else []
    try:
        features = backbone.eval()(torch.zeros(1, channels, side, side), *landmarks)
    except (RuntimeError, AssertionError, ValueError) as error:
        raise UserError(
            f"The backbone {name} cannot take {side} px images ({first_line(error)}). Set another image_size."
        ) from None
    backbone.train()
    if features.ndim != 2:
        raise UserError(f"The backbone {name} must give features (batch, width), not {tuple(features.shape)}.")
    return features.shape[1]
