import pytest
import torch

from ferlab.losses import LocalityPreserving, Outputs, Targets


@pytest.mark.parametrize("neighbours", [1, 3, 50])
def test_against_a_loop_over_the_samples(neighbours):
    torch.manual_seed(0)
    points, labels = torch.randn(40, 5, requires_grad=True), torch.cat([torch.randint(3, (39,)), torch.tensor([3])])
    pulls = torch.zeros(40, 5)  # the last is alone in its class
    for row, point in enumerate(points.detach()[:39]):
        alike = [points[other].detach() for other in range(40) if other != row and labels[other] == labels[row]]
        pulls[row] = point - torch.stack(sorted(alike, key=point.dist)[:neighbours]).mean(0)

    loss = LocalityPreserving(weight=0.3, neighbours=neighbours)
    terms = loss(Outputs(points, torch.zeros(40, 4)), Targets(labels, torch.eye(4)[labels]))
    assert list(terms) == ["softmax", "locality"]
    torch.testing.assert_close(terms["locality"], 0.3 * pulls.square().sum(1) / 2)
    torch.testing.assert_close(torch.autograd.grad(terms["locality"].sum(), points)[0], 0.3 * pulls)
