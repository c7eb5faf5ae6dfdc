"""Each loss against its formula in plain loops, and against pytorch-metric-learning."""

import math

import pytest
import torch
from pytorch_metric_learning import losses as reference

from ferlab import losses
from ferlab.losses import Outputs, Targets
from ferlab.losses.centers import Centers
from ferlab.parts import build

BATCH, CLASSES, WIDTH = 12, 5, 4
CENTERS = {"weight": 0.01, "center_lr": 0.5}
ISLAND = CENTERS | {"pair_weight": 10}
MARGIN = {"s": 20, "m": 0.35}
SETTINGS = {
    "Softmax": {},
    "Center": CENTERS,
    "Island": ISLAND,
    "AmSoftmax": MARGIN,
    "Cosine": MARGIN | ISLAND,
    "ArcFace": MARGIN,
    "Angular": MARGIN | ISLAND | {"nll_reduction": "sum"},
    "Kl": {},
}


def parts(name, seed=0, **changes):
    torch.manual_seed(seed)
    settings = SETTINGS[name] | changes
    loss = build("loss", {"_target_": f"ferlab.losses.{name}"} | settings, classes=CLASSES, width=WIDTH).double()
    head = build("head", loss.head(settings), classes=CLASSES, width=WIDTH).double()
    embeddings = (3 * torch.randn(BATCH, WIDTH, dtype=torch.float64)).requires_grad_()
    votes = torch.rand(BATCH, CLASSES, dtype=torch.float64) * (torch.rand(BATCH, CLASSES) > 0.3) + torch.eye(CLASSES)[0]
    return loss, head, embeddings, Targets(torch.randint(CLASSES - 1, (BATCH,)), votes / votes.sum(1, keepdim=True))


def total(loss, head, embeddings, targets):
    return sum(term.mean() for term in loss(Outputs(embeddings, head(embeddings)), targets).values())


def cosine(a, b):
    return a @ b / a.norm() / b.norm()


def cross_entropy(logits, label):
    return -torch.log(logits[label].exp() / sum(logit.exp() for logit in logits))


def margin_entropy(x, label, weights, with_margin):
    cosines = [cosine(x, weight) for weight in weights]
    return cross_entropy([20 * (with_margin(c) if j == label else c) for j, c in enumerate(cosines)], label)


def arc(c):
    return torch.cos(c.acos() + 0.35) if c.acos() <= math.pi - 0.35 else c - 0.35 * math.sin(0.35)


def island(embeddings, labels, centers, pair_weight):
    pull = sum(((x - centers[label]) ** 2).sum() / 2 for x, label in zip(embeddings, labels, strict=True))
    pairs = sum(cosine(centers[j], centers[k]) + 1 for j in range(CLASSES) for k in range(CLASSES) if j != k)
    return pull + pair_weight * pairs


def summed_as_in_the_papers(name, loss, head, embeddings, targets):
    value = 0
    for x, label, votes in zip(embeddings, *targets, strict=True):
        if name in ("AmSoftmax", "Cosine"):
            value += margin_entropy(x, label, head.weight, lambda c: c - 0.35)
        elif name == "ArcFace":
            value += margin_entropy(x, label, head.weight - head.weight.mean(0), arc)
        elif name == "Kl":
            value += sum(d * (d.log() + cross_entropy(head(x), j)) for j, d in enumerate(votes) if d > 0)
        elif name == "Angular":
            value += BATCH * cross_entropy(head(x), label) + margin_entropy(x, label, loss.arc_head.weight, arc)
        else:
            value += cross_entropy(head(x), label)
    if "weight" in SETTINGS[name]:
        pair_weight = SETTINGS[name].get("pair_weight", 0)
        value += 0.01 * island(embeddings, targets.labels, loss.centers.positions.clone(), pair_weight)
    return value


def assert_same_with_gradients(value, expected, inputs):
    torch.testing.assert_close(value, expected)
    torch.testing.assert_close(torch.autograd.grad(value, inputs), torch.autograd.grad(expected, inputs))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SETTINGS)
def test_value_and_gradients_match_the_formula(name, seed):
    loss, head, embeddings, targets = parts(name, seed)
    expected = summed_as_in_the_papers(name, loss, head, embeddings, targets) / BATCH
    inputs = [embeddings, *head.parameters(), *loss.parameters()]
    assert_same_with_gradients(total(loss, head, embeddings, targets), expected, inputs)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "theirs", "margin"),
    [("AmSoftmax", reference.CosFaceLoss, 0.35), ("ArcFace", reference.ArcFaceLoss, math.degrees(0.35))],
)
def test_margins_match_pytorch_metric_learning(name, theirs, margin, seed):
    loss, head, embeddings, targets = parts(name, seed)
    other = theirs(num_classes=CLASSES, embedding_size=WIDTH, margin=margin, scale=20)
    other.W.data = head.directions().detach().T.clone()
    expected = other(embeddings, targets.labels)
    assert_same_with_gradients(total(loss, head, embeddings, targets), expected, [embeddings])


@pytest.mark.parametrize("pair_weight", [0, 10])
def test_centres_move_by_the_island_papers_rule(pair_weight):
    _, _, embeddings, targets = parts("Softmax")
    centers = Centers(classes=CLASSES, width=WIDTH, weight=0.01, pair_weight=pair_weight, center_lr=0.5).double()
    c, expected = centers.positions.clone(), []
    for j in range(CLASSES):  # the last has no sample in the batch
        own = [x for x, label in zip(embeddings.detach(), targets.labels, strict=True) if label == j]
        step = sum(c[j] - x for x in own) / (1 + len(own))
        for k in set(range(CLASSES)) - {j}:
            away = c[k] / (c[k].norm() * c[j].norm()) - (c[k] @ c[j]) * c[j] / (c[k].norm() * c[j].norm() ** 3)
            step = step + pair_weight / (CLASSES - 1) * away
        expected.append(c[j] - 0.5 * step)
    centers(embeddings, targets.labels)
    torch.testing.assert_close(centers.positions, torch.stack(expected))


def test_centres_rest_in_evaluation():
    loss, head, embeddings, targets = parts("Cosine")
    before = loss.centers.positions.clone()
    total(loss.eval(), head, embeddings, targets)
    assert torch.equal(loss.centers.positions, before)


def test_centres_at_zero_stay_finite():
    loss, head, embeddings, targets = parts("Island")
    loss.centers.positions.zero_()
    assert total(loss, head, embeddings, targets).isfinite()
    assert loss.centers.positions.isfinite().all()


@pytest.mark.parametrize("direction", [1, -1, 0])
@pytest.mark.parametrize("name", ["ArcFace", "Angular", "Cosine"])
def test_finite_where_the_cosine_is_one_or_minus_one(name, direction):
    loss, head, _, targets = parts(name)
    loss, head = loss.float(), head.float()
    cosine_head = loss.arc_head if name == "Angular" else head
    embeddings = (direction * cosine_head.directions()[targets.labels]).detach().requires_grad_()
    value = total(loss, head, embeddings, targets)
    value.backward()
    assert all(tensor.isfinite().all() for tensor in (value, embeddings.grad, cosine_head.weight.grad))


def test_arcface_never_rewards_a_wider_angle():
    assert (losses.ArcFace(s=20, m=0.5).with_margin(torch.linspace(-1, 1, 2001).double()).diff() > 0).all()


def test_angular_mean_reduction_takes_the_batch_size_out():
    summed, head, embeddings, targets = parts("Angular")
    mean = parts("Angular", nll_reduction="mean")[0]
    outputs = Outputs(embeddings, head(embeddings))
    torch.testing.assert_close(summed(outputs, targets)["softmax"], BATCH * mean(outputs, targets)["softmax"])
