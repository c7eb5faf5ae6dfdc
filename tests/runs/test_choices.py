"""Every choice in conf/ trains, and what cannot work is refused with a reason before anything is written."""

import inspect

import pytest
import yaml

from ferlab import UserError
from ferlab.backbones import MiniXception
from ferlab.cli.arguments import latest, parse
from ferlab.cli.compose import CONF, compose_config, grid
from ferlab.runs.identity import settings_of
from ferlab.solvers.edl_lrl import EdlLrl
from ferlab.solvers.optimizers import BATCH_NORM_RATE, OTHER_RATE
from tests.tiny import table

NEEDS = {"backbone=timm": ["backbone.name=test_resnet"], "backbone=spam_cnn": ["backbone.width=4"]}
NEEDS["backbone=vgg16"] = NEEDS["backbone=timm"]
NEEDS["backbone=pretrained"] = [*NEEDS["backbone=timm"], "backbone.pretrained=false"]
NEEDS["experiment=finetune"] = NEEDS["backbone=pretrained"]
NEEDS["backbone=fer_am"] = ["backbone/trunk=small", "backbone.local_channels=4", "backbone.global_channels=4"]
GROUPS = ("backbone", "loss", "optimizer", "scheduler", "augment")
CHOICES = [f"{group}={path.stem}" for group in GROUPS for path in sorted((CONF / group).glob("*.yaml"))]


@pytest.mark.parametrize(
    "choice",
    [
        *CHOICES,
        "embedding_size=null",
        "trainer.limit_val_batches=0.1",
        "trainer.devices=null",
        "optimizer._target_=torch.optim.RMSprop",
        "trainer.precision=bf16-mixed",
    ],
)
def test_every_choice_trains(train, choice):
    result = train(choice, *NEEDS.get(choice, []))
    assert result.metrics["test/count"] == 14
    assert table(result).notna().all(axis=None)


@pytest.mark.parametrize(
    "change", ["balance=weight", "trainer.gradient_clip_val=1e-9", "preprocess.gcn=true", "preprocess.median=3"]
)
def test_a_setting_takes_effect(train, change):
    unbalanced = "dataset.images_per_subject=9"
    assert not table(train(unbalanced, change)).equals(table(train(unbalanced, folder="default")))


@pytest.mark.parametrize(
    ("name", "lr", "rate"),
    [("test_resnet", "null", BATCH_NORM_RATE), ("test_vit", "null", OTHER_RATE), ("test_vit", "0.02", 0.02)],
)
def test_the_fine_tuning_rate_suits_the_network(train, name, lr, rate):
    network = f"backbone.name={name}", "backbone.pretrained=false", "image_size=32"
    result = train("experiment=finetune", *network, f"optimizer.lr={lr}", "scheduler=constant")
    assert table(result, "history.csv")["lr"].tolist() == pytest.approx([rate])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("los=cosine", "los is not a setting. Did you mean loss?"),
        ("loss=cosin", "Did you mean cosine?"),
        ("loss=kl loss.s=10", "loss=kl has: no settings"),
        ("loss=softmax +loss.s=10", "loss.s is not a setting"),
        ("+bach_size=3", "there is no such setting"),
        ("loss.s=-1", "loss.s=-1: it should be greater than 0"),
        ("loss.s=5,10", "add -m"),
        ("backbone._target_=ferlab.backbones.SpamCnn", "missing a required argument: 'width'"),
        ("backbone._target_=tests.runs.test_choices.factory", "cannot go into a checkpoint"),
        ("train_on=[rafdb],[affectnet]", "cannot be swept"),
        ("hydra.run.dir=here", "output_dir="),
        ("loss.s", "Write key=value"),
        ("optimizer.lr=fast", "optimizer.lr='fast': it should be a valid number"),
        ("batch_size=1", "greater than or equal to 2"),
        ("length=long", "500steps"),
        ("backbone=timm", "backbone.name= needs a value"),
        ("backbone=timm backbone.name=resnet18 backbone.weights=lost.pt", "lost.pt is neither a file"),
        ("backbone=timm backbone.name=vgg11", "cannot take 24 px images"),
        ("backbone._target_=torch.nn.Identity", "must be a subclass"),
        ("loss._target_=nowhere.Loss", "cannot be imported"),
        ("trainer.max_epoch=3", "Did you mean trainer.max_epochs?"),
        ("trainer.max_steps=0", "greater than 0"),
        ("trainer.fast_dev_run=true", "trainer.max_steps=2"),
        ("trainer.devices=3", "multiple of 3"),
        ("trainer.strategy=fsdp", "'auto' or 'ddp'"),
        ("trainer.accelerator=gpu trainer.devices=[99]", "PyTorch sees"),
        ("tta=ten_crop", "needs an augmentation that crops"),
        ("augment.transforms=[{name:Blurr}]", "Blurr"),
        ("protocol=paper refit=true", "test rows validate"),
        ("experiment=ensemble backbone=spam_cnn", "no use for backbone="),
        ("experiment=edl_lrl loss=cosine", "no use for loss="),
        ("experiment=fusion", "two members or more"),
        ("experiment=edl_lrl backbone=mini_xception", "random weights"),
        ("dataset=rafdb dataset.root=nowhere", "list_patition_label.txt"),
    ],
)
def test_refused_before_any_work(train, tmp_path, overrides, message):
    with pytest.raises(UserError) as refusal:
        train(*overrides.split())
    assert message in str(refusal.value)
    assert not (tmp_path / "run").exists()


def factory(channels):
    return MiniXception(channels=channels)


def test_off_and_unset_are_different_runs():
    assert settings("dataset=folder", "dataset.cropped=false") != settings("dataset=folder")


def settings(*overrides):
    return settings_of(compose_config(overrides))


def test_the_defaults_are_the_cosine_papers_recipe():
    recipe = settings("loss=cosine", "dataset=rafdb")
    assert recipe == settings("experiment=cosine_xception", "dataset=rafdb")
    published = {"loss.s": 20, "loss.m": 0.35, "loss.weight": 0.01, "loss.pair_weight": 10, "optimizer.lr": 0.01}
    published |= {"batch_size": 128, "length.0": "10000 steps", "scheduler.factor": 0.2, "augment.rotate": 20}
    assert published.items() <= recipe.items()


def test_the_command_line_wins_over_the_experiment_and_that_over_the_data_set():
    lengths = [
        settings(*overrides)["length.0"]
        for overrides in ([], ["experiment=cosine_xception"], ["trainer.max_epochs=2", "experiment=cosine_xception"])
    ]
    assert lengths == ["600 steps", "10000 steps", "2 epochs"]
    affectnet = settings("dataset=affectnet")
    assert (affectnet["balance"], affectnet["select"]) == ("sample", "mean_class_accuracy")


@pytest.mark.parametrize("path", sorted((CONF / "experiment").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_experiment_is_valid(path):
    choice = f"experiment={path.stem}"
    assert settings(choice, *NEEDS.get(choice, []))["method._target_"].startswith("ferlab.methods.")


@pytest.mark.parametrize("path", sorted((CONF.parent / "sweeps").glob("*.args")), ids=lambda path: path.stem)
def test_every_sweep_file_is_a_grid_of_different_runs(path):
    options = parse("train", [f"@{path}"], trains=True)
    points = [job for variant in options.variants or [[]] for job in grid(latest([*options.overrides, *variant]))]
    assert options.multirun
    assert settings(*points[0]) != settings(*points[-1])


def test_the_estimators_defaults_are_those_in_conf():
    configured = yaml.safe_load((CONF / "method/edl_lrl.yaml").read_text())
    del configured["_target_"]
    assert configured == {name: inspect.signature(EdlLrl).parameters[name].default for name in configured}
