"""Every exception that the product raises."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .diagnostics import Diagnostic


class Error(Exception):
    """The base of all of cl2cuda's errors."""


class CompileError(Error):
    """The OpenCL C or its options are wrong, or use something unsupported."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class LaunchError(Error):
    """Bad arguments or sizes, or a fault while running."""


class DeviceError(Error):
    """The device or its compiler is missing."""


class Unavailable(DeviceError):
    """A device cannot be used, and this is what would make it usable."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy

    def __str__(self) -> str:
        return f"{self.reason}\n{self.remedy}"


class BackendError(Error):
    """NVRTC or the C compiler refused the generated code."""
