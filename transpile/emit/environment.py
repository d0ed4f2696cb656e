"""The Jinja2 environment that renders target code."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from ..language.types import Type
from ..language.version import VERSION


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Compiled templates, kept as Python keeps compiled modules: beside them, if it may write."""

    def __init__(self) -> None:
        folder = files("cl2cuda.templates") / "__pycache__"
        super().__init__(str(folder), f"%s.{VERSION}.jinja")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged file costs only compiling again
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@jinja2.pass_context
def _spell(context: Context, value: object) -> object:
    return context["spell"](value) if isinstance(value, Type) else value


@cache
def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cl2cuda.templates", "."),
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        finalize=_spell,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_Bytecode(),
    )


@cache
def find_template(name: str) -> jinja2.Template | None:
    try:
        return environment().get_template(name)
    except jinja2.TemplateNotFound:
        return None
