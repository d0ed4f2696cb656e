"""The checker: from parsed syntax to the typed tree that `language/tree.py` describes.

It takes one declaration at a time from the parser, so diagnostics come in the order of the source.
Each module is plain functions over a `Context`. They call one another as C's grammar does, so they
import modules, not names. A fault is reported and unwinds to the statement or declarator around
it; names that it may have left undeclared are not reported again.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import tee

from ...language import tree
from ...language.diagnostics import Reporter
from ...language.folding import observing
from ...language.options import Options
from ...language.preprocessed import Preprocessed
from ..parse import syntax
from . import declarations, functions, linking
from .context import Context


def check_program(
    parsed: Iterator[syntax.Node], source: Preprocessed, options: Options, reporter: Reporter
) -> tree.Program:
    """Raises `CompileError`."""
    (remaining,) = tee(parsed, 1)

    @cache
    def defined_later() -> set[str]:
        definitions = filter(_is_definition, copy(remaining))
        return {definition.declarators[0].name.value for definition in definitions}

    cx = Context(source, options, reporter, defined_later)
    items: list[tree.Declaration | tree.FunctionDefinition] = []
    with observing() as used:
        for node in remaining:
            rule = functions.definition if _is_definition(node) else declarations.declaration
            item = rule(cx, node)
            items += cx.hoisted
            cx.hoisted.clear()
            if item:
                items.append(item)
        linking.check(cx)
    reporter.raise_errors()
    relied_on, extensions = list(dict.fromkeys(cx.relied_on)), frozenset(cx.pragmas.extensions)
    return tree.Program(
        items, source, options, reporter.diagnostics, relied_on, extensions, used.values
    )


def _is_definition(node: syntax.Node) -> bool:
    return isinstance(node, syntax.Declaration) and node.body is not None
