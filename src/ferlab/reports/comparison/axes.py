"""What tells runs apart, in the words that the user typed: `loss=island`, not the settings that follow from it.

The settings decide whether runs differ. The typed arguments only name the difference.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Settings = Mapping[str, Any]
Values = dict[str, str]  # by axis

UNSET, DEFAULT, BASE = "–", "default", "base"
_TARGET, _EXPERIMENT = "._target_", "experiment"
_LENGTHS = {"trainer.max_steps": " steps", "trainer.max_epochs": " epochs", "length": ""}  # all become `length.N`


@dataclass(frozen=True)
class Design:
    axes: list[str]
    values: list[Values]  # these two have an entry per recipe
    names: list[str]
    gridded: bool  # whether every recipe is a point on the axes; else they are changes from a base, or a mix
    shared: str  # the arguments that all have in common, or those of the base


def design_of(recipes: Sequence[Settings], overrides: Sequence[Iterable[str]]) -> Design:
    """`recipes` are distinct settings, and `overrides` what was typed for each."""
    typed = [_parse(each) for each in overrides]
    keys = list(dict.fromkeys(key for each in typed for key in each))
    varying = _varying(recipes)
    columns = {key: _column(key, recipes, typed) for key in keys if any(_sets(key, name) for name in varying)}
    columns = {key: column for key, column in columns.items() if len(set(column)) > 1}
    shared = {key: typed[0][key] for key in keys if key not in columns and _is_shared(key, recipes, typed)}
    values = [{key: column[at] for key, column in columns.items()} for at in range(len(recipes))]
    stated = [{key: each[key] for key in columns if key in said} for each, said in zip(values, typed, strict=True)]
    for key, concerned in _unexplained(recipes, values):
        for at, recipe in enumerate(recipes):
            value = values[at].setdefault(key, _own_value(key, recipe))
            stated[at] |= {key: value} if at in concerned and value != UNSET else {}
    axes, base = list(values[0]), _base(values)
    gridded = len(axes) < 2 or (stated == values and (len(axes) == 2 or not base))
    if gridded:
        return Design(axes, values, [_words(each or shared) or "defaults" for each in values], True, _words(shared))
    if base:
        shared |= stated[values.index(base)]
        stated = [_changes(each, base, said) for each, said in zip(values, stated, strict=True)]
    for key, concerned in _telling_apart(stated, values):
        for at in concerned:
            stated[at][key] = values[at][key]
    names = [_words(each) or (BASE if base else "defaults") for each in stated]
    return Design(axes, values, names, False, _words(shared))


def number(text: str) -> float | None:
    try:
        return value if math.isfinite(value := float(text)) else None
    except ValueError:
        return None


def levels(values: Iterable[str]) -> list[str]:
    """An axis's values: numbers in order, then words as they came."""
    return sorted(dict.fromkeys(values), key=lambda text: math.inf if (value := number(text)) is None else value)


def _parse(overrides: Iterable[str]) -> Values:
    typed = {}
    for override in overrides:
        key, _, value = override.partition("=")
        unquoted = value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value
        typed[key.lstrip("+~").rpartition("@")[2]] = "null" if key.startswith("~") else unquoted
    return typed


def _sets(key: str, setting: str) -> bool:
    """Whether typing this key can change this setting."""
    key = "length" if key in _LENGTHS else key
    return key in (_EXPERIMENT, setting) or setting.startswith(f"{key}.")


def _varying(recipes: Sequence[Settings]) -> list[str]:
    names = dict.fromkeys(name for recipe in recipes for name in recipe)
    return [name for name in names if any(recipe.get(name) != recipes[0].get(name) for recipe in recipes)]


def _column(key: str, recipes: Sequence[Settings], typed: Sequence[Values]) -> list[str]:
    """The key's value in each recipe. One that did not type it takes the spelling of one that did, and is alike."""
    if key == _EXPERIMENT:
        return [each.get(key, DEFAULT) for each in typed]
    inner = {other for each in typed for other in each if other.startswith(f"{key}.")}
    names = {name for recipe in recipes for name in recipe}
    own_names = sorted(name for name in names if _sets(key, name) and not any(_sets(other, name) for other in inner))
    effects = [repr([recipe.get(name) for name in own_names]) for recipe in recipes]
    spellings: dict[str, str] = {}
    for effect, each in zip(effects, typed, strict=True):
        if key in each:
            spellings.setdefault(effect, each[key])
    if any(key in recipe for recipe in recipes) and len(set(spellings.values())) < len(spellings):
        return [_own_value(key, recipe) for recipe in recipes]  # one name for two things, such as a replaced file
    column = []
    for recipe, effect, each in zip(recipes, effects, typed, strict=True):
        own = _own_value(key, recipe)
        if key in each and f"{key}{_TARGET}" in recipe:
            column.append(each[key])  # two files of a group may differ only in settings that were typed too
        else:
            column.append(spellings.get(effect, DEFAULT if own in spellings.values() else own))
    return column


def _own_value(key: str, recipe: Settings) -> str:
    if key in _LENGTHS:
        lengths = [str(value) for name, value in recipe.items() if _sets(key, name)]
        return next((text.removesuffix(_LENGTHS[key]) for text in lengths if text.endswith(_LENGTHS[key])), UNSET)
    if target := recipe.get(key + _TARGET):
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", target.rpartition(".")[2]).lower()
        return DEFAULT if name.startswith(key) or name == "read" else name  # one class serves the whole group
    found = [_text(value) for name, value in recipe.items() if _sets(key, name)]
    return UNSET if not found else found[0] if key in recipe else f"[{','.join(found)}]"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _unexplained(recipes: Sequence[Settings], values: Sequence[Values]) -> list[tuple[str, list[int]]]:
    """Differences that no argument accounts for, as when a file in conf/ was edited, and the recipes they concern."""
    found, points = [], [dict(each) for each in values]
    for experiment in dict.fromkeys(each.get(_EXPERIMENT) for each in values):
        alike = [at for at, each in enumerate(values) if each.get(_EXPERIMENT) == experiment]
        axes, varying = _varying([values[at] for at in alike]), _varying([recipes[at] for at in alike])
        parts = [name.removesuffix(_TARGET) for name in varying if name.endswith(_TARGET)]
        untouched = [name for name in varying if not any(_sets(key, name) for key in axes)]
        for key in dict.fromkeys(next((part for part in parts if _sets(part, name)), name) for name in untouched):
            found.append((key, alike))
            for at in alike:
                points[at][key] = _own_value(key, recipes[at])
    return found + _telling_apart(points, recipes)


def _telling_apart(names: Sequence[Values], facts: Sequence[Settings]) -> list[tuple[str, list[int]]]:
    """As few keys of their facts as part those who share a name, each with the positions that need it."""
    found: list[tuple[str, list[int]]] = []
    groups: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        groups.setdefault(repr(sorted(name.items())), []).append(at)
    for alike in (group for group in groups.values() if len(group) > 1):
        theirs = [facts[at] for at in alike]
        if keys := _varying(theirs):
            key = max(keys, key=lambda key: len({each.get(key) for each in theirs}))
            further = _telling_apart([{key: repr(each.get(key))} for each in theirs], theirs)
            found += [(key, alike), *((other, [alike[at] for at in inner]) for other, inner in further)]
    return found


def _base(values: Sequence[Values]) -> Values | None:
    """The recipe that the others are changes from, if this is an ablation: its value is the commonest on every axis."""
    counts = {key: Counter(each[key] for each in values) for key in values[0]}
    base = max(values, key=lambda each: sum(counts[key][value] for key, value in each.items()))
    commonest = all(counts[key][value] == max(counts[key].values()) > 1 for key, value in base.items())
    sparse = len(values) <= 1 + math.prod(map(len, counts.values())) / 2
    return base if commonest and sparse and _EXPERIMENT not in base else None


def _changes(values: Values, base: Values, stated: Values) -> Values:
    """Without what follows from a change, as `loss.s` goes with `loss=softmax`."""
    changed = {key: value for key, value in values.items() if value != base[key]}
    return {key: value for key, value in changed.items() if key in stated} or changed


def _is_shared(key: str, recipes: Sequence[Settings], typed: Sequence[Values]) -> bool:
    same = all(each.get(key) == typed[0].get(key) for each in typed)
    return same and key != "dataset" and any(_sets(key, name) for name in recipes[0])


def _words(values: Values) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())
