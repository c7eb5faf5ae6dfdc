"""Sums over the processes of a distributed fit. Outside one, there is a single rank and they change nothing."""

from typing import TypeVar

from torch import Tensor, distributed

Value = TypeVar("Value")


def count() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def own() -> int:
    return distributed.get_rank() if count() > 1 else 0


def summed(tensor: Tensor) -> Tensor:
    """In place."""
    if count() > 1:
        distributed.all_reduce(tensor)
    return tensor


def gathered(value: Value) -> list[Value]:
    values = [value] * count()
    if count() > 1:
        distributed.all_gather_object(values, value)
    return values


def copy_from_first(tensor: Tensor) -> None:
    if count() > 1:
        distributed.broadcast(tensor, 0)
