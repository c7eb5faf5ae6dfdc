"""Training objectives, and the heads that they call for."""

from ferlab.losses.base import Loss, Outputs, Targets
from ferlab.losses.distribution import Kl
from ferlab.losses.heads import CosineHead, Head, LinearHead
from ferlab.losses.locality import LocalityPreserving
from ferlab.losses.margin import AmSoftmax, Angular, ArcFace, Cosine
from ferlab.losses.softmax import Center, Island, Softmax

__all__ = [
    "AmSoftmax",
    "Angular",
    "ArcFace",
    "Center",
    "Cosine",
    "CosineHead",
    "Head",
    "Island",
    "Kl",
    "LinearHead",
    "LocalityPreserving",
    "Loss",
    "Outputs",
    "Softmax",
    "Targets",
]
