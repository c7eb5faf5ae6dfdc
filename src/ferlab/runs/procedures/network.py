"""Training one network: fit, keep the best on validation, calibrate, and on request refit on more rows."""

import math
from dataclasses import asdict, replace
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch

from ferlab.console import err
from ferlab.data.augment import Augmentation
from ferlab.data.batches import class_weights
from ferlab.errors import UserError
from ferlab.evaluation.calibration import fit_temperature
from ferlab.faces.transforms import ImageTransforms
from ferlab.losses import Loss
from ferlab.methods import Classifier
from ferlab.parts import build, prepare
from ferlab.recognizers import Network
from ferlab.recognizers.checkpoint import Checkpoint, load_checkpoint
from ferlab.recognizers.specs import require_storable
from ferlab.runs.config import RunConfig
from ferlab.runs.feeding import Feeder
from ferlab.runs.folder import BEST, LAST
from ferlab.runs.keeper import Keeper
from ferlab.runs.plan import Plan, limited
from ferlab.runs.progress import ProgressBar
from ferlab.runs.stage import Fitted, Stage
from ferlab.runs.stopwatch import Stopwatch
from ferlab.runs.team import together
from ferlab.runs.trainer_arguments import devices_of
from ferlab.runs.trainers import make_trainer
from ferlab.solvers.schedules import Schedule


class Training(NamedTuple):
    module: Classifier
    keeper: Keeper
    stopwatch: Stopwatch


def parts(config: RunConfig) -> set[str]:
    return {"backbone", "loss", "optimizer", "scheduler", "augment"}


def check(stage: Stage) -> None:
    config, manifest = stage.config, stage.dataset.manifest
    if stage.dataset.faces is None:
        raise UserError(f"{manifest.name} has features and no images, so no network can train on it.")
    augmentation = _augmentation(stage)
    if config.tta == "ten_crop" and augmentation.crop == 1:
        raise UserError("tta=ten_crop needs an augmentation that crops. Set augment.crop=0.9, or tta=flip.")
    if augmentation.transforms:
        ImageTransforms(augmentation.transforms)(stage.dataset.faces[stage.train[:1]][0], 0)
    module = _module(stage, Plan.of(config, len(stage.train)).steps)
    require_storable(module.recognizer)
    module.configure_optimizers()
    if config.backbone.get("weights"):  # a download waits until it is needed
        module.recognizer.backbone.load_start_weights()
    if module.loss.learns_distributions and manifest.distributions is None:
        raise UserError(f"This loss learns vote distributions, which {manifest.name} lacks. Try dataset=ferplus.")


def fit(stage: Stage) -> Fitted:
    plan = Plan.of(stage.config, len(stage.train))
    selection = stage.within("selection") if stage.config.refit else stage
    training = _train(selection, plan, plan.steps)
    checkpoint = load_checkpoint(selection.folder / BEST)
    val_logits = stage.logits(checkpoint.recognizer, stage.val)
    temperature = fit_temperature(val_logits, stage.val_targets(training.module.loss.learns_distributions))
    with_views = _accuracy_with_views(stage, checkpoint)
    trainings = [training]
    if stage.config.refit:
        trainings.append(_refit(stage, plan, training))
        checkpoint = load_checkpoint(stage.folder / BEST)
    checkpoint.recognizer.temperature.fill_(temperature)
    _, keeper, stopwatch = trainings[-1]
    centers = keeper.best_buffers.get("centers.positions")
    return Fitted(
        checkpoint=checkpoint,
        val_logits=val_logits,
        figures=stopwatch.figures()
        | with_views
        | {"train/seconds": sum(each.stopwatch.seconds for each in trainings)}
        | {"train/steps": keeper.plan.steps, "train/best_step": keeper.best_step},
        history=[row for each in trainings for row in _history(each.keeper)],
        centers=None if centers is None else centers.numpy(),
    )


def fit_part(stage: Stage) -> Fitted:
    """For a part of a larger model, whose folder so holds a calibrated model in its own right."""
    fitted = fit(stage)
    fitted.checkpoint.save(stage.folder / BEST)
    return fitted


def _accuracy_with_views(stage: Stage, checkpoint: Checkpoint) -> dict[str, float]:
    if not checkpoint.recognizer.has_views or stage.config.split_protocol().select_on_test:
        return {}
    guesses = stage.logits(checkpoint.recognizer, stage.val, tta=True).argmax(1)
    return {"val/accuracy_tta": float(np.mean(guesses == stage.dataset.manifest.labels[stage.val]))}


def _refit(stage: Stage, plan: Plan, selection: Training) -> Training:
    """Train afresh on training and validation rows, with the same schedule, up to the epoch that validation chose."""
    stage = replace(stage, train=np.union1d(stage.train, stage.val), val=stage.val[:0])
    larger = Plan.of(stage.config, len(stage.train))
    stretch = larger.steps_per_epoch / plan.steps_per_epoch
    larger = replace(larger, steps=math.ceil(selection.keeper.best_step * stretch))
    return _train(stage, larger, math.ceil(plan.steps * stretch), selection.module.schedule)


def _train(stage: Stage, plan: Plan, schedule_steps: int, schedule: Schedule | None = None) -> Training:
    devices, order = devices_of(stage.config), (plan, schedule_steps, schedule)
    if len(devices) == 1:
        return _train_rank(stage, *order)
    return together(devices, _train_rank, own=(stage, *order), theirs=(replace(stage, logger=None), *order))


def _train_rank(stage: Stage, plan: Plan, schedule_steps: int, schedule: Schedule | None) -> Training:
    config = stage.config
    torch.manual_seed(config.seed)
    module = _module(stage, schedule_steps, schedule)
    keeper = Keeper(
        stage, plan, Checkpoint(module.recognizer, stage.provenance(on_distributions=module.loss.learns_distributions))
    )
    stopwatch = Stopwatch(plan)
    if step := keeper.earlier_step():
        err.print(f"Continuing {stage.folder} from step {step:,} of {plan.steps:,}.")
    else:
        module.recognizer.backbone.load_start_weights()
    feeder = Feeder(
        dataset=stage.dataset,
        train=stage.train,
        val=stage.val,
        augmentation=_augmentation(stage),
        plan=plan,
        val_batches=limited(math.ceil(len(stage.val) / plan.batch_size), config.trainer.get("limit_val_batches")),
        balanced=config.balance == "sample",
        landmarks=module.recognizer.backbone.uses_landmarks,
        seed=config.seed,
        device=stage.device,
        workers=config.workers,
    )
    bar = [] if config.trainer.get("enable_progress_bar") is False else [ProgressBar(keeper)]
    # In epochs, the last cut short. Given max_steps, Lightning would resume as if from the middle of an epoch.
    planned = {
        "max_epochs": math.ceil(plan.steps / plan.steps_per_epoch),
        "check_val_every_n_epoch": plan.epochs_per_check,
        "limit_val_batches": 1.0 if len(stage.val) else 0,
    }
    trainer = make_trainer(config, [keeper, stopwatch, *bar], **planned)
    trainer.fit(module, datamodule=feeder, ckpt_path=stage.folder / LAST if step else None, weights_only=True)
    return Training(module, keeper, stopwatch)


def _module(stage: Stage, steps: int, schedule: Schedule | None = None) -> Classifier:
    config, classes = stage.config, stage.dataset.manifest.classes
    loss = prepare("loss", config.loss)
    if not (isinstance(loss.func, type) and issubclass(loss.func, Loss)):
        raise UserError(f"loss._target_={config.loss['_target_']} must be a subclass of ferlab.losses.Loss.")
    network = Network(
        classes=classes,
        preprocessing=asdict(stage.data.preprocessing),
        crop=_augmentation(stage).crop_size(stage.data.preprocessing.size),
        gcn=config.preprocess.gcn,
        views=config.tta,
        template=stage.data.landmark_source == "template",
        backbone=config.backbone,
        embedding_size=config.embedding_size,
        head=loss.func.head(loss.keywords),
    )
    optimizer = prepare("optimizer", config.optimizer)
    return build(
        "method",
        config.method,
        recognizer=network,
        loss=build("loss", config.loss, classes=len(classes), width=network.width),
        optimizer=partial(optimizer, network=network) if "network" in signature(optimizer).parameters else optimizer,
        schedule=schedule or build("scheduler", config.scheduler),
        steps=steps,
        class_weights=class_weights(stage.dataset.manifest.labels[stage.train], len(classes))
        if config.balance == "weight"
        else None,
    )


def _augmentation(stage: Stage) -> Augmentation:
    return build("augment", stage.config.augment)


def _history(keeper: Keeper) -> list[dict[str, Any]]:
    return [{"stage": keeper.stage.name, **row, "best": int(row["step"] == keeper.best_step)} for row in keeper.history]
