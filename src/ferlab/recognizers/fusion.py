"""Several recognizers of any kind as one. `methods.ensemble` has the rules."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from ferlab.errors import UserError
from ferlab.parts import Spec, build
from ferlab.recognizers.base import Recognizer

Rule = Literal["vote", "average", "weighted", "learned"]
RULES: tuple[Rule, ...] = get_args(Rule)
HIDDEN = 32
FLOOR = 1e-12  # under the logarithm


class Fusion(nn.Module):
    """From the members' probabilities (batch, members, classes) to logits (batch, classes)."""

    def __init__(self, members: int, classes: int) -> None:
        super().__init__()
        self.weight_logits = nn.Parameter(torch.zeros(members))
        self.combiner = nn.Sequential(nn.Linear(members * classes, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, classes))

    @property
    def weights(self) -> Tensor:
        return self.weight_logits.softmax(0)

    def forward(self, probabilities: Tensor, rule: Rule) -> Tensor:
        if rule == "learned":
            # Detached, so that fitting the combiner leaves the weighted average as it would be alone.
            return self(probabilities, "weighted").detach() + self.combiner(probabilities.flatten(1))
        fused = (self.weights[:, None] * probabilities).sum(1) if rule == "weighted" else probabilities.mean(1)
        if rule == "vote":  # mean probabilities differ by less than one vote
            choices = probabilities.argmax(2, keepdim=True) == torch.arange(fused.shape[1], device=fused.device)
            fused = (choices.sum(1) + fused) / (probabilities.shape[1] + 1)
        return fused.clamp_min(FLOOR).log()


class Fused(Recognizer):
    def __init__(self, *, classes: Sequence[str], members: Sequence[Spec], rule: Rule) -> None:
        built: list[Recognizer] = [build("member", member) for member in members]
        specs = [dict(member) for member in members]
        require_one_frame(built)
        # The landmarks are those of the first preprocessing.
        in_order = sorted(built, key=lambda member: not member.uses_landmarks)
        super().__init__(
            {"_target_": "ferlab.recognizers.Fused", "classes": list(classes), "members": specs, "rule": rule},
            classes,
            list(dict.fromkeys(preprocessing for member in in_order for preprocessing in member.preprocessings)),
        )
        self.members, self.rule = nn.ModuleList(built), rule
        self.fusion = Fusion(len(built), len(classes))
        self.has_views = any(member.has_views for member in built)
        self.uses_landmarks = any(member.uses_landmarks for member in built)

    def forward(self, *inputs: Tensor, tta: bool = False) -> Tensor:
        return self.fusion(self.member_probabilities(*inputs, tta=tta), self.rule)

    def member_probabilities(self, *inputs: Tensor, tta: bool = False) -> Tensor:
        each = [
            in_classes(member(*own, tta=tta) / member.temperature, member.classes, self.classes)
            for member, own in self._with_inputs(inputs)
        ]
        return torch.stack(each, 1)

    def embeddings(self, *inputs: Tensor) -> Tensor:
        return torch.cat([member.embeddings(*own) for member, own in self._with_inputs(inputs)], 1)

    def _with_inputs(self, inputs: Sequence[Tensor]) -> Iterator[tuple[Recognizer, Sequence[Tensor]]]:
        for member in self.members:
            assert isinstance(member, Recognizer)
            faces = [inputs[self.preprocessings.index(wanted)] for wanted in member.preprocessings]
            yield member, [*faces, inputs[-1]] if member.uses_landmarks else faces or inputs


def require_one_frame(members: Sequence[Recognizer]) -> None:
    """One set of landmarks serves faces of any size, but not aligned and unaligned ones alike."""
    if len({member.preprocessings[0].align for member in members if member.uses_landmarks}) > 1:
        raise UserError("Members that use landmarks must agree on preprocess.align. Train them alike, or drop one.")


def in_classes(logits: Tensor, own: Sequence[str], wanted: Sequence[str]) -> Tensor:
    """Probabilities over the `wanted` classes, by name: others are ruled out, and one that `own` lacks gets zero."""
    never = logits.new_full((logits.shape[0], 1), -torch.inf)
    columns = [own.index(name) if name in own else len(own) for name in wanted]
    return torch.cat([logits, never], 1)[:, columns].softmax(1)
