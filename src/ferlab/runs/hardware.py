"""Choices that follow from the machine."""

import ctypes
import platform

import torch

from ferlab.errors import UserError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def choose_device(accelerator: str, devices: int | str | list[int]) -> torch.device:
    if accelerator == "cpu" or (accelerator == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if accelerator not in ("auto", "gpu", "cuda"):
        raise UserError(f"trainer.accelerator={accelerator} is not supported. Use auto, cpu or gpu.")
    index = devices[0] if isinstance(devices, list) else 0
    if index >= torch.cuda.device_count():
        raise UserError(f"PyTorch sees {torch.cuda.device_count()} GPUs here. Use trainer.accelerator=cpu.")
    return torch.device("cuda", index)


def best_precision(device: torch.device) -> str:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "bf16-mixed" if native else "32-true"


def keep_freed_memory() -> None:
    """Stop glibc from handing activations back to the kernel after each step, which halves the speed at 100 px."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{platform.machine()} CPU, {threads} thread{'s' * (threads > 1)}"
