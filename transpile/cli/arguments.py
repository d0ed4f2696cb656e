"""Separates build options from the arguments that Typer reads.

`-DN=4 k.cl -o k.cu` becomes `translate k.cl -o k.cu` and the options `-DN=4`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..language.errors import CompileError, Error

DEFAULT_COMMAND = "translate"

_LONG_BUILD_OPTIONS = ("--strict", "--plain", "--load-first", "--atomics", "--exact-filtering")
_ALONE = ("--help", "-h", "--version", "--cmake-dir", "--include-dir")


class UsageError(Error):
    """The command line is wrong, whatever its files hold."""


@contextmanager
def as_usage() -> Iterator[None]:
    """Any error raised within is the fault of the command line."""
    try:
        yield
    except CompileError as error:
        raise UsageError("; ".join(found.message for found in error.diagnostics)) from None
    except Error as error:
        raise UsageError(str(error)) from None


def checked_options(options: Sequence[str]) -> Sequence[str]:
    from ..language.option_parser import parse_options

    with as_usage():
        parse_options(["-Wno-ignored-option", *options])
    return options


def configurations(also: Sequence[str] | None) -> list[Sequence[str]]:
    """The options of each `--also`."""
    return [checked_options(_split(options, "--also")) for options in also or ()]


def separate(arguments: Sequence[str], group: Any) -> tuple[list[str], tuple[str, ...]]:
    """The arguments for Typer, with the command first, and the build options."""
    from ..language.diagnostics import did_you_mean
    from ..language.option_parser import TAKES_NEXT_WORD

    takes_value = {
        name: not parameter.is_flag
        for command in group.commands.values()
        for parameter in command.params
        if parameter.param_type_name == "option"
        for name in parameter.opts
    }
    words: list[str] = []
    options: list[str] = []
    first_plain = None
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            words += [word, *remaining]
        elif word == "--options" or word.startswith("--options="):
            options += _split(word.partition("=")[2] if "=" in word else _value(word, remaining))
        elif word in takes_value:
            words += [word, _value(word, remaining)] if takes_value[word] else [word]
        elif word == "-MP":
            pass  # a dependency file always has the empty rules that this asks a compiler for
        elif word[:3] in ("-MF", "-MT"):
            words += [word[:3], word[3:]]
        elif _is_build_option(word, takes_value):
            options += [word, _value(word, remaining)] if word in TAKES_NEXT_WORD else [word]
        else:
            if first_plain is None and not word.startswith("-"):
                first_plain = len(words)
            words.append(word)
    checked_options(options)

    if first_plain is not None:
        first = words[first_plain]
        if first in group.commands:
            return [words.pop(first_plain), *words], tuple(options)
        if first == "help" and not os.path.exists(first):
            return [*words[first_plain + 1 :], "--help"], ()
        hint = did_you_mean(first, group.commands)
        if hint and first.isalpha() and not os.path.exists(first):
            raise UsageError(f"there is no command or file '{first}'{hint}")
    if any(word in _ALONE for word in words) or not arguments:
        return [word for word in words if word in _ALONE], ()
    return [DEFAULT_COMMAND, *words], tuple(options)


def _is_build_option(word: str, own: dict[str, bool]) -> bool:
    if word.startswith("--"):
        return word.partition("=")[0] in _LONG_BUILD_OPTIONS
    return word.startswith("-") and word not in ("-", *_ALONE) and word[:2] not in own


def _value(option: str, remaining: Iterator[str]) -> str:
    if (value := next(remaining, None)) is None:
        raise UsageError(f"option '{option}' needs a value")
    return value


def _split(options: str, of: str = "--options") -> list[str]:
    from ..language.option_parser import split_options

    try:
        return split_options(options)
    except ValueError as error:
        raise UsageError(f"cannot split {of} into words: {error}") from None
