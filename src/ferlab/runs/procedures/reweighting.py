"""A trained FER-AM under other multipliers or another last layer. Its units' vectors are computed once."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ferlab.data.batches import class_weights
from ferlab.data.manifest import Indices
from ferlab.evaluation.scoring import apply
from ferlab.recognizers import Network
from ferlab.recognizers.checkpoint import Checkpoint
from ferlab.runs.stage import Stage
from ferlab.solvers.admm import Matrix
from ferlab.solvers.discriminant import Layer, fit_discriminant
from ferlab.solvers.migration import Minimum, minimise

BOUNDS = (0.0, 2.0)  # of a multiplier
AMO_ROWS, LDA_ROWS = 4096, 32768  # both hold their rows' features in memory, so beyond these they take a sample
PIECE_VALUES = 2**20  # hidden values that AMO works on at once on a CPU, so that they stay in its cache


class Variant(NamedTuple):
    multipliers: Matrix
    layer: Layer | None = None  # in place of the trained head


class Reweighting:
    def __init__(self, stage: Stage, trained: Checkpoint) -> None:
        assert isinstance(trained.recognizer, Network)
        self.stage, self.network = stage, trained.recognizer.to(stage.device).eval()
        # Held here, as `adopt` changes the network's own.
        self.backbone, self.head = self.network.backbone, self.network.head
        self.labels, self.classes = stage.dataset.manifest.labels, len(self.network.classes)
        self.balanced = stage.config.balance != "none"
        self.val_targets = stage.val_targets(trained.provenance.on_distributions)
        self.shuffled = self._rng().permutation(len(stage.val))  # positions among the validation rows
        self.halves = np.array_split(self.shuffled, 2)

    @cached_property
    def val_vectors(self) -> Tensor:
        return self.vectors(self.stage.val)

    def vectors(self, rows: Indices) -> Tensor:
        def gated(*batch: Tensor) -> Tensor:
            return self.backbone.gated_vectors(*self.network.backbone_inputs(*batch))

        return self._tensor(apply(gated, self.stage.inputs(self.network), rows, self.stage.device))

    @torch.no_grad()
    def logits(self, vectors: Tensor, variant: Variant) -> Matrix:
        embeddings = self._embeddings(vectors, variant.multipliers)
        return variant.layer(_array(embeddings)) if variant.layer else _array(self.head(embeddings))

    def val_logits(self, fits: list[Variant]) -> Matrix:
        return self._cross_fitted(fits, lambda fit, rows: self.logits(self.val_vectors[rows], fit))

    def val_accuracy_with_views(self, fits: list[Variant]) -> float:
        val = self.stage.val
        logits = self._cross_fitted(fits, lambda fit, rows: self.stage.logits(self.adopt(fit), val[rows], tta=True))
        return float(np.mean(logits.argmax(1) == self.labels[val]))

    def search(self, population: int, generations: int) -> dict[str, Matrix]:
        """AMO on all the validation rows, on their first half, and on their second."""
        found = [self._search(rows[:AMO_ROWS], population, generations) for rows in (self.shuffled, *self.halves)]
        return {
            "multipliers": np.stack([each.position for each in found]),
            "costs": np.array([each.costs for each in found]),
        }

    def discriminate(self, every: Matrix) -> dict[str, Matrix]:
        """LDA on the training rows, under each row of multipliers."""
        rows = np.sort(self._rng().permutation(self.stage.train)[:LDA_ROWS])
        vectors, labels = self.vectors(rows), self.labels[rows]
        layers = [
            fit_discriminant(_array(self._embeddings(vectors, each)), labels, self.classes, balanced=self.balanced)
            for each in every
        ]
        weights, biases = map(np.stack, zip(*layers, strict=True))
        return {"weights": weights, "biases": biases}

    def adopt(self, variant: Variant) -> Network:
        """Make the network itself this variant."""
        self.backbone.multipliers.copy_(self._tensor(variant.multipliers))
        if variant.layer:
            self.network.set_linear_head(*map(self._tensor, variant.layer))
        return self.network

    def _cross_fitted(self, fits: list[Variant], score: Callable[[Variant, Indices], Matrix]) -> Matrix:
        """`fits` is one that has not seen the validation rows, or three in the order of `search`."""
        if len(fits) == 1:
            return score(fits[0], np.arange(len(self.shuffled)))
        first, second = self.halves
        return np.vstack([score(fits[2], first), score(fits[1], second)])[self.shuffled.argsort()]

    @torch.no_grad()
    def _search(self, rows: Indices, population: int, generations: int) -> Minimum:
        """Minimise the calibrated cross-entropy. Uncalibrated, the multipliers would be spent on the temperature."""
        targets = self._tensor(self.val_targets[rows])
        if self.balanced:
            targets *= class_weights(self.labels[self.stage.val[rows]], self.classes).to(targets)
        bias = self.backbone.dense.bias
        size = len(rows) if bias.is_cuda else max(1, PIECE_VALUES // (population * len(bias)))
        contributions = [self.backbone.contributions(piece) for piece in self.val_vectors[rows].split(size)]

        def cost(herd: Matrix) -> Matrix:
            multipliers, logits = self._tensor(herd), []
            for piece in contributions:
                hidden = torch.tensordot(multipliers, piece, 1).add_(bias).relu_()  # (population, rows, width)
                logits.append(self.head(self.network.embedding(hidden.flatten(0, 1))).unflatten(0, (len(herd), -1)))
            scaled = torch.cat(logits, 1) / self.network.temperature
            return _array(-(scaled.log_softmax(2) * targets).sum(2).mean(1))

        start = np.ones(len(self.backbone.multipliers))
        return minimise(cost, start, BOUNDS, population=population, generations=generations, rng=self._rng())

    @torch.no_grad()
    def _embeddings(self, vectors: Tensor, multipliers: Matrix) -> Tensor:
        return self.network.embedding(self.backbone.combine(vectors, self._tensor(multipliers)))

    def _tensor(self, values: Matrix) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.stage.device)

    def _rng(self) -> np.random.Generator:
        """A fresh one for each use, so that a resumed run draws as an unbroken one does."""
        return np.random.default_rng(self.stage.config.seed)


def _array(values: Tensor) -> Matrix:
    return values.cpu().double().numpy()
