"""Choices about a generated file that leave what it computes alone."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Style:
    line_directives: bool = False  # point compilers and debuggers at the OpenCL source
    prefix: str = ""  # before the symbol of every kernel
    helpers: str = ""  # a header to include in place of the helpers
    launchers: bool = False  # each kernel can also be launched over any `cl_range`
