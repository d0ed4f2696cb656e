"""Adds functions of `templates/opencl/clang.j2` to the program, for built-ins that OpenCL C lacks.

    x = __builtin_bswap16(y);    ->    static inline ushort builtin_bswap16(ushort x) { ... }
                                       x = builtin_bswap16(y);

They are checked like any other function, so analyses and targets need not know of them.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from ...language import tree
from ...language.diagnostics import Reporter
from ...language.folding import observing
from ...language.options import Options
from ...language.types import INT, Numeric, Pointer, Scalar, integer_like
from ...language.walk import walk
from ..parse.parser import Parser
from ..preprocess.preprocessor import preprocess
from . import conversions, functions
from .context import Context


def instantiate(cx: Context, macro: str, *arguments: object) -> tree.Function:
    """The function that a macro of the template writes for these arguments."""
    text = "static inline " + getattr(_template(), macro)(*arguments)
    if text not in cx.helpers:
        reporter = Reporter(Options(version=300))
        source = preprocess(text, f"<{macro}>", reporter.options, reporter, opencl=False)
        inner = Context(source, reporter, set, generic=True)
        inner.helpers, inner.items = cx.helpers, cx.items
        (parsed,) = Parser(source, reporter, generic=True).items()
        with observing():
            definition = functions.definition(inner, parsed)
        reporter.raise_errors()
        assert definition
        for node in walk(definition):  # its tokens are not the program's
            node.span = None
        definition.function.span = None
        cx.items.append(definition)
        cx.helpers[text] = definition.function
    return cx.helpers[text]


@cache
def _template() -> Any:
    from jinja2 import Environment, PackageLoader

    loader = PackageLoader("cl2cuda.templates", "opencl")
    environment = Environment(loader=loader, trim_blocks=True, finalize=_spelt)
    return environment.get_template("clang.j2", globals={"unsigned": _unsigned}).module


def _spelt(value: object) -> object:
    return conversions.describe(value) if isinstance(value, Pointer) else value


def _unsigned(*types: Scalar) -> Numeric:
    """The unsigned type, of at least 32 bits, that is as wide as the widest of these."""
    return integer_like(max(INT, *types, key=lambda type_: type_.bits), signed=False)
