"""The checker: from parsed syntax to the typed tree that `language/tree.py` describes.

It takes one declaration at a time from the parser, so diagnostics come in the order of the source.
Each module is plain functions over a `Context`. They call one another as C's grammar does, so they
import modules, not names. A fault is reported and unwinds to the statement or declarator around
it; names that it may have left undeclared are not reported again.
"""

from __future__ import annotations

from copy import copy
from functools import cache
from itertools import tee

from ...language import tree
from ...language.diagnostics import Reporter
from ...language.errors import CompileError
from ...language.folding import observing
from ...language.preprocessed import Preprocessed
from ..parse import syntax
from ..parse.parser import Parser
from . import declarations, functions, linking
from .context import Context


def check_program(source: Preprocessed, reporter: Reporter) -> tree.Program:
    """Parses and checks the tokens. Raises `CompileError`.

    With no -cl-std, a plain `int *` is private if the program is valid that way, and generic if
    not: some programs are valid in only one reading, and private pointers give faster code.
    """
    options, again = reporter.options, reporter.copy()
    try:
        return _check(source, reporter, generic=options.version >= 200)
    except CompileError:
        if options.feature_version == options.version or again.errors:
            raise
    try:
        return _check(source, again, generic=True)
    except CompileError:
        nearer = again if again.errors < reporter.errors else reporter
        raise CompileError(nearer.diagnostics) from None


def _check(source: Preprocessed, reporter: Reporter, *, generic: bool) -> tree.Program:
    (remaining,) = tee(Parser(source.tokens, reporter, generic=generic).items(), 1)
    options = reporter.options

    @cache
    def defined_later() -> set[str]:
        definitions = filter(_is_definition, copy(remaining))
        return {definition.declarators[0].name.value for definition in definitions}

    cx = Context(source, reporter, defined_later, generic=generic)
    with observing() as used:
        for node in remaining:
            rule = functions.definition if _is_definition(node) else declarations.declaration
            item = rule(cx, node)
            cx.items += cx.hoisted
            cx.hoisted.clear()
            if item:
                cx.items.append(item)
        linking.check(cx)
    reporter.raise_errors()
    extensions = frozenset(cx.pragmas.extensions)
    return tree.Program(cx.items, source, options, reporter.diagnostics, extensions, used.values)


def _is_definition(node: syntax.Node) -> bool:
    return isinstance(node, syntax.Declaration) and node.body is not None
