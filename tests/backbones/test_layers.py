import pytest
import torch
from torch.nn import functional as F
from torchvision.ops import DropBlock2d

from ferlab.backbones.layers import DropBlock, Dropout, Mish


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_tabulated_mish_is_mish():
    maps = (4 * torch.randn(8, 5, 9, 9)).bfloat16().requires_grad_()
    gradient = torch.randn_like(maps)
    ours, theirs = Mish()(maps), F.mish(maps)
    assert torch.equal(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, maps, gradient), torch.autograd.grad(theirs, maps, gradient))


@pytest.mark.parametrize("shape", [(64, 4000), (16, 33, 21, 21)])
@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(shape, rate):
    dropped = Dropout(rate)(torch.ones(shape))
    assert dropped.shape == shape
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("side", [11, 22])
def test_dropblock_drops_each_pixel_as_often_as_torchvisions(side):
    maps = torch.ones(256, 32, side, side)
    ours, theirs = DropBlock(0.1)(maps), DropBlock2d(0.1, 3)(maps)
    torch.testing.assert_close((ours == 0).float().mean((0, 1)), (theirs == 0).float().mean((0, 1)), atol=0.025, rtol=0)
    assert ours.mean() == pytest.approx(1, abs=1e-4)


def test_dropblock_drops_whole_blocks_and_each_channel_its_own():
    dropped = (DropBlock(0.1)(torch.ones(4, 8, 11, 11)) == 0).float()
    whole_blocks = -F.max_pool2d(-dropped, 3, 1)
    assert torch.equal(F.max_pool2d(F.pad(whole_blocks, (2, 2, 2, 2)), 3, 1), dropped)
    assert not torch.equal(dropped[:, 0], dropped[:, 1])


@pytest.mark.parametrize("layer", [Dropout(0.5), DropBlock(0.5)])
def test_nothing_is_dropped_in_evaluation(layer):
    maps = torch.rand(2, 3, 11, 11)
    assert torch.equal(layer.eval()(maps), maps)
