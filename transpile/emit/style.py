"""Choices about a generated file that leave what it computes alone."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Style:
    line_directives: bool = False  # point compilers and debuggers at the OpenCL source
    prefix: str = ""  # before the symbol of every kernel
    helpers: str = ""  # a header to include in place of the helpers
    launchers: bool = False  # they follow the code. It implies `any_range`
    any_range: bool = False  # the file can also be compiled for offsets and several grids
    shared_headers: Mapping[str, str] = field(default_factory=dict)
    """By real path, the source's headers that may become files of their own, and those files."""
    output: str = ""  # the generated file, as a POSIX path under the same folder as those
    taken: frozenset[str] = frozenset()  # names that the helpers of other configurations have
    common: frozenset[Hashable] = frozenset()  # places where configurations need one spelling
