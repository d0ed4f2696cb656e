"""A resident compiler for callers that are not Python: `python -m cl2cuda.toolchain.worker`.

Requests come on standard input and replies go to standard output, each a message of
`launch/wire.py` after a word that gives its length. The worker ends when its input does. Every
request stands by itself, so a worker that has died can be replaced at any time.

| Request | Its fields | The reply's |
| --- | --- | --- |
| "compiler" | target | the cache's fingerprint, the compiler's identity, its description |
| "check" | recipe | the outline, the recipe's files |
| "compile" | recipe, target, kernel, facts | the module |

A target is a word: 0 for the CPU, or a GPU's architecture, such as 90. A recipe is the folder that
relative paths start from, the source, the options, the file name and a list of files: for each its
path, a word that is 1 if it exists, and its bytes. An empty kernel name asks for all the kernels.
A reply starts with a `Status` and a text, and has its own fields only after `DONE`.
"""

from __future__ import annotations

import os
import sys
import traceback
from contextlib import suppress
from enum import IntEnum
from functools import cache
from typing import BinaryIO

from ..language.errors import CompileError, DeviceError, Error
from ..launch import encoding
from ..launch.schedule import Specialization
from ..launch.wire import WORD, Reader, Writer
from .builder import Builder, Recipe
from .cache import fingerprint
from .compiler import Compiler

PROGRAMS_KEPT = 4  # checked, for their other kernels; the largest take hundreds of megabytes


class Status(IntEnum):
    DONE = 0
    INVALID = 1  # the source or the options; the text has the diagnostics
    UNAVAILABLE = 2  # the compiler is missing; the text says what to install
    FAILED = 3


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    while len(length := requests.read(WORD)) == WORD:
        reply = answer(requests.read(int.from_bytes(length, "little")))
        replies.write(len(reply).to_bytes(WORD, "little") + reply)
        replies.flush()


def answer(request: bytes) -> bytes:
    out = _reply(Status.DONE, "")
    try:
        given = Reader(request)
        _REQUESTS[given.text()](given, out)
    except CompileError as error:
        out = _reply(Status.INVALID, str(error))
    except Error as error:
        out = _reply(
            Status.UNAVAILABLE if isinstance(error, DeviceError) else Status.FAILED, str(error)
        )
    except Exception:  # the caller must hear of our own faults too
        out = _reply(Status.FAILED, traceback.format_exc())
    return bytes(out.message)


def _reply(status: Status, text: str) -> Writer:
    out = Writer()
    out.words(status)
    out.strings(text)
    return out


def _describe(given: Reader, out: Writer) -> None:
    compiler = _compiler(given.word())
    out.strings(fingerprint(), compiler.identity, compiler.description)


def _check(given: Reader, out: Writer) -> None:
    builder = Builder(_recipe(given))
    _keep(builder)
    out.strings(encoding.encode_outline(builder.outline))
    for path, data in out.each(builder.recipe.files.items()):
        out.strings(path)
        out.words(data is not None)
        out.strings(data or b"")


def _compile(given: Reader, out: Writer) -> None:
    builder, compiler = _keep(Builder(_recipe(given))), _compiler(given.word())
    variant = Specialization(given.text() or None, encoding.read_facts(given))
    out.strings(encoding.encode_module(builder.module(compiler, variant)))


_REQUESTS = {"compiler": _describe, "check": _check, "compile": _compile}
_builders: dict[str, Builder] = {}  # by their outline's key, the most recently used last


def _keep(builder: Builder) -> Builder:
    """The builder of the same program that may already hold its tree."""
    builder = _builders[builder.outline.key] = _builders.pop(builder.outline.key, builder)
    if len(_builders) > PROGRAMS_KEPT:
        del _builders[next(iter(_builders))]
    return builder


def _recipe(given: Reader) -> Recipe:
    with suppress(OSError):  # a folder that is gone has no files to give
        os.chdir(given.text())
    source, options, filename = given.text(), given.text(), given.text()
    files = given.each(lambda: (given.text(), given.word(), given.data()))
    return Recipe(
        source, options, filename or None, {p: d if found else None for p, found, d in files}
    )


@cache
def _compiler(architecture: int) -> Compiler:
    if architecture:
        from .nvrtc import Nvrtc

        return Nvrtc(architecture)
    from .cc import CCompiler, find_compiler

    return CCompiler(find_compiler())


if __name__ == "__main__":
    _replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nothing that prints can spoil a reply
    with suppress(BrokenPipeError):
        serve(sys.stdin.buffer, _replies)
