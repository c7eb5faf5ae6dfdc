"""What makes a run the run it is: the settings that affect its result, and its data's fingerprint."""

import hashlib
import inspect
import json
import pkgutil
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ferlab.data import readers
from ferlab.data.cache import framing
from ferlab.data.cache.code import code_digest
from ferlab.errors import UserError
from ferlab.parts import prepare
from ferlab.runs.config import RunConfig
from ferlab.runs.data import RunData
from ferlab.runs.folder import best_checkpoints
from ferlab.runs.plan import Length
from ferlab.runs.trainer_arguments import result_affecting

PACKAGE = Path(__file__).parents[1]
# Skipped rows show in the fingerprint, and `data_settings` adds the landmark model where it is used.
INCIDENTAL = {"logger", "output_dir", "workers", "landmark_model", "skip_bad", "score_test"}
DATA_KEYS = ("dataset", "train_on")
_PINNED_HASHES: list[str] = []


def settings_of(config: RunConfig) -> dict[str, Any]:
    """Check every part, and flatten the config to one spelling: `loss.s=20` and `loss.s=20.0` are the same run."""
    settings = config.model_dump(exclude=INCIDENTAL if config.protocol == "paper" else INCIDENTAL | {"paper"})
    settings["length"] = [str(length) for length in Length.limits(config)]
    settings["trainer"] = result_affecting(config.trainer)
    # Without the nulls, so that a later release can add a setting, null by default, and still resume this run.
    return {key: value for key, value in _flatten("", settings) if value is not None}


def data_settings(config: RunConfig, data: RunData) -> dict[str, Any]:
    """The part of a run's settings that is known only once its data is open."""
    settings = {"image_size": data.preprocessing.size, "data fingerprint": data.dataset.fingerprint}
    if config.landmark_model and (config.preprocess.align or data.landmark_source == "dlib"):
        settings |= dict(_flatten("landmark_model", config.landmark_model.expanduser()))
    return settings


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def code_hash(settings: Mapping[str, Any]) -> str:
    """Of ferlab's source, and that of the user's own parts with what they import from beside them."""
    outside = {
        inspect.getmodule(prepare(key, {"_target_": name}).func)
        for key, name in settings.items()
        if key.endswith("._target_") and not name.startswith("ferlab.")
    }
    # A part typed into a notebook has no file that would show an edit, so it counts as new each time.
    users = [code_digest.__wrapped__(module) or secrets.token_hex() for module in outside]
    return digest(sorted([*(_PINNED_HASHES or _source_hashes()), *users]))


def pin_code() -> None:
    """For a process whose forks will go on running today's code, whatever is edited while a sweep lasts."""
    _PINNED_HASHES[:] = _source_hashes()
    names = [found.name for found in pkgutil.iter_modules(readers.__path__, f"{readers.__name__}.")]
    for module in (framing, *map(pkgutil.resolve_name, names)):
        code_digest(module)  # remembered, as the cache's keys


def _source_hashes() -> list[str]:
    return [*map(_file_hash, PACKAGE.rglob("*.py"))]


def _flatten(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        if "_target_" in value:
            value = {"_target_": value["_target_"]} | prepare(key, value).keywords
        for name, item in value.items():
            yield from _flatten(f"{key}.{name}".lstrip("."), item)
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            yield from _flatten(f"{key}.{position}", item)
    elif not isinstance(value, Path):
        yield key, value
    elif not key.startswith(DATA_KEYS):  # start weights and the like count by content, and data by its fingerprint
        files = [value] if value.is_file() else best_checkpoints(value)
        if not files:
            raise UserError(f"{key}: {value} is neither a file nor the folder of a finished run.")
        yield key, digest([_file_hash(path) for path in files])


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
