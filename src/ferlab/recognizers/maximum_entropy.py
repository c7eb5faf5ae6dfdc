"""The model that EDL-LRL fits: a softmax of a linear function of features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ferlab.errors import UserError
from ferlab.parts import Spec, build
from ferlab.recognizers.base import Recognizer


class MaximumEntropy(Recognizer):
    """The features are the embeddings of `extractor`, or without one the input itself."""

    def __init__(self, *, classes: Sequence[str], extractor: Spec | None, width: int, root: bool) -> None:
        built = build("extractor", extractor) if extractor else None
        spec = {
            "_target_": "ferlab.recognizers.MaximumEntropy",
            "classes": list(classes),
            "extractor": extractor and dict(extractor),
            "width": width,
            "root": root,
        }
        super().__init__(spec, classes, built.preprocessings if built else [])
        self.extractor, self.root = built, root
        self.uses_landmarks = bool(built and built.uses_landmarks)
        # Float64, as the weights of raw histograms are large, and their products cancel.
        self.linear = nn.Linear(width, len(classes), dtype=torch.float64)

    def forward(self, *inputs: Tensor, tta: bool = False) -> Tensor:
        features = self.embeddings(*inputs).double()
        if features.shape[1] != self.linear.in_features:
            raise UserError(f"This checkpoint takes {self.linear.in_features} features, not {features.shape[1]}.")
        return self.linear(features.sign() * features.abs().sqrt() if self.root else features).float()

    def embeddings(self, *inputs: Tensor) -> Tensor:
        return self.extractor.embeddings(*inputs) if self.extractor else inputs[0]
