"""Finds the macros that may take another value: takes the checked tree, and gives their types.

    #define TILE 16              an `int` wherever it is used: any other `int` will do
    #define SIZE TILE * TILE     not one operand, since `n / SIZE` takes it apart
    #define NEXT(i) (i + 1)      code, whose type depends on the use

A translation depends on the shape of the tree, on its types, and on the values that
`language.folding` saw used. Another value of the same type changes only the last of these.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ..emit.words import trail
from ..language import tree
from ..language.folding import observing, peek, size_of
from ..language.source import Expansion, Macro, Span, Token
from ..language.types import Array, Pointer, Scalar, Type
from ..language.walk import children, walk

_TYPES = frozenset({"int", "uint", "long", "ulong", "float", "double"})  # C++ has literals of them
_ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "&", "|", "^", "~", "<<", ">>"})
_LEAST_NORMAL_FLOAT = 2.0**-126


class Constants:
    def __init__(self, program: tree.Program, nodes: Iterable[tree.Node]) -> None:
        """`nodes` include all that have a token from a macro."""
        self._tokens = program.tokens
        self._typedefs = {
            declarator.symbol
            for item in program.items
            if isinstance(item, tree.Declaration) and "typedef" in item.storage
            for declarator in item.declarators
        }
        self.uses = uses_of(self._tokens, lambda macro: macro.parameters is None)
        at = {expr.span: expr for expr in _written(nodes)}
        found: dict[Macro, set[Scalar | None]] = defaultdict(set)
        for use, spans in self.uses.items():
            found[use.macro].update(self._type_of(at.get(span)) for span in spans)
        self.types = {m: t for m, (t, *others) in found.items() if t and not others}

    def behind(self, exprs: Iterable[tree.Expr]) -> set[Macro]:
        """The macros that these values depend on, also through variables and `sizeof`."""
        waiting: list[tree.Node] = list(exprs)
        seen: set[tree.Node] = set()
        found: set[Macro] = set()
        while waiting:
            if (node := waiting.pop()) in seen:
                continue
            seen.add(node)
            waiting += (below := children(node))
            if node.span:
                tokens = self._tokens[node.span[0] : node.span[0] + 1 if below else node.span[1]]
                found.update(use.macro for token in tokens for use in trail(token))
            if isinstance(node, tree.Measure):
                with observing() as lengths:
                    size_of(node.measured)
                waiting += lengths.values
            elif isinstance(node, tree.Name) and isinstance(node.symbol, tree.Variable):
                waiting += filter(None, [node.symbol.initializer])
        return found

    def can_assert(self, expr: tree.Expr) -> bool:
        """Whether an assertion at the end of the file can evaluate it, and finds the same."""
        return all(map(self._is_alike_in_cuda, walk(expr)))

    def _type_of(self, expr: tree.Expr | None) -> Scalar | None:
        """The type of a constant that binds as tightly as a cast's operand does."""
        if expr is None or isinstance(expr, tree.Binary) or not self.can_assert(expr):
            return None
        assert isinstance(expr.type, Scalar)
        return expr.type.element

    def _is_alike_in_cuda(self, node: tree.Node) -> bool:
        if not isinstance(node, tree.Expr) or not self._is_plain(node.type):
            return False
        value = peek(node)
        if not isinstance(value, int | float) or not math.isfinite(value):
            return False
        if getattr(node, "mode", tree.DEFAULT_MODE) != tree.DEFAULT_MODE:
            return False
        match node:
            case tree.Literal(_, text):
                return text[:1] in tuple(".0123456789")
            case tree.Measure(_, measured, _, written):
                return written is None and self._is_plain(measured)
            case tree.Cast(operand):
                return isinstance(value, float) or isinstance(peek(operand), int)
            case tree.Unary(op, operand):
                return op in _ARITHMETIC and (op != "-" or not value or value != peek(operand))
            case tree.Binary(op):
                return op in _ARITHMETIC and _stays_in_range(node, value)
        return isinstance(node, tree.Paren)

    def _is_plain(self, type_: Type) -> bool:
        is_visible = type_.alias is None or type_.alias in self._typedefs
        return is_visible and isinstance(type_, Scalar) and type_.name in _TYPES


def uses_of(tokens: list[Token], is_wanted: Callable[[Macro], bool]) -> dict[Expansion, list[Span]]:
    """The runs of tokens that each use of some macros became."""
    uses: dict[Expansion, list[Span]] = defaultdict(list)
    for index, token in enumerate(tokens):
        for use in trail(token) if token.expansion else ():
            if is_wanted(use.macro):
                spans = uses[use]
                start = spans.pop()[0] if spans and spans[-1][1] == index else index
                spans.append((start, index + 1))
    return uses


def _stays_in_range(node: tree.Binary, value: int | float) -> bool:
    """C++ refuses a constant that overflows, underflows or is shifted too far."""
    left, right, type_ = peek(node.left), peek(node.right), node.type
    if isinstance(value, float):
        return abs(value) >= _LEAST_NORMAL_FLOAT
    assert isinstance(left, int) and isinstance(right, int) and isinstance(type_, Scalar)
    if node.op in ("<<", ">>") and (left < 0 or not 0 <= right < type_.bits):
        return False
    if node.op == "<<":
        return value == left << right
    exact = {"+": left + right, "-": left - right, "*": left * right}.get(node.op, value)
    return not type_.signed or (value == exact and (node.op not in "/%" or right != -1))


def _written(nodes: Iterable[tree.Node]) -> Iterator[tree.Expr]:
    """The expressions that the author wrote, with the lengths of the arrays that are declared."""
    for node in nodes:
        if isinstance(node, tree.Expr) and not (isinstance(node, tree.Cast) and node.implicit):
            yield node
        elif isinstance(node, tree.Declarator) and not isinstance(node.symbol, tree.Function):
            type_ = node.symbol.type
            while isinstance(type_, Array | Pointer):
                if isinstance(type_, Array) and type_.written:
                    yield from _written(walk(type_.written))
                type_ = type_.element if isinstance(type_, Array) else type_.target
