"""Translating one program to files: the code, and the files that go with it in a build."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from ..emit.helper_header import merge
from ..emit.style import Style
from ..language.errors import Error
from ..language.tree import Program
from ..launch.signature import Generated
from ..translation import generate
from .files import Output, encoded, explained, read_text, write_all

SUFFIXES = {"cuda": ".cu", "c": ".c"}


@dataclass(frozen=True, slots=True)
class Destinations:
    code: Path | None = None  # None: the caller prints it
    helpers: Path | None = None
    dependencies: Path | None = None  # a rule for make or Ninja
    rule_target: str | None = None  # what that rule makes, if not `code`
    header: Path | None = None  # declares the launchers, which the code then has


def check_prefix(prefix: str) -> str:
    if prefix and not re.fullmatch(r"[A-Za-z_]\w*", prefix, re.ASCII):
        raise Error(f"the prefix '{prefix}' cannot start a name in C")
    return prefix


def included_files(program: Program) -> list[str]:
    return [path for path, digest in program.source.dependencies.items() if digest]


def include_name(header: Path, includer: Path | None) -> str:
    """How a file names a header in its `#include`."""
    name = Path(os.path.relpath(header, includer.parent if includer else ".")).as_posix()
    if re.search(r'["\\\x00-\x1f]|\?\?', name):
        raise Error(f"the name {name!r} cannot be written in an #include")
    return name


def _merged_helpers(path: Path, generated: Generated, target: str) -> str:
    """The shared header with the helpers that it has, and those that this file needs."""
    text = read_text(path) if path.exists() else ""
    try:
        return merge(text, generated, target)
    except Error as error:
        raise Error(f"cannot add to {path}: {error}") from None


def write_translation(
    program: Program, sources: Sequence[Path], target: str, style: Style, to: Destinations
) -> str:
    """Writes every file that has a destination, and returns the code."""
    if to.helpers:
        style = replace(style, helpers=include_name(to.helpers, to.code))
    generated = generate(program, target, style=replace(style, launchers=bool(to.header)))
    inputs = [*map(str, sources), *included_files(program)]
    outputs: list[Output] = []
    if to.header:
        from .launchers import is_header_of_launchers, with_launchers

        # A header of the host code often has the kernel's name, and is not one of the inputs.
        earlier = read_text(to.header) if to.header.is_file() else ""
        if earlier and not is_header_of_launchers(earlier):
            raise Error(f"will not write over {to.header}, which is not a header of launchers")
        named = replace(style, output=to.code.name if to.code else "")
        code, header = with_launchers(program, generated, target, named)
        generated = replace(generated, code=code)
        outputs.append((to.header, header))
    if to.code:
        outputs.append((to.code, generated.code))
    if to.dependencies:
        outputs.append((to.dependencies, _rule(to.rule_target or str(to.code), inputs)))
    with _turn(to.helpers) if to.helpers else nullcontext():
        if to.helpers:
            text = _merged_helpers(to.helpers, generated, target)
            # Left alone if it has all that is needed, so that its other users are not rebuilt.
            if not to.helpers.exists() or encoded(text) != to.helpers.read_bytes():
                outputs.append((to.helpers, text))
        write_all(outputs, inputs)
    return generated.code


@contextmanager
def _turn(shared: Path) -> Iterator[None]:
    """Waits for other processes that add to a file, as those of `make -j` do."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with explained("write", shared):
        folder = os.open(shared.parent, os.O_RDONLY)
    try:
        with explained("lock the folder of", shared):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _rule(target: str, inputs: Sequence[str]) -> str:
    """Each input also has an empty rule, so that make goes on when a header has been removed."""
    names = [_for_make(name) for name in dict.fromkeys(inputs)]
    rule = " \\\n  ".join([f"{_for_make(target)}:", *names])
    return "\n".join([rule, *(f"\n{name}:" for name in names[1:]), ""])


def _for_make(name: str) -> str:
    if re.search(r"[\n\r\t;|=]", name):
        raise Error(f"the name {name!r} cannot be written in a dependency file")
    return re.sub(r"(\\*)([ #]|:(?![\\/]))", r"\1\1\\\2", name).replace("$", "$$")
