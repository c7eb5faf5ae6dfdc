"""Building an ensemble: train or open each member, then fit their fusion on the validation rows."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ferlab.data.batches import class_weights
from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.calibration import fit_temperature
from ferlab.evaluation.metrics import Probabilities
from ferlab.evaluation.scoring import apply
from ferlab.methods.ensemble import STEPS
from ferlab.parts import build, prepare
from ferlab.recognizers.checkpoint import Checkpoint
from ferlab.recognizers.fusion import RULES, Fused, Fusion, in_classes, require_one_frame
from ferlab.runs.borrowing import borrow
from ferlab.runs.config import RunConfig
from ferlab.runs.folder import BEST, folder_name
from ferlab.runs.hardware import using_threads
from ferlab.runs.procedures import network
from ferlab.runs.stage import Fitted, Stage
from ferlab.runs.trainers import solver_trainer
from ferlab.runs.vetting import vetted

RULE_TITLES = {
    "vote": "majority vote",
    "average": "simple average",
    "weighted": "weighted average",
    "learned": "learned combiner",
}


def parts(config: RunConfig) -> set[str]:
    trains = {"members", "loss", "optimizer", "scheduler", "augment"} if config.members else set()
    return trains | ({"checkpoints"} if config.checkpoints else set())


def check(stage: Stage) -> None:
    config, dataset = stage.config, stage.dataset
    if len(config.members) + len(config.checkpoints) < 2:
        raise UserError("An ensemble takes two members or more: experiment=fusion checkpoints=[RUN1,RUN2].")
    if config.refit and not config.members:
        raise UserError("refit=true has nothing to train, as every member is a finished checkpoint. Drop it.")
    for member in _member_stages(stage).values():
        network.check(member)
    known = set(dataset.manifest.classes if config.members else ())
    finished = [vetted(path, stage) for path in config.checkpoints]
    for path, checkpoint in zip(config.checkpoints, finished, strict=True):
        known |= _usable_classes(path, checkpoint, stage)
    require_one_frame([checkpoint.recognizer for checkpoint in finished])
    if unknown := [name for name in dataset.manifest.classes if name not in known]:
        raise UserError(f"No member knows {', '.join(unknown)}, which {dataset.manifest.name} has. Add one that does.")


def fit(stage: Stage) -> Fitted:
    members = {name: network.fit_part(member) for name, member in _member_stages(stage).items()}
    for number, path in enumerate(stage.config.checkpoints, 1):
        checkpoint = borrow(path, stage.fold)
        name = folder_name(str(number), (path.resolve().parent if path.name == BEST else path).name)
        members[name] = Fitted(
            checkpoint=checkpoint, val_logits=stage.logits(checkpoint.recognizer, stage.val), figures={}
        )
    torch.manual_seed(stage.config.seed)
    classes, labels = stage.dataset.manifest.classes, stage.dataset.manifest.labels[stage.val]
    recognizers = [member.checkpoint.recognizer for member in members.values()]
    rule = prepare("method", stage.config.method).keywords["rule"]
    fused = Fused(classes=classes, members=[recognizer.spec for recognizer in recognizers], rule=rule)
    fused.members = torch.nn.ModuleList(recognizers)

    outputs = torch.stack([_val_probabilities(member, classes) for member in members.values()], 1)
    weights = class_weights(labels, len(classes)) if stage.config.balance != "none" else torch.ones(len(classes))
    module = build("method", stage.config.method, fusion=fused.fusion)
    provenances = [member.checkpoint.provenance for member in members.values()]
    on_distributions = all(provenance.on_distributions for provenance in provenances)
    targets = stage.val_targets(on_distributions)
    with using_threads(1):  # no slower at this size, and then the fit does not depend on the cores
        solver_trainer().fit(module, itertools.repeat((outputs, torch.from_numpy(targets).float(), weights), STEPS))
    fusion = fused.fusion.requires_grad_(False)
    val_logits = fusion(outputs, rule).double().numpy()
    fused.temperature.fill_(fit_temperature(val_logits, targets))

    def rivals(rows: Indices) -> dict[str, Probabilities]:
        probabilities = apply(
            fused.to(stage.device).eval().member_probabilities, stage.inputs(fused), rows, stage.device
        )
        return _side_by_side(list(members), fusion, torch.from_numpy(probabilities).float().to(stage.device))

    fusing = replace(stage, train=stage.train[:0])  # only the members have seen training rows
    return Fitted(
        checkpoint=Checkpoint(fused, fusing.provenance(provenances, on_distributions=on_distributions)),
        val_logits=val_logits,
        figures=_speed(list(members.values()))
        | {f"weight/{name}": weight for name, weight in zip(members, fusion.weights.tolist(), strict=True)},
        history=[row for member in members.values() for row in member.history],
        val_rivals=_side_by_side(list(members), fusion, outputs),
        rivals=rivals,
    )


def _member_stages(stage: Stage) -> dict[str, Stage]:
    stages = {}
    for number, (name, backbone) in enumerate(stage.config.members.items()):
        seed = int(np.random.SeedSequence([stage.config.seed, number]).generate_state(1)[0])
        changes = {"method": {"_target_": "ferlab.methods.Classifier"}, "backbone": backbone, "seed": seed}
        stages[folder_name(name)] = stage.within(folder_name(name), config=stage.config.model_copy(update=changes))
    return stages


def _usable_classes(path: Path, checkpoint: Checkpoint, stage: Stage) -> set[str]:
    manifest, recognizer = stage.dataset.manifest, checkpoint.recognizer
    if bool(recognizer.preprocessings) != (stage.dataset.faces is not None):
        takes = "images" if recognizer.preprocessings else "features"
        raise UserError(f"{path} takes {takes}, which {manifest.name} does not have.")
    shared = set(recognizer.classes).intersection(manifest.classes)
    if len(shared) < 2:
        raise UserError(f"{path} knows {', '.join(recognizer.classes)}, and {manifest.name} has other classes.")
    if lacking := [name for name in manifest.classes if name not in shared]:
        stage.data.notices.append(f"The member {path} never predicts {', '.join(lacking)}.")
    if surplus := [name for name in recognizer.classes if name not in shared]:
        stage.data.notices.append(f"The member {path} also knows {', '.join(surplus)}, which is ruled out here.")
    return shared


def _val_probabilities(member: Fitted, classes: tuple[str, ...]) -> Tensor:
    recognizer = member.checkpoint.recognizer
    logits = torch.from_numpy(member.val_logits / recognizer.temperature.item())
    return in_classes(logits.float(), recognizer.classes, classes)


def _side_by_side(names: list[str], fusion: Fusion, outputs: Tensor) -> dict[str, Probabilities]:
    each = dict(zip(names, outputs.unbind(1), strict=True))
    each |= {RULE_TITLES[rule]: fusion(outputs, rule).softmax(1) for rule in RULES}
    return {name: probabilities.cpu().double().numpy() for name, probabilities in each.items()}


def _speed(members: list[Fitted]) -> dict[str, float]:
    trained = [member.figures for member in members if member.figures]
    if not trained:
        return {}
    # The members see as many images each, so over all of them the rate is the harmonic mean.
    rate = len(trained) / sum(1 / figures["train/images_per_second"] for figures in trained)
    return {"train/seconds": sum(figures["train/seconds"] for figures in trained), "train/images_per_second": rate}
