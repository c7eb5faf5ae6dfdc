import math

import pytest
import torch

from ferlab.solvers.optimizers import adabound, muon
from ferlab.solvers.schedules import Cosine, Linear, Plateau, Step


def test_adabound_follows_its_paper_with_l2_and_a_schedule():
    torch.manual_seed(0)
    weight = torch.randn(6, dtype=torch.float64, requires_grad=True)
    expected, mean, square = weight.detach().clone(), 0, 0
    optimizer = adabound([weight], lr=0.01, final_lr=0.1, gamma=0.01, weight_decay=0.05)
    for step in range(1, 200):
        lr = optimizer.param_groups[0]["lr"] = 0.01 * 0.99**step
        weight.grad = torch.randn_like(weight) * torch.logspace(-3, 2, 6)
        gradient = weight.grad + 0.05 * expected
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        size, final = lr * math.sqrt(1 - 0.999**step) / (1 - 0.9**step), 0.1 * lr / 0.01
        bounds = final * (1 - 1 / (0.01 * step + 1)), final * (1 + 1 / (0.01 * step))
        expected -= (size / (square.sqrt() + 1e-8)).clamp(*bounds) * mean
        optimizer.step()
    torch.testing.assert_close(weight.detach(), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("shape", [(8, 6, 3, 3), (32, 1, 3, 3), (3, 8, 4, 3, 3)])
def test_muon_is_torchs_on_each_convolution_and_adamw_on_the_rest(shape):
    torch.manual_seed(0)
    kernel, bias = torch.randn(shape), torch.randn(5)
    start = kernel.reshape(-1, shape[-4], math.prod(shape[-3:])).clone()
    matrices, their_bias = [matrix.clone() for matrix in start], bias.clone()
    ours = muon([kernel, bias], lr=0.04, adamw_lr=0.003, momentum=0.9, weight_decay=0.1)
    theirs = (
        torch.optim.Muon(matrices, lr=0.04, momentum=0.9, weight_decay=0.1),
        torch.optim.AdamW([their_bias], lr=0.003, betas=(0.9, 0.99), weight_decay=0.1),
    )
    for _ in range(10):
        kernel.grad, bias.grad = torch.randn(shape), torch.randn(5)
        for weight, gradient in zip([*matrices, their_bias], [*kernel.grad.view_as(start), bias.grad], strict=True):
            weight.grad = gradient.clone()
        for optimizer in (ours, *theirs):
            optimizer.step()
    torch.testing.assert_close(bias, their_bias)
    expected = torch.stack(matrices)
    assert (kernel.view_as(start) - expected).norm() < 0.03 * (expected - start).norm()  # both round to bfloat16


@pytest.mark.parametrize("steps_per_epoch", [1, 7, 225])
def test_step_schedule_decays_on_the_papers_epochs(steps_per_epoch):
    schedule = Step(factor=0.9, after=150, every=8, out_of=400)
    for epoch in range(400):
        expected = 0.9 ** max(0, (epoch - 150) // 8)
        assert schedule.factor_at(epoch * steps_per_epoch / (400 * steps_per_epoch)) == pytest.approx(expected)


def test_plateau_drops_where_torchs_does():
    losses = [5, 4, 4.5, 4.2, 4.1, 4.3, 3, 3.1, 3.2, 3.3, 3.4, 3.5, 3.6, 3.7, 2, 2.1, 2.2, 1, 1, 1]
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    theirs = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.2, patience=2, threshold=0)
    ours = Plateau(factor=0.2, patience=3 / 20, latest=0.7)
    for epoch, loss in enumerate(losses, 1):
        theirs.step(loss)
        ours.observe(epoch / 20, loss)
        assert ours.factor_at(epoch / 20) == pytest.approx(optimizer.param_groups[0]["lr"])
    assert len(ours.drops) == 3
    assert ours.factor_at(0.1) == 1  # a refit replays the drops from the start


@pytest.mark.parametrize(("latest", "last_factor"), [(0.7, 0.2), (None, 1)])
def test_a_loss_that_never_stalls_still_gets_one_drop(latest, last_factor):
    schedule = Plateau(factor=0.2, patience=0.1, latest=latest)
    for epoch in range(1, 11):
        schedule.observe(epoch / 10, 1 / epoch)
    assert [schedule.factor_at(progress) for progress in (0.69, 0.7, 1)] == [1, last_factor, last_factor]


def test_cosine_and_linear_schedules():
    factors = [Cosine(warmup=0.2).factor_at(progress) for progress in (0, 0.1, 0.2, 0.4, 1)]
    assert factors == pytest.approx([0.1, 0.55, 1, math.cos(math.pi / 8) ** 2, 0])
    assert [Linear(warmup=0.2).factor_at(progress) for progress in (0.1, 0.4, 1)] == pytest.approx([0.55, 0.75, 0])
