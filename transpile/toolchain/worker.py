"""A resident compiler for callers that are not Python: `python -m cl2cuda.toolchain.worker`.

Requests come on standard input and replies go to standard output, each a message of
`launch/wire.py` after a word that gives its length. The worker ends when its input does, or
when it has been idle for a while. Every request stands by itself, so it can always be replaced.

| Request | Its fields | The reply's |
| --- | --- | --- |
| "compiler" | target, a name to cache the reply under | the cache's fingerprint, its identity |
| "check" | folder, units, whether definitions may be missing | the outline, the files read |
| "compile" | folder, units, target, kernel, facts, choice | the module |
| "build" | the same from `background.py`, pickled | the module |
| "linger" | none: the caller has ended, and left the next requests in a file | none |

A target is a word: 0 for the CPU, or a GPU's architecture, such as 90. Relative paths start from
the folder. `recipe.py` has the form of units and files. An empty kernel name asks for them all,
and `launch/choice.py` has the choices.
A reply starts with a `Status` and a text, and has its own fields only after `DONE`.
"""

from __future__ import annotations

import fcntl
import gc
import os
import pickle
import random
import select
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import BinaryIO

from ..language.errors import CompileError, DeviceError, Error
from ..language.source import COMMAND_LINE
from ..launch import encoding
from ..launch.plan import Module
from ..launch.schedule import Specialization
from ..launch.tuning import RIVALS
from ..launch.wire import WORD, Reader, Writer
from . import cache
from .background import spare_cores
from .builder import Builder
from .cc import CCompiler, find_compiler, stop_compilers
from .compiler import Compiler
from .nvrtc import Nvrtc
from .recipe import Recipe, read_recipe, write_files

IDLE_SECONDS = 60  # then it gives its memory back
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # a translation keeps nearly all that it makes
PROGRAMS_KEPT = 8  # checked, for their other kernels; the largest take hundreds of megabytes
_NICENESS = 10
_EXERCISE = "kernel void k(global float *x) { x[get_global_id(0)] = 0; }"


class Status(IntEnum):
    DONE = 0
    INVALID = 1  # the source; the text has the diagnostics
    UNAVAILABLE = 2  # the compiler is missing; the text says what to install
    FAILED = 3
    BAD_OPTIONS = 4


def main(target: int | None = None) -> None:
    """Serves standard input, and ends at once if the caller does. It gets ready for a `target`."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nothing that prints can spoil a reply
    threading.Thread(target=_end_with, args=[replies.fileno()], daemon=True).start()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 20, 100)
    requests = sys.stdin.buffer
    chores: Iterator[object] = iter(())
    if target:  # only on the CPU is the running kernel slow enough to be worth a share of its cores
        _give_way()
    if target is not None:
        chores = _get_ready(target)
    with suppress(OSError):
        while _await_request(requests, chores) and (size := requests.read(WORD)):
            reply = answer(requests.read(int.from_bytes(size, "little")))
            replies.write(len(reply).to_bytes(WORD, "little") + reply)
            replies.flush()
    os._exit(0)  # freeing the trees one by one takes seconds


def _await_request(requests: BinaryIO, chores: Iterator[object]) -> bool:
    """False if none has come for too long."""
    while not select.select([requests], [], [], 0)[0]:
        if not next(chores, None):
            return bool(select.select([requests], [], [], IDLE_SECONDS)[0])
    return True


def _get_ready(architecture: int) -> Iterator[object]:
    """Loads the translator and the compiler, a step at a time.

    Then it compiles the templates, which in a new installation the caller would have to.
    """
    if spare_cores() < RIVALS:
        return
    from .. import translation
    from ..emit.environment import environment, find_template

    with suppress(Error):
        yield (compiler := _compiler(architecture))
        program = translation.analyse(_EXERCISE)
        yield (generated := translation.generate(program, compiler.target, Specialization("k")))
        if architecture:  # a C compiler is a new process each time
            yield compiler.compile(generated.code)
        names = environment().list_templates(["j2"])
        own = [name for name in names if name.startswith((f"{compiler.target}/", "shared/"))]
        random.shuffle(own)  # so that several workers share them out
        yield from map(find_template, own)


def _give_way() -> None:
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, _NICENESS)


def _end_with(descriptor: int) -> None:
    hang_up = select.poll()
    hang_up.register(descriptor, getattr(select, "POLLRDHUP", 0))
    hang_up.poll()
    stop_compilers()
    os._exit(0)


def answer(request: bytes) -> bytes:
    out = _reply(Status.DONE, "")
    try:
        given = Reader(request)
        _REQUESTS[given.text()](given, out)
    except CompileError as error:
        places = {found.file for found in error.diagnostics if found.severity == "error"}
        out = _reply(Status.BAD_OPTIONS if places == {COMMAND_LINE} else Status.INVALID, str(error))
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
    fields, described = (cache.fingerprint(), _compiler(given.word()).identity), Writer()
    described.strings(*fields)
    cache.store(given.text(), bytes(described.message))
    out.strings(*fields)


def _check(given: Reader, out: Writer) -> None:
    builder = Builder(_recipe(given), partial=bool(given.word()))
    _keep(builder)
    out.strings(encoding.encode_outline(builder.outline))
    write_files(out, builder.recipe.files)


def _compile(given: Reader, out: Writer) -> None:
    builder, compiler = _keep(Builder(_recipe(given))), _compiler(given.word())
    variant = Specialization(given.text() or None, encoding.read_facts(given))
    out.strings(encoding.encode_module(builder.module(compiler, variant, given.word())))


def _build(given: Reader, out: Writer) -> None:
    architecture, (recipe, variant, choice, name) = pickle.loads(given.data())
    builder, compiler = _keep(Builder(recipe)), _compiler(architecture)
    if not variant:
        builder.info  # noqa: B018 - it is kept for the requests to come
        out.strings(encoding.encode_module(Module(b"", {})))
        return
    if builder.name(compiler, variant, choice) != name:
        raise Error("this process has another compiler, or another release")
    out.strings(encoding.encode_module(builder.module(compiler, variant, choice)))


def _linger(given: Reader, out: Writer) -> None:
    """It ends unless it can write the cache, and is the only one that lingers for it."""
    try:
        fcntl.flock(os.open(cache.folder(), os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        tempfile.TemporaryFile(dir=cache.folder()).close()
    except OSError:
        os._exit(0)
    _give_way()


_REQUESTS = {
    "compiler": _describe,
    "check": _check,
    "compile": _compile,
    "build": _build,
    "linger": _linger,
}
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
    return read_recipe(given)


@lru_cache
def _compiler(architecture: int) -> Compiler:
    return Nvrtc(architecture) if architecture else CCompiler(find_compiler())


if __name__ == "__main__":
    main()
