"""Spells a cast so that it is right whatever its type's name stands for, a scalar or a vector.

    (float4)(x)      make_float4(x)
    (real4)(x)       cl_make<real4>(x)      a typedef or a macro keeps its name
    (T)(x)           cl_make<T>(x)          for a scalar too, if another configuration has a vector

Each configuration of a source is translated by itself. `common_spelling` looks at them all first.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from itertools import accumulate, count, pairwise
from operator import indexOf

from ...language import classes, tree
from ...language.source import Span, Token
from ...language.types import Numeric, Scalar, Vector, is_wide
from ...language.walk import unconverted, walk
from ...lower import rewrites
from ..module import Module

_ARITHMETIC = re.compile(r"\d{1,9}|[-+*/%()]")  # tokens that mean the same in C++


@classes.node
class Made(tree.Expr):
    """`cl_make<type>(parts)`. Scalar parts convert as by assignment."""

    parts: list[tree.Expr]


def common_spelling(programs: Iterable[tree.Program]) -> frozenset[Hashable]:
    """For `Style.common`: the casts that make a vector in one of a source's configurations."""
    return frozenset(
        _place(program, node)
        for program in programs
        for item in program.items
        for node in walk(item)
        if isinstance(node, tree.Expr) and _makes_a_named_vector(program, node)
    )


def written_block_size(program: tree.Program, head: tree.Declaration) -> list[Span]:
    """A kernel's `reqd_work_group_size` attribute and then its arguments, if they are arithmetic
    on macros."""
    start, end = head.span or (0, 0)
    tokens = program.tokens
    name = next((k for k in range(start, end) if tokens[k].text == "reqd_work_group_size"), None)
    if name is None:
        return []
    last = _closing(tokens, name + 1)
    marks = [name + 1, *(k for k in range(name, last) if tokens[k].text == ","), last]
    spans = [(before + 1, after) for before, after in pairwise(marks)]
    inside = [token for span in spans for token in tokens[slice(*span)]]
    has_macro = any(_is_spelt_apart(token, tokens[name]) for token in inside)
    if not (has_macro and all(_ARITHMETIC.fullmatch(token.text) for token in inside)):
        return []
    first = max((k for k in range(start, name) if "__attribute" in tokens[k].text), default=name)
    return [(first, _closing(tokens, first + 1) + 1), *spans]


def _closing(tokens: list[Token], opening: int) -> int:
    texts = (tokens[k].text for k in count(opening))
    return opening + indexOf(accumulate((text == "(") - (text == ")") for text in texts), 0)


def keep_type_names(module: Module) -> None:
    if module.is_variant:
        return
    program, common = module.program, module.style.common
    constants = module.static_nodes()  # they are spelt with braces, or as numbers

    def is_chosen(node: tree.Expr) -> bool:
        if not _is_written_cast(node) or node in constants:
            return False
        return _makes_a_named_vector(program, node) or _place(program, node) in common

    module.rewrite(tree.Expr, _made, is_chosen)


def _made(node: tree.Expr) -> tree.Expr:
    if isinstance(node, tree.VectorLiteral):
        return Made(node.parts, type=node.type, span=node.span)
    assert isinstance(node, tree.Cast) and isinstance(node.type, Numeric)
    part = unconverted(node.operand)
    if isinstance(part, tree.Paren):
        part = part.inner
    if isinstance(part.type, Scalar):
        part = rewrites.converted(part, node.type.element, node.mode)
    return Made([part], type=node.type, span=node.span)


def _is_written_cast(node: tree.Expr) -> bool:
    """One between numbers, or a vector literal."""
    if isinstance(node, tree.Cast):
        result, source = node.type, node.operand.type.unqualified()
        if not (isinstance(result, Numeric) and isinstance(source, Numeric)) or node.implicit:
            return False
        if is_wide(source) or is_wide(result) or getattr(result, "spelling", "").endswith("_t"):
            return False  # C++ may have another type for it
        return bool(node.span) and (isinstance(source, Scalar) or source == result)
    return isinstance(node, tree.VectorLiteral) and bool(node.span)


def _makes_a_named_vector(program: tree.Program, node: tree.Expr) -> bool:
    if not (isinstance(node.type, Vector) and node.span and _is_written_cast(node)):
        return False
    bracket, name = program.tokens[node.span[0] : node.span[0] + 2]
    return bracket.text == "(" and (node.type.alias is not None or _is_spelt_apart(name, bracket))


def _is_spelt_apart(token: Token, neighbour: Token) -> bool:
    """Whether it comes from another macro than its neighbour, or from an argument."""
    return bool(token.expansion) and (token.file, token.line) != (neighbour.file, neighbour.line)


def _place(program: tree.Program, node: tree.Expr) -> Hashable:
    """Where its first token is spelt. So all the uses of one macro are in one place."""
    assert node.span
    token = program.tokens[node.span[0]]
    return token.file.name, token.offset
