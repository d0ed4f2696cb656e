"""Finds devices by name, and keeps one object for each that this process has opened."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from ..language.errors import DeviceError, Unavailable
from ..toolchain.cc import find_compiler
from .cpu import CpuDevice
from .device import Device

_NAME = re.compile(r"auto|cpu|cuda(:[0-9]{1,4})?")
_CHOICES = "the choices are 'auto', 'cpu', 'cuda' and 'cuda:N'"

_cpus: dict[tuple[str, ...], Device] = {}  # by the compiler's command
_gpus: dict[tuple[int, int], Device] = {}  # by process and index: CUDA does not survive a fork


@dataclass(frozen=True, slots=True)
class MissingDevice:
    id: str  # "cuda" or "cpu"
    reason: str
    remedy: str


def devices() -> list[Device | MissingDevice]:
    """The GPUs and then the CPU. For what cannot be used, why not and what to install."""
    from .gpu import count_gpus

    found: list[Device | MissingDevice] = []
    try:
        names = [f"cuda:{index}" for index in range(count_gpus())]
    except Unavailable:
        names = ["cuda"]
    for name in (*names, "cpu"):
        try:
            found.append(get_device(name))
        except Unavailable as error:
            found.append(MissingDevice(name, error.reason, error.remedy))
    return found


def get_device(name: str | Device = "auto") -> Device:
    """The name "auto" means `CL2CUDA_DEVICE`, else the current GPU if usable, else the CPU."""
    if isinstance(name, Device):
        return name
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise DeviceError(f"there is no device {name!r}; {_CHOICES}")
    if name == "auto":
        name = os.environ.get("CL2CUDA_DEVICE") or "auto"
        if not _NAME.fullmatch(name):
            raise DeviceError(f"CL2CUDA_DEVICE is {name!r}; {_CHOICES}")
    if name == "cpu":
        return _cpu()
    if name != "auto":
        return _gpu(int(name[5:]) if ":" in name else None)
    try:
        return _gpu(None)
    except Unavailable as no_gpu:
        try:
            return _cpu()
        except Unavailable as no_cpu:
            raise DeviceError(f"no device is usable.\ncuda: {no_gpu}\ncpu: {no_cpu}") from None


def synchronize() -> None:
    """Waits for every launch, and flushes `printf`. On the CPU, each launch has done both."""
    for (process, _), device in list(_gpus.items()):
        if process == os.getpid():
            device.synchronize()


def _cpu() -> Device:
    command = find_compiler()
    return _cpus.get(command) or _cpus.setdefault(command, CpuDevice(command))


def _gpu(index: int | None) -> Device:
    from .gpu import GpuDevice, current_gpu

    key = os.getpid(), current_gpu() if index is None else index
    return _gpus.get(key) or _gpus.setdefault(key, GpuDevice(key[1]))
