"""Finds devices by name, and keeps one object for each that this process has opened."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from functools import cache
from glob import glob

from ..language.errors import DeviceError, Unavailable
from .device import Device

_NAME = re.compile(r"auto|cpu|cuda(:[0-9]{1,4})?")
_CHOICES = "the choices are 'auto', 'cpu', 'cuda' and 'cuda:N'"

_cpus: dict[tuple[str, ...], Device] = {}  # by the compiler's command
_gpus: dict[tuple[int, int], Device] = {}  # by process and index: CUDA does not survive a fork


class FallbackWarning(RuntimeWarning):
    """The device "auto" is the CPU, although the machine has a GPU."""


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
            cpu = _cpu()
        except Unavailable as no_cpu:
            raise DeviceError(f"no device is usable.\ncuda: {no_gpu}\ncpu: {no_cpu}") from None
        if os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1") and _has_a_gpu():
            message = f"kernels run on the CPU, though there is an NVIDIA GPU: {no_gpu}"
            warnings.warn(message, FallbackWarning, stacklevel=2)
        return cpu


def synchronize() -> None:
    """Waits for every launch, and flushes `printf`. On the CPU, each launch has done both."""
    for (process, _), device in list(_gpus.items()):
        if process == os.getpid():
            device.synchronize()


def _has_a_gpu() -> bool:
    from .gpu import count_gpus

    try:
        return count_gpus() > 0
    except Unavailable:
        return _driver_has_a_gpu()


@cache
def _driver_has_a_gpu() -> bool:
    """Found without starting CUDA, which a later fork would not survive."""
    if glob("/dev/nvidia[0-9]*") or os.path.exists("/dev/nvmap"):  # the second is a Jetson's
        return True
    tool = shutil.which("nvidia-smi")  # WSL and Windows
    return bool(
        tool and subprocess.run([tool, "-L"], capture_output=True).stdout.startswith(b"GPU")
    )


def _cpu() -> Device:
    try:
        from ..toolchain.cc import find_compiler
    except ModuleNotFoundError:  # fcntl
        raise Unavailable("the CPU needs a POSIX system", "On Windows, use WSL.") from None
    from .cpu import CpuDevice

    command = find_compiler()
    return _cpus.get(command) or _cpus.setdefault(command, CpuDevice(command))


def _gpu(index: int | None) -> Device:
    from .gpu import GpuDevice, current_gpu

    key = os.getpid(), current_gpu() if index is None else index
    return _gpus.get(key) or _gpus.setdefault(key, GpuDevice(key[1]))
