"""The `cl2cuda` command.

Build options are spelt as compilers spell them (`-DM`, `-cl-std=CL2.0`), which Typer cannot read.
They are taken out of the arguments first, wherever they stand, and reach each command as its
context's `obj`. Arguments that name no command are those of `translate`.
"""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from ..language.errors import CompileError, Error
from .arguments import UsageError, separate
from .terminal import complain, show_diagnostics

FAULT = 1
WRONG_USAGE = 2
INTERRUPTED = 130

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # a translation keeps nearly all that it makes


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line, by default the process's own, and gives its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 20, 100)
        gc.disable()  # until it is known that the command does more than translate once
        atexit.register(gc.freeze)  # searching for cycles at exit frees nothing that matters
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(arguments)
        finally:
            sys.stdout.flush()
    except UsageError as error:
        complain(f"{error}\nTry 'cl2cuda --help'.")
        return WRONG_USAGE
    except CompileError as error:
        show_diagnostics(error.diagnostics)
    except Error as error:
        complain(str(error))
    except MemoryError:
        complain("out of memory")
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(str(error))
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    return FAULT


def _run(arguments: Sequence[str]) -> int:
    """Each way imports only what it needs, since importing is most of a short command."""
    if arguments and arguments[0] == "exec":
        from .platform import execute

        return execute(arguments[1:])

    from .direct import translate_if_simple

    if translate_if_simple(arguments):
        return 0

    from .app import command

    gc.enable()
    group = command()
    words, options = separate(arguments, group)
    try:
        group.main(words, prog_name="cl2cuda", obj=options)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
