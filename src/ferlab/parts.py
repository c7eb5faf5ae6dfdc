"""Swappable parts (readers, backbones, losses, ...), described by plain dictionaries.

A spec names a class or function in `_target_` and holds its arguments. It is the form a part has in conf/ and in
a checkpoint. A part's annotations are its rules: `s: PositiveFloat` is all it takes to refuse `loss.s=-1`.
"""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ferlab.errors import UserError

Spec = Mapping[str, Any]
_RULES = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def prepare(key: str, spec: Spec) -> partial[Any]:
    """Check the spec found under the config's `key`, and return its target with the arguments bound."""
    target = _target(key, spec)
    parameters = inspect.signature(target, eval_str=True).parameters
    arguments = {name: value for name, value in spec.items() if name != "_target_"}
    for name, value in arguments.items():
        if name not in parameters and not _takes_any(parameters):
            known = ", ".join(other for other in arguments if other in parameters) or "none"
            raise UserError(f"{key}.{name} is not a setting of this {key}. Its settings: {known}.")
        if name in parameters and parameters[name].annotation is not inspect.Parameter.empty:
            arguments[name] = checked(f"{key}.{name}", value, parameters[name].annotation)
    return partial(target, **arguments)


def build(key: str, spec: Spec, **derived: Any) -> Any:
    """Make the part. Of the `derived` values, such as the class count, it gets those that it has a parameter for."""
    part = prepare(key, spec)
    signature = inspect.signature(part.func)
    wanted = signature.parameters
    given = {name: value for name, value in derived.items() if name in wanted or _takes_any(wanted)}
    try:
        signature.bind(**part.keywords | given)
    except TypeError as error:
        raise UserError(f"{key} ({spec['_target_']}) is {error}. Add it, as in +{key}.NAME=VALUE.") from None
    return part(**given)


def checked(key: str, value: Any, annotation: Any) -> Any:
    """Convert a config value to its annotated type, or say what is wrong with it."""
    try:
        return TypeAdapter(tuple[annotation], config=_RULES).validate_python((value,))[0]
    except ValidationError as error:
        first = error.errors()[0]
        inner = (name for name in first["loc"][1:] if isinstance(name, str) and isinstance(value, Mapping))
        reason = first["msg"].replace("Input should", "it should").removeprefix("Value error, ")
        if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            reason = "there is no such setting"
        raise UserError(f"{'.'.join(filter(None, (key, *inner)))}={first['input']!r}: {reason}.") from None


def _takes_any(parameters: Mapping[str, inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())


def _target(key: str, spec: Spec) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(spec["_target_"])
    except (KeyError, ValueError, ImportError, AttributeError) as error:
        raise UserError(f"{key}._target_={spec.get('_target_')} cannot be imported: {error}.") from None
