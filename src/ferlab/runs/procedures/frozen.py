"""What the linear methods fit on: a feature file, a finished checkpoint's embeddings, or an untrained backbone's."""

from dataclasses import asdict

import torch

from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.scoring import apply
from ferlab.losses import Loss
from ferlab.recognizers import MaximumEntropy, Network, Recognizer
from ferlab.recognizers.checkpoint import Provenance
from ferlab.runs.borrowing import borrow
from ferlab.runs.config import RunConfig
from ferlab.runs.stage import Stage
from ferlab.runs.vetting import vetted
from ferlab.solvers.admm import Matrix
from ferlab.solvers.discriminant import Layer
from ferlab.solvers.scaling import Scaler


def parts(config: RunConfig) -> set[str]:
    return {"backbone"} | ({"checkpoints"} if config.checkpoints else set())


def check(stage: Stage, method: str) -> None:
    config, manifest = stage.config, stage.dataset.manifest
    sources = len(config.checkpoints) + (config.backbone["_target_"] != "ferlab.backbones.Lbp")
    if sources > (manifest.features is None):
        own = f"{manifest.name} has its own" if manifest.features is not None else "give one checkpoint or a backbone"
        raise UserError(f"{method} takes features from one source: {own}.")
    for path in config.checkpoints:
        if not vetted(path, stage).recognizer.preprocessings:
            raise UserError(f"{path} was fitted on a feature file, so it cannot embed images.")
    if not config.checkpoints:
        extractor(stage)


def extractor(stage: Stage) -> tuple[Recognizer | None, list[Provenance]]:
    config, preprocessing = stage.config, stage.data.preprocessing
    if stage.dataset.faces is None:
        return None, []
    if config.checkpoints:
        checkpoint = borrow(config.checkpoints[0], stage.fold)
        return checkpoint.recognizer, [checkpoint.provenance]
    network = Network(
        classes=stage.dataset.manifest.classes,
        preprocessing=asdict(preprocessing),
        crop=preprocessing.size,
        gcn=config.preprocess.gcn,
        views="none",
        backbone=config.backbone,
        embedding_size=None,
        head=Loss.head({}),
        template=stage.data.landmark_source == "template",
    )
    random = [weight.clone() for weight in network.backbone.parameters()]
    network.backbone.load_start_weights()
    if random and all(map(torch.equal, random, network.backbone.parameters())):
        raise UserError(
            "This method does not train its backbone, and this one has random weights. "
            "Use backbone=timm with backbone.pretrained=true, or a trained run as checkpoints=[RUN]."
        )
    return network, []


def features(stage: Stage, extractor: Recognizer | None, rows: Indices) -> Matrix:
    if extractor is None:
        assert stage.dataset.manifest.features is not None
        return stage.dataset.manifest.features[rows]
    return apply(extractor.to(stage.device).eval().embeddings, stage.inputs(extractor), rows, stage.device)


def recognizer(stage: Stage, extractor: Recognizer | None, scaler: Scaler, layer: Layer) -> MaximumEntropy:
    weight = layer.weight / scaler.scale  # the scaling is linear too, so the two fold into one layer
    bias = layer.bias - weight @ scaler.mean
    linear = MaximumEntropy(
        classes=stage.dataset.manifest.classes,
        extractor=extractor.spec if extractor else None,
        width=weight.shape[1],
        root=scaler.root,
    )
    linear.extractor = extractor
    linear.linear.load_state_dict({"weight": torch.from_numpy(weight), "bias": torch.from_numpy(bias)})
    return linear
