"""Translate OpenCL C to CUDA or to C with OpenMP, and run it.

Each public name is imported when it is first used, so that translating loads no NumPy and a build
that hits the cache loads no parser.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .language.errors import BackendError, CompileError, DeviceError, Error, LaunchError
from .language.version import VERSION

__version__ = VERSION
__all__ = [
    "BackendError",
    "BuildWarning",
    "CompileError",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "FallbackWarning",
    "Graph",
    "Image",
    "Kernel",
    "LaunchError",
    "LocalMemory",
    "MissingDevice",
    "Parameter",
    "Program",
    "Sampler",
    "Signature",
    "Unit",
    "build",
    "cache_usage",
    "clear_cache",
    "devices",
    "get_device",
    "synchronize",
    "translate",
]

if TYPE_CHECKING:
    from .language.diagnostics import Diagnostic
    from .launch.arguments import LocalMemory
    from .launch.signature import Parameter, Signature
    from .runtime.device import Device
    from .runtime.discovery import FallbackWarning, MissingDevice, devices, get_device, synchronize
    from .runtime.graph import Graph
    from .runtime.image import Image, Sampler
    from .runtime.kernel import Kernel
    from .runtime.program import BuildWarning, Program, build
    from .toolchain.cache import cache_usage, clear_cache
    from .translation import Unit, translate
else:
    _HOMES = {
        ".language.diagnostics": ("Diagnostic",),
        ".launch.signature": ("Parameter", "Signature"),
        ".toolchain.cache": ("cache_usage", "clear_cache"),
        ".runtime.device": ("Device",),
        ".runtime.discovery": (
            "FallbackWarning",
            "MissingDevice",
            "devices",
            "get_device",
            "synchronize",
        ),
        ".runtime.graph": ("Graph",),
        ".runtime.image": ("Image", "Sampler"),
        ".runtime.kernel": ("Kernel",),
        ".runtime.program": ("BuildWarning", "Program", "build"),
        ".launch.arguments": ("LocalMemory",),
        ".translation": ("Unit", "translate"),
    }

    def __getattr__(name):
        if name in ("gl", "opencl"):
            return import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(home, __name__), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
