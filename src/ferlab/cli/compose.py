"""From what the user typed to a checked config. Hydra does the composing; this adds short forms and plain errors."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ferlab.cli.arguments import is_for_launcher
from ferlab.errors import UserError, first_line, guess

if TYPE_CHECKING:
    from ferlab.runs.config import RunConfig

PACKAGE = Path(__file__).resolve().parents[1]
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1] / "conf"  # in a wheel, or a checkout
PATH_KEY = re.compile(r"(output_dir|checkpoint|against|subsets|landmark_model|.*\.(root|weights|images|fer2013))")
_USUAL_NAMES = {"lr": "optimizer.lr", "epochs": "trainer.max_epochs", "steps": "trainer.max_steps"}
_OTHER_CHOICES = {
    "backbone": " For a timm model: backbone=timm backbone.name={}",
    "dataset": " For a folder of your own: dataset=folder dataset.root={}",
}


def expand(overrides: Sequence[str]) -> list[str]:
    """Spell the short forms the way Hydra wants them."""
    expanded = []
    for override in overrides:
        key, _, value = override.partition("=")
        if is_for_launcher(key):
            raise UserError(f"{key} is a setting of a whole sweep. It needs -m, and cannot be part of a --variant.")
        if key.lstrip("+").startswith(("hydra.", "hydra/")):
            raise UserError(f"{key} would have no effect. The folder of a run or a sweep is output_dir=.")
        if key == "train_on":
            if not re.fullmatch(r"\[[^][]*]|[\w-]+", value):
                raise UserError(f"{override} should be one list, like train_on=[rafdb,affectnet]. It cannot be swept.")
            names = re.findall(r"[\w-]+", value)
            expanded += [f"+dataset@train_on.{name}={name}" for name in names]
        elif key.startswith("trainer."):
            expanded.append(f"++{override}")  # any of Lightning's arguments, listed in conf/ or not
        elif PATH_KEY.fullmatch(key) and _is_plain_path(value):
            expanded.append(path_override(key, os.path.expanduser(value)))
        else:
            expanded.append(override)
    return expanded


def path_override(key: str, path: str) -> str:
    return f"{key}={QuotedString(path, Quote.single).with_quotes()}"


def _is_plain_path(value: str) -> bool:
    """Hydra's grammar has no room for brackets or non-Latin letters. A comma still sweeps, unless the path exists."""
    hydras = value in ("", "null") or value.startswith(("'", '"')) or "${" in value
    return not hydras and ("," not in value or Path(value).exists())


def grid(overrides: Sequence[str]) -> list[list[str]]:
    """The overrides of each job of a sweep."""
    with _plain_errors(overrides):
        axes = [
            [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
            if override.is_sweep_override()
            else [str(override.input_line)]
            for override in OverridesParser.create().parse_overrides(expand(overrides))
        ]
    return [list(job) for job in itertools.product(*axes)]


def compose_plain(overrides: Sequence[str], config_dir: Path | None = None, name: str = "config") -> Any:
    """conf/NAME.yaml under these overrides, as plain dictionaries."""
    with _plain_errors(overrides, config_dir, name):
        return OmegaConf.to_container(
            _compose(expand(overrides), config_dir, name), resolve=True, throw_on_missing=True
        )


def compose_config(overrides: Sequence[str], config_dir: Path | None = None) -> "RunConfig":
    plain = compose_plain(overrides, config_dir)
    for dataset in (plain["dataset"], *plain["train_on"].values()):
        dataset.pop("prefers", None)  # config.yaml has read it

    from ferlab.parts import checked
    from ferlab.runs.config import RunConfig

    return checked("", plain, RunConfig)


@contextmanager
def composing(overrides: Sequence[str], config_dir: Path | None, name: str) -> Iterator[DictConfig]:
    """conf/NAME.yaml with Hydra's own section, while Hydra is set up."""
    with _plain_errors(overrides, config_dir, name), initialize_config_dir(str(CONF), version_base="1.3"):
        yield compose(name, [*overrides, *_search_path(config_dir)], return_hydra_config=True)


def _compose(overrides: Sequence[str], config_dir: Path | None, name: str) -> DictConfig:
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose(name, [*overrides, *_search_path(config_dir)])


def _search_path(config_dir: Path | None) -> list[str]:
    return [f"hydra.searchpath=['file://{config_dir.resolve()}']"] if config_dir else []


@contextmanager
def _plain_errors(overrides: Sequence[str], config_dir: Path | None = None, name: str = "config") -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise UserError(
            f"Cannot read {error.override!r}. Write key=value, and quote a value with odd characters: \"key='value'\"."
        ) from None
    except MissingConfigException as error:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        options = error.options or []
        if choice == "submitit_slurm":
            raise UserError('Slurm needs one more package: pip install "hydra-submitit-launcher>=1.2,<1.3"') from None
        other = _OTHER_CHOICES.get(group, "").format(choice)
        raise UserError(
            f"{group}={choice} is unknown.{guess(choice, options)} Choices: {', '.join(options)}.{other}"
        ) from None
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key}= needs a value.") from None
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.match(r"Could not override '([^']+)'", str(error)):
            raise UserError(_unknown_key(unknown[1], overrides, config_dir, name)) from None
        if "Ambiguous value" in str(error) or "Sweep parameters" in str(error):
            raise UserError(f"{first_line(error)}. To sweep over the values, add -m.") from None
        if "Error merging override" in str(error) and error.__cause__:
            raise UserError(f"{first_line(error)}: {first_line(error.__cause__)}.") from None
        raise UserError(first_line(error)) from None


def _unknown_key(key: str, overrides: Sequence[str], config_dir: Path | None, config: str) -> str:
    if key.startswith("hydra.launcher."):
        return f"{key} is not a setting of this launcher. Those of Slurm need hydra/launcher=submitit_slurm."
    if config == "config" and key in _USUAL_NAMES:
        return f"{key} is not a setting. Did you mean {_USUAL_NAMES[key]}?"
    groups = {path.name for path in CONF.iterdir() if path.is_dir()} - {"hydra"}
    choices = [override for override in overrides if re.split("[=@]", override.lstrip("+"))[0] in {*groups, "train_on"}]
    parent, _, name = key.rpartition(".")
    section = OmegaConf.select(_compose(expand(choices), config_dir, config), parent)
    known = (
        [str(each) for each in section if each not in ("_target_", "prefers")]
        if isinstance(section, DictConfig)
        else []
    )
    if not parent:
        command = "train" if config == "config" else config
        return f"{key} is not a setting.{guess(name, [*known, *groups])} `ferlab {command} --help` lists them."
    chosen = next((choice for choice in choices if choice.startswith(f"{parent}=")), parent)
    return f"{key} is not a setting.{guess(name, known)} {chosen} has: {', '.join(known) or 'no settings'}."
