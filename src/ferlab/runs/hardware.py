"""Choices that follow from the machine."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ferlab.console import counted
from ferlab.devices import has_bfloat16
from ferlab.errors import UserError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def choose_devices(accelerator: str, devices: int | str | list[int]) -> list[torch.device]:
    """One for each rank. `devices` is a count, a list of GPUs, or "auto" or -1 for all of them."""
    available = torch.cuda.device_count()  # unlike is_available(), this leaves CUDA unstarted, so a fork stays safe
    count = devices if isinstance(devices, int) and devices > 0 else None
    if accelerator == "cpu" or (accelerator == "auto" and not available):
        if isinstance(devices, list):
            raise UserError(f"trainer.devices={devices} names GPUs, and this run is on the CPU. Give a count.")
        return [torch.device("cpu")] * (count or 1)
    if accelerator not in ("auto", "gpu", "cuda"):
        raise UserError(f"trainer.accelerator={accelerator} is not supported. Use auto, cpu or gpu.")
    indices = devices if isinstance(devices, list) else range(count or available or 1)
    if max(indices) >= available:
        mend = "Lower trainer.devices" if available else "Use trainer.accelerator=cpu"
        raise UserError(f"PyTorch sees {available} GPUs here. {mend}.")
    return [torch.device("cuda", index) for index in indices]


def best_precision(device: torch.device) -> str:
    return "bf16-mixed" if has_bfloat16(device) else "32-true"


def keep_freed_memory() -> None:
    """Stop glibc from handing activations back to the kernel after each step, which halves the speed at 100 px."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{platform.machine()} CPU, {counted(threads, 'thread')}"
