"""The Jinja2 environment that renders target code, and its cache of compiled templates.

Importing Jinja2 takes longer than translating a small kernel, so this is imported on first use.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from ..language.types import Type
from ..language.version import VERSION

_PACKAGE = "cl2cuda.templates"


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """A file that is damaged, or cannot be written, costs only compiling again."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def bytecode_cache(folder: Path) -> jinja2.BytecodeCache | None:
    """In this folder if it can be written, and else in Jinja2's private one for this user."""
    pattern = f"%s.{VERSION}.jinja"
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        if os.access(folder, os.W_OK):
            return _Bytecode(str(folder), pattern)
    with suppress(OSError, RuntimeError):  # there is none, or another user has made it
        return _Bytecode(pattern=pattern)
    return None


@jinja2.pass_context
def _spell(context: Context, value: object) -> object:
    return context["spell"](value) if isinstance(value, Type) else value


@cache
def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE, "."),
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        finalize=_spell,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=bytecode_cache(Path(import_module(_PACKAGE).__path__[0], "__pycache__")),
    )


@cache
def find_template(name: str) -> jinja2.Template | None:
    try:
        return environment().get_template(name)
    except jinja2.TemplateNotFound:
        return None
