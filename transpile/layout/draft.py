"""What is known of a file before and after the configurations of its source are merged."""

from __future__ import annotations

from dataclasses import field

from ..language.classes import frozen
from ..language.options import Options
from ..launch.signature import Generated, Signature


@frozen
class Draft(Generated):
    """The translation of one configuration. It holds no tree, so it can be pickled."""

    options: Options = field(default_factory=Options)
    launchers: str = ""  # their definitions
    header: str = ""  # their declarations


@frozen
class Build:
    """How to compile a merged file for one of its configurations."""

    options: tuple[str, ...]  # OpenCL's, less `-I`
    defines: tuple[str, ...]  # the `-D` options that select it
    flags: tuple[str, ...]  # the compiler's other options
    kernels: dict[str, Signature]


@frozen
class Merged(Generated):
    """One file for all the configurations of a source. `kernels` and `flags` are the first's."""

    header: str = ""  # declares the launchers
    builds: tuple[Build, ...] = ()
