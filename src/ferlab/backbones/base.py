from torch import Tensor, nn


class Backbone(nn.Module):
    """Maps images (batch, channels, side, side) to features (batch, width). The width is found by trying.

    The constructor gets `channels` and `image_size` if it has parameters of those names. It also runs whenever a
    checkpoint is opened, so it reads no file and downloads nothing: that belongs in `load_start_weights`.
    """

    uses_landmarks = False  # if so, `forward` also takes (batch, 68, 2): x and y, with the image's edges at 0 and 1
    has_gates = False

    def __init__(self) -> None:  # not nn.Module's, whose signature would pass for taking any setting
        super().__init__()

    def load_start_weights(self) -> None:
        """Called once, before training from scratch."""

    def gates(self, images: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor]:
        """With `has_gates`: each region's weight (batch, regions), and its centre (batch, regions, 2)."""
        raise NotImplementedError
