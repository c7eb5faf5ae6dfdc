import numpy as np
import pytest
import timm
import torch
from torch.nn import functional as F

from benchmarks.fer_am import PlainUnits, batched_units
from ferlab import UserError
from ferlab.backbones import TimmTrunk
from ferlab.backbones.regions import RegionCentres, cut_patches
from ferlab.cli.compose import compose_config
from ferlab.faces.alignment import MIRRORED
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.parts import build

SMALL = compose_config(["experiment=fer_am_small", "backbone.trunk.width=8", "backbone.global_channels=8"]).backbone
RESNET = {"_target_": "ferlab.backbones.TimmTrunk", "name": "test_resnet", "layer": "layer2", "side": 48}
RESNET |= {"pretrained": False, "weights": None}


def small(**changes):
    torch.manual_seed(0)
    return build("backbone", SMALL | changes, channels=1, image_size=24)


def faces(count=4):
    return torch.randn(count, 1, 24, 24), torch.tensor(MEAN_FACE) + 0.05 * torch.randn(count, 68, 2)


def test_the_regions_by_their_definition():
    points = torch.rand(1, 68, 2) * 256
    p, centres = points[0], RegionCentres()(points / 256)[0] * 256
    expected = {0: p[18] - torch.tensor([0, 2]), 2: p[22] - torch.tensor([0, 10]), 4: p[38], 15: p[56]}
    expected |= {16: (p[19] + p[37]) / 2, 21: (p[26] + p[56]) / 2, 23: p[54] + torch.tensor([16, -16])}
    assert centres.shape == (24, 2)
    torch.testing.assert_close(centres[list(expected)], torch.stack(list(expected.values())))


def test_a_mirrored_face_has_the_mirrored_regions():
    points = torch.rand(1, 68, 2)
    mirrored = RegionCentres()(torch.tensor([1, 0]) + torch.tensor([-1, 1]) * points[:, MIRRORED])[0]
    distances = (torch.tensor([1, 0]) + torch.tensor([-1, 1]) * mirrored[:, None] - RegionCentres()(points)).norm(dim=2)
    assert distances.min(1).values.max() < 1e-6
    assert sorted(distances.argmin(1).tolist()) == list(range(24))


@pytest.mark.parametrize("patch", [1, 3, 6])
def test_patches_are_slices_with_zeros_outside(patch):
    torch.manual_seed(patch)
    maps, centres = torch.randn(3, 2, 7, 7), torch.rand(3, 20, 2) * 3 - 1
    padded, patches = F.pad(maps, [20] * 4), cut_patches(maps, centres, patch).unflatten(1, (20, 2))
    for face, region in np.ndindex(3, 20):
        left, top = (20 + round(share * 7 - patch / 2) for share in centres[face, region].tolist())
        assert torch.equal(patches[face, region], padded[face, :, top : top + patch, left : left + patch])


def test_the_batched_units_are_a_loop_over_units_forward_and_backward():
    backbone = small().double()
    maps = torch.randn(6, 8, 6, 6, dtype=torch.float64, requires_grad=True)
    centres, plain = backbone.centres(faces(6)[1]), PlainUnits(backbone.local, 3).double()
    ours, theirs = batched_units(backbone, maps, centres), plain(maps, centres)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), maps)[0] for each in (ours, theirs)))


def test_the_full_size_is_gacnns():
    with torch.device("meta"):
        full = build("backbone", compose_config(["experiment=fer_am"]).backbone, channels=3, image_size=128)
        assert full.trunk(torch.zeros(2, 3, 128, 128)).shape == (2, 512, 28, 28)
    parts = full.trunk, full.local, full.whole, full.dense, full
    millions = [sum(weight.numel() for weight in part.parameters()) / 1e6 for part in parts]
    assert millions == pytest.approx([5.3, 24 * 5.97, 58.5, 2.1, 209.3], abs=0.15)


@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize(("units", "count"), [("both", 25), ("local", 24), ("global", 1)])
def test_every_ablation_learns_with_all_its_weights(units, count, attention):
    backbone = small(units=units, attention=attention)
    backbone(*faces()).sum().backward()
    assert all(weight.grad is not None for weight in backbone.parameters())
    assert any("gates" in name for name, _ in backbone.named_parameters()) == attention
    assert (len(backbone.multipliers), backbone.uses_landmarks) == (count, count > 1)
    assert backbone.has_gates == (attention and count > 1)


def test_a_multiplier_scales_its_own_units_contribution():
    backbone, inputs = small().eval(), faces()
    contributions = backbone.contributions(backbone.gated_vectors(*inputs))
    backbone.multipliers.uniform_(0, 2)
    expected = (torch.einsum("u,ubw->bw", backbone.multipliers, contributions) + backbone.dense.bias).relu()
    torch.testing.assert_close(backbone(*inputs), expected)


def test_no_step_needs_a_value_on_the_host():
    backbone = small().to("meta")
    backbone(*(tensor.to("meta") for tensor in faces())).sum().backward()
    assert backbone.dense.weight.grad.is_meta


def test_a_timm_trunk_is_the_first_part_of_the_users_weights(tmp_path):
    source = timm.create_model("test_resnet").eval()
    torch.save(source.state_dict(), tmp_path / "w.pt")
    backbone = small(trunk=RESNET | {"weights": tmp_path / "w.pt"}).eval()
    backbone.load_start_weights()
    images = torch.randn(2, 1, 48, 48)
    expected = source.forward_intermediates(images.expand(-1, 3, -1, -1), indices=[2], intermediates_only=True)[0]
    assert isinstance(backbone.trunk, TimmTrunk)
    torch.testing.assert_close(backbone.trunk(images), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"patch": 7}, "a side of 7 or more"),
        ({"trunk": {"_target_": "ferlab.backbones.MiniXception"}}, "needs a map"),
        ({"trunk": {"_target_": "torch.nn.Identity"}}, "must be a subclass"),
        ({"trunk": RESNET | {"layer": "features.29"}}, r"layer2 \(stride 8\)"),
        ({"trunk": RESNET | {"name": "resnet81"}}, "backbone.trunk.name=resnet81"),
    ],
)
def test_trunks_that_cannot_work(changes, message):
    with pytest.raises(UserError, match=message):
        small(**changes)
