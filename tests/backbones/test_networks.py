import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from benchmarks import plain_networks
from ferlab.backbones import Lbp, MiniXception, SpamCnn, SubnetA, SubnetB, SubnetC
from ferlab.backbones.spam_cnn import AttentionUnit, Masking


def count(module):
    return sum(weight.numel() for weight in module.parameters())


def spam_cnn(**changes):
    settings = {"channels": 1, "image_size": 44, "width": 4, "attention": True, "dropblock": 0.1, "mask_from": "x3"}
    return SpamCnn(**settings | changes)


def assert_same_function(ours, plain, images):
    """Both list their layers in one order, so weights can be copied by position."""
    with torch.no_grad():
        for own, other in zip(ours.parameters(), plain.parameters(), strict=True):
            other.copy_(own.normal_(std=0.3))
    torch.testing.assert_close(ours.double()(images.double()), plain.double()(images.double()))


@pytest.mark.parametrize(("channels", "parameters"), [(1, 48_880), (3, 49_024)])
def test_mini_xception_has_the_parameters_of_the_released_model(channels, parameters):
    assert count(MiniXception(channels=channels)) == parameters


@pytest.mark.parametrize("side", [48, 45])
def test_mini_xception_is_the_plain_network(side):
    assert_same_function(MiniXception(channels=1), plain_networks.mini_xception(1), torch.rand(3, 1, side, side))


@pytest.mark.parametrize("side", [5, 21])
def test_mini_xception_trains_on_paired_images_as_the_plain_network_does(side):
    ours, plain = MiniXception(channels=3), plain_networks.mini_xception(3)
    images = torch.rand(32, 3, side, side).double()
    seen = []
    ours.stem.register_forward_hook(lambda _, __, maps: seen.append(maps.shape[:2]))
    assert_same_function(ours, plain, images)
    assert seen == [(16, 16)]
    gradients = [torch.autograd.grad(net(images).square().sum(), [*net.parameters()]) for net in (ours, plain)]
    torch.testing.assert_close(*gradients)
    torch.testing.assert_close([*ours.buffers()], [*plain.buffers()])


def test_mini_xception_survives_the_backward_pass_at_100_px():
    network = MiniXception(channels=3).to(memory_format=torch.channels_last)
    network(torch.rand(32, 100, 100, 3).permute(0, 3, 1, 2)).square().sum().backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


def test_spam_cnn_has_the_papers_sides_and_units():
    network, sides = spam_cnn(), []
    for stage in network.stages:
        stage.register_forward_hook(lambda _, __, maps: sides.append(maps.shape[2]))
    network(torch.rand(2, 1, 44, 44))
    assert sides == [44, 22, 11, 6, 3]
    kinds = [[type(layer).__name__ for layer in stage] for stage in network.stages]
    assert [stage.count("AttentionUnit") for stage in kinds] == [1, 2, 2, 0, 0]
    assert [stage.count("DropBlock") for stage in kinds] == [2, 2, 2, 0, 0]
    assert count(spam_cnn(width=64)) < 14_714_688  # the paper's one statement of size: less than VGG16's convolutions


@pytest.mark.parametrize(("level", "fusions"), [("x1", 3), ("x2", 2), ("x3", 1), ("x4", 1), ("pool", 0), ("none", 0)])
def test_every_masking_level_trains_all_its_weights(level, fusions):
    network = spam_cnn(mask_from=level)
    features = network(torch.rand(3, 1, 44, 44))
    features.square().sum().backward()
    assert features.shape == (3, 32 if level == "none" else 36)
    assert len(network.masking.fusions if network.masking else []) == fusions
    assert all(weight.grad is not None for weight in network.parameters())


@pytest.mark.parametrize("side", [11, 22, 44])
def test_the_pyramid_is_three_adaptive_pools(side):
    maps = torch.rand(2, 5, side, side)
    expected = [F.adaptive_avg_pool2d(maps, cells).permute(0, 2, 3, 1).flatten(1) for cells in (1, 2, 4)]
    torch.testing.assert_close(AttentionUnit(5, side).pooled(maps), torch.cat(expected, 1))


def test_masking_is_the_papers_two_equations():
    masking = Masking([6, 5], 4)
    coarse, fine, low = torch.rand(2, 6, 11, 11), torch.rand(2, 5, 22, 22), torch.rand(2, 4, 22, 22)
    fusion = masking.fusions[0]
    joined = torch.cat([fine, F.interpolate(coarse, (22, 22), mode="bilinear")], 1)
    fused = fusion.norm(F.conv2d(joined, torch.cat([fusion.finer.weight, fusion.coarser.weight], 1)))
    torch.testing.assert_close(masking(low, [coarse, fine]), low * fused.softmax(1))


@pytest.mark.parametrize(("subnet", "kernels"), [(SubnetA, [[11], [5], [3]]), (SubnetC, [[3, 3], [3, 3], [3]])])
def test_dense_subnets_are_the_plain_networks(subnet, kernels):
    ours = subnet(channels=1, image_size=25, width=4, dense=8, dropout=0, dense_dropout=0)
    assert_same_function(ours, plain_networks.dense_subnet(kernels, 1, 25, 4, 8, 0, 0), torch.rand(3, 1, 25, 25))


def test_subnet_b_with_a_linear_head_is_its_last_convolution_and_average():
    subnet, last = SubnetB(channels=1, width=16, dropout=0), nn.Conv2d(256, 7, 3, padding=1)
    images = torch.rand(2, 1, 100, 100)
    expected = last(subnet.layers(images)).mean((2, 3))
    torch.testing.assert_close(F.linear(subnet(images), last.weight.flatten(1), last.bias), expected)
    # Arriaga's simple_CNN has 641,463, of which 736 are biases that the batch norms cancel.
    assert count(subnet) + count(last) == 641_463 - 736


@pytest.mark.parametrize("radius", [1, 2])
def test_lbp_matches_plain_loops(radius):
    image = np.random.default_rng(0).integers(0, 6, (16, 16))
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    uniform = [code for code in range(256) if sum((code >> i & 1) != (code >> (i + 1) % 8 & 1) for i in range(8)) <= 2]
    side, expected = 16 - 2 * radius, np.zeros((2, 2, 59))
    for y, x in np.ndindex(side, side):
        centre = image[y + radius, x + radius]
        bits = [image[y + radius * (1 + dy), x + radius * (1 + dx)] >= centre for dy, dx in ring]
        code = sum(int(bit) << i for i, bit in enumerate(bits))
        expected[2 * y // side, 2 * x // side, uniform.index(code) if code in uniform else 58] += 1 / side**2
    features = Lbp(image_size=16, grid=2, radius=radius)(torch.tensor(image)[None, None] / 255)
    np.testing.assert_allclose(features[0], expected.ravel(), atol=1e-6)
