import pytest
import torch
from torch import nn

from ferlab.backbones.narrow_norm import NarrowBatchNorm


def step(norm, maps, gradient):
    maps = maps.clone().requires_grad_()
    output = norm(maps).relu_()
    gradients = torch.autograd.grad(output, [maps, norm.weight, norm.bias], gradient)
    return output, *gradients, *norm.buffers()


@pytest.mark.parametrize("shape", [(16, 8, 7, 5), (3, 8, 7, 5)])  # the second does not divide into rows
@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 3e-2)])
def test_it_is_batch_norm(shape, layout, dtype, tolerance):
    torch.manual_seed(0)
    ours, theirs = NarrowBatchNorm(8), nn.BatchNorm2d(8)
    for weight in ours.parameters():
        nn.init.normal_(weight)
    theirs.load_state_dict(ours.state_dict())
    maps = (torch.randn(shape) + torch.arange(5)).to(dtype, memory_format=layout)  # lanes differ in their means
    gradient = (torch.randn(shape) + 1).to(dtype)
    torch.testing.assert_close(step(ours, maps, gradient), step(theirs, maps, gradient), atol=tolerance, rtol=tolerance)
