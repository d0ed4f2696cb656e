"""What the builder needs of a target's compiler: generated code goes in, and a binary comes out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol


class Compiler(Protocol):
    target: str  # of the translation
    identity: str  # all that its binaries depend on, besides their code

    @property
    def description(self) -> str: ...

    def compile(self, code: str, flags: Sequence[str] = ()) -> bytes: ...
