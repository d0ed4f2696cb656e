"""What is known of a file before and after the configurations of its source are merged."""

from __future__ import annotations

from dataclasses import field

from ..emit.style import Style
from ..language.classes import frozen
from ..language.options import Options
from ..launch.signature import Generated, Signature
from .page import Page


@frozen
class Draft(Generated):
    """The translation of one configuration. It holds no tree, so it can be pickled."""

    page: Page = field(default_factory=lambda: Page([]))
    options: Options = field(default_factory=Options)
    style: Style = field(default_factory=Style)
    source: str = ""  # the names of its files
    compiler: str = ""  # a command that compiles it, given `flags`
    is_cuda: bool = True
    is_named: bool = True  # by the user; else it was discovered
    declared: frozenset[str] = frozenset()  # the program's names at file scope
    provided: frozenset[str] = frozenset()  # those of its helpers
    opening: str = ""  # with launchers, what stands before the program,
    closing: str = ""  # what follows it,
    header: str = ""  # and their declarations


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
    builds: tuple[Build | None, ...] = ()
    """One for each draft; None for a discovered one that no options select, or that is left out."""
    defaults: tuple[
        str, ...
    ] = ()  # the macros that it may define if the compiler is not given them
