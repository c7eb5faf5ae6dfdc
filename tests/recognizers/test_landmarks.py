import numpy as np
import pytest
import torch

from ferlab import UserError
from ferlab.backbones import Backbone
from ferlab.faces.alignment import MIRRORED
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.recognizers import Fused, MaximumEntropy, Network


class Probe(Backbone):
    """Gives the pixel under each landmark."""

    uses_landmarks = has_gates = True

    def __init__(self):
        super().__init__()
        self.seen = []

    def forward(self, images, landmarks):
        x, y = (landmarks * images.shape[2]).long().clamp(0, images.shape[2] - 1).unbind(2)
        self.seen.append(images[torch.arange(len(images))[:, None], 0, y, x])
        return self.seen[-1]

    def gates(self, images, landmarks):
        return self(images, landmarks), landmarks


def network(*, size=24, align=False, backbone=f"{__name__}.Probe", **changes):
    settings = {"classes": "abc", "preprocessing": {"size": size, "channels": 1, "align": align}, "crop": size}
    settings |= {"gcn": False, "views": "flip", "backbone": {"_target_": backbone}, "embedding_size": None}
    return Network(**settings | {"head": {"_target_": "ferlab.losses.LinearHead"}} | changes).eval()


def marked(size=24):
    """Faces, and landmarks on pixel centres that every crop holds."""
    torch.manual_seed(0)
    return torch.randint(256, (2, size, size, 1), dtype=torch.uint8), (torch.randint(5, 19, (2, 68, 2)) + 0.5) / 24


def test_landmarks_stay_on_their_pixels_in_every_view_and_are_paired_anew_in_a_mirror():
    model, whole, (faces, points) = network(crop=19, views="ten_crop"), network(), marked()
    model(faces, points, tta=True)
    under = whole.embeddings(faces, points)
    assert torch.equal(torch.stack(model.backbone.seen[-10:]), torch.stack([under] * 5 + [under[:, MIRRORED]] * 5))
    torch.testing.assert_close(model.gates(faces, points)[1], points)


def test_landmarks_follow_the_zoomed_views():
    model, (_, points) = network(views="zoom"), marked()
    ramp = (torch.arange(24)[:, None] * 3 + torch.arange(24) * 7).expand(2, 24, 24)[..., None].byte()
    model(ramp, points, tta=True)
    whole, *corners = model.backbone.seen[-10:-5]
    torch.testing.assert_close(
        torch.stack(corners) * 255, whole.expand(4, -1, -1) * 255, atol=5, rtol=0
    )  # half a pixel


def test_the_template_takes_the_place_of_landmarks():
    model, (faces, _) = network(crop=20, template=True), marked()
    assert not Network(**{key: value for key, value in model.spec.items() if key != "_target_"}).uses_landmarks
    assert torch.equal(model(faces, tta=True), model(faces, torch.tensor(MEAN_FACE).expand(2, -1, -1), tta=True))
    with pytest.raises(UserError, match="takes 68 landmarks"):
        network()(faces)


def test_predict_takes_landmarks_in_each_crops_pixels():
    model, (faces, points) = network(), marked()
    wide = faces.numpy().repeat(2, axis=2)
    predicted = model.predict(list(wide), landmarks=points.numpy() * [48, 24] - 0.5)
    np.testing.assert_allclose([list(row.values()) for row in predicted], model.probabilities(faces, points).detach())
    with pytest.raises(UserError, match=r"shape \(2, 68, 2\)"):
        model.predict(list(wide), landmarks=points.numpy()[:, :5])


def test_only_the_members_that_use_landmarks_get_them():
    members = network(size=16, align=True, backbone="ferlab.backbones.MiniXception"), network()
    fused = Fused(classes="abc", members=[member.spec for member in members], rule="average").eval()
    (faces, points), (small, _) = marked(), marked(16)
    assert fused.uses_landmarks
    assert [preprocessing.size for preprocessing in fused.preprocessings] == [24, 16]
    expected = (fused.members[0].probabilities(small) + fused.members[1].probabilities(faces, points)) / 2
    torch.testing.assert_close(fused.probabilities(faces, small, points), expected)
    with pytest.raises(UserError, match=r"agree on preprocess\.align"):
        Fused(classes="abc", members=[network().spec, network(align=True).spec], rule="average")


def test_a_linear_model_passes_them_to_its_extractor():
    model = MaximumEntropy(classes="abc", extractor=network().spec, width=68, root=False)
    assert model.uses_landmarks
    assert torch.equal(model.embeddings(*marked()), network().embeddings(*marked()))
