"""The checker: from parsed syntax to the typed tree that `language/tree.py` describes.

It takes one declaration at a time from the parser, so diagnostics come in the order of the source.
Each module is plain functions over a `Context`. They call one another as C's grammar does, so they
import modules, not names. A fault is reported and unwinds to the statement or declarator around
it; names that it may have left undeclared are not reported again.
"""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from dataclasses import replace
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


def check_program(
    sources: list[Preprocessed], reporters: list[Reporter], *, partial: bool
) -> tree.Program:
    """Parses and checks each unit's tokens, and links the units. Raises `CompileError`."""
    checked: list[Context] = []
    for source, reporter in zip(sources, reporters, strict=True):
        before = checked[-1].tokens if checked else []  # spans count through all the units
        source = replace(source, tokens=before + source.tokens, first=len(before))
        checked.append(_check_unit(source, reporter))
    cx = checked[0]
    with observing() as used:
        if len(checked) > 1:
            from .units import join

            for unit in checked:
                unit.reporter.raise_errors()
            cx = join(checked)
        linking.check(cx, partial=partial)
    cx.reporter.raise_errors()
    warnings, extensions = cx.reporter.diagnostics, frozenset(cx.pragmas.extensions)
    folded = cx.folded + used.values
    return tree.Program(cx.items, cx.source, cx.options, warnings, extensions, folded)


def _check_unit(source: Preprocessed, reporter: Reporter) -> Context:
    """With no -cl-std, a plain `int *` is private if the unit is valid that way, and else generic.

    Some programs are valid in only one reading, and private pointers give faster code.
    """
    options, again = reporter.options, reporter.copy()
    cx = _attempt(source, reporter, generic=options.version >= 200)
    if reporter.errors and options.feature_version > options.version and not again.errors:
        other = _attempt(source, again, generic=True)
        if again.errors < reporter.errors:
            cx, reporter = other, again
    if cx is None:
        raise CompileError(reporter.diagnostics)
    return cx


def _attempt(source: Preprocessed, reporter: Reporter, *, generic: bool) -> Context | None:
    """None after an error that stops everything."""
    (remaining,) = tee(Parser(source, reporter, generic=generic).items(), 1)

    @cache
    def defined_later() -> set[str]:
        definitions = filter(_is_definition, copy(remaining))
        return {definition.declarators[0].name.value for definition in definitions}

    with suppress(CompileError), observing() as used:
        cx = Context(source, reporter, defined_later, generic=generic)
        for node in remaining:
            rule = functions.definition if _is_definition(node) else declarations.declaration
            item = rule(cx, node)
            cx.items += cx.hoisted
            cx.hoisted.clear()
            if item:
                cx.items.append(item)
        cx.folded = used.values
        return cx
    return None


def _is_definition(node: syntax.Node) -> bool:
    return isinstance(node, syntax.Declaration) and node.body is not None
