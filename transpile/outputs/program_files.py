"""Translating one program to files: the code, and the files that go with it in a build."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from ..emit.helper_header import merge
from ..emit.style import Style
from ..language.classes import frozen
from ..language.errors import Error
from ..language.tree import Program
from ..launch.signature import Generated
from ..layout.draft import Merged
from ..translation import drafts
from ..translation import merge as merge_drafts
from .checksums import normalised, with_checksum
from .files import Output, explained, present_bytes, write_all

SUFFIXES = {"cuda": ".cu", "c": ".c"}

_MAKE_NAME = re.compile(r"(?:\\.|:(?=[\\/])|[^\s:\\])+")


@frozen
class Destinations:
    code: Path | None = None  # None: the caller prints it
    helpers: Path | None = None
    dependencies: Path | None = None  # a rule for make or Ninja
    rule_target: str | None = None  # what that rule makes, if not `code`
    header: Path | None = None  # declares the launchers, which the code then has
    force: bool = False  # replace files that may hold the user's work
    named_only: bool = False  # the code serves no configuration but those that are named


def check_prefix(prefix: str) -> str:
    if prefix and not re.fullmatch(r"[A-Za-z_]\w*", prefix, re.ASCII):
        raise Error(f"the prefix '{prefix}' cannot start a name in C")
    return prefix


def included_files(program: Program) -> list[str]:
    return [path for path, digest in program.source.dependencies.items() if digest]


def can_be_included(name: str) -> bool:
    return not re.search(r'["\\\x00-\x1f\udc80-\udcff]|\?\?', name)


def include_name(header: Path, includer: Path | None) -> str:
    """How a file names a header in its `#include`."""
    name = Path(os.path.relpath(header, includer.parent if includer else ".")).as_posix()
    if not can_be_included(name):
        raise Error(f"the name {name!r} cannot be written in an #include")
    return name


def write_translation(
    programs: Sequence[Program],
    analysed: Callable[[list[str]], Program],
    sources: Sequence[Path],
    target: str,
    style: Style,
    to: Destinations,
) -> Merged:
    """Writes every file that has a destination, and gives the code as it is written.

    `programs` are the named configurations, and `analysed` reads the source with other options.
    """
    helpers = include_name(to.helpers, to.code) if to.helpers else ""
    output = to.code.name if to.code else ""
    style = replace(style, helpers=helpers, launchers=bool(to.header), output=output)
    inputs = [*map(str, sources), *(path for each in programs for path in included_files(each))]

    def discovered(options: list[str]) -> Program:
        program = analysed(options)
        inputs.extend(included_files(program))
        return program

    launchers = None
    if to.header:
        from .launchers import launchers as made_by

        launchers = made_by
    others = None if to.named_only else discovered
    (generated,) = merge_drafts([drafts(programs, target, style, launchers, others)])
    code, outputs = generated.code, []
    if to.header:
        outputs.append(Output(to.header, with_checksum(generated.header)))
    code = with_checksum(code)
    if to.code:
        outputs.append(Output(to.code, code))
    if to.dependencies:
        rule = _rule([_for_make(name) for name in (to.rule_target or str(to.code), *inputs)])
        outputs.append(Output(to.dependencies, rule, _is_our_rule(_present_text(to.dependencies))))
    with _locked_folder(to.helpers) if to.helpers else nullcontext():
        if to.helpers:
            outputs += _grown_helpers(to.helpers, generated, target)
        write_all(outputs, inputs, force=to.force)
    return replace(generated, code=code)


def _present_text(path: Path) -> str:
    return normalised(present_bytes(path)).decode("utf-8", "surrogateescape")


def _grown_helpers(path: Path, generated: Generated, target: str) -> list[Output]:
    """The shared header, unless it has all that is needed: then its users are not rebuilt."""
    present = _present_text(path)
    opening = merge("", generated, target).partition("\n")[0]
    try:
        text = merge(present if opening in present else "", generated, target)
    except Error as error:
        raise Error(f"cannot add to {path}: {error}") from None
    return [] if text.split() == present.split() else [Output(path, with_checksum(text))]


@contextmanager
def _locked_folder(shared: Path) -> Iterator[None]:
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


def _rule(names: Sequence[str]) -> str:
    """The first name needs the rest. A header has an empty rule, for the day that it is removed."""
    target, inputs = names[0], [*dict.fromkeys(names[1:])]
    rule = " \\\n  ".join([f"{target}:", *inputs])
    return "\n".join([rule, *(f"\n{name}:" for name in inputs[1:]), ""])


def _is_our_rule(text: str) -> bool:
    """Ninja reads no comment, and so no checksum: the file must have exactly the form of ours."""
    names = _MAKE_NAME.findall(text.partition("\n\n")[0])
    return bool(names) and text == _rule(names)


def _for_make(name: str) -> str:
    if re.search(r"[\n\r\t;|=]", name):
        raise Error(f"the name {name!r} cannot be written in a dependency file")
    return re.sub(r"(\\*)([ #]|:(?![\\/]))", r"\1\1\\\2", name).replace("$", "$$")
