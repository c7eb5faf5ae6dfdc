import pytest
import torch
from torch import nn

from ferlab.evaluation.grad_cam import grad_cam


def test_it_is_the_class_activation_map_of_a_network_that_ends_in_an_average():
    """Selvaraju et al., appendix A."""
    torch.manual_seed(0)
    trunk = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(inplace=True), nn.Conv2d(4, 5, 3, 2), nn.ReLU(inplace=True))
    trunk.append(nn.AdaptiveAvgPool2d(1))
    model, images = nn.Sequential(trunk, nn.Flatten(), nn.Linear(5, 3)), torch.randn(6, 1, 16, 16)
    expected = torch.einsum("bc,bchw->bhw", model[2].weight[model(images).argmax(1)], trunk[:4](images)).relu()
    with torch.no_grad():
        heat = grad_cam(model, trunk, [images])
    assert heat.amax() == 1
    assert torch.allclose(heat * expected.amax((1, 2), keepdim=True), expected, atol=1e-6)
    assert not any(module._forward_hooks for module in model.modules())


class Patches(nn.Module):
    def __init__(self, form):
        super().__init__()
        self.form, self.embed = form, nn.Conv2d(1, 2, 4, 4, bias=False)
        nn.init.ones_(self.embed.weight)

    def forward(self, images):
        grid = self.embed(images).movedim(1, 3)
        return grid if self.form == "channels last" else nn.functional.pad(grid.flatten(1, 2), (0, 0, 1, 0))


@pytest.mark.parametrize("form", ["channels last", "tokens"])
def test_other_layouts_point_at_the_same_spot(form):
    trunk, images = Patches(form), torch.zeros(1, 1, 20, 20)
    images[..., 4:8, 12:16] = 1
    heat = grad_cam(lambda images: trunk(images).flatten(1, -2).mean(1), trunk, [images])
    assert heat[0].nonzero().tolist() == [[1, 3]]


def test_a_trunk_that_learns_nothing_has_no_map():
    trunk = nn.AvgPool2d(2)
    assert grad_cam(nn.Sequential(trunk, nn.Flatten(), nn.Linear(16, 2)), trunk, [torch.ones(1, 1, 8, 8)]) is None
