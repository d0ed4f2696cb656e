"""Finds the constant macros behind the operands whose type decided how something is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..language import tree
from ..language.source import Expansion, Macro, Span, Token, TokenKind
from ..language.types import NAMED, Scalar
from ..language.walk import walk
from .words import C_TYPE_WORDS, trail

_KEEP_THE_TYPE = frozenset("+-*/%&|^~")
_RANKS = ("int", "uint", "long", "ulong", "float", "double")  # a sum has its operands' highest
_VALID_ANYWHERE = {*C_TYPE_WORDS, "sizeof", *(n for n, t in NAMED.items() if isinstance(t, Scalar))}


class Demand(NamedTuple):
    """On the type of a macro. Unless `exact`, any type that arithmetic converts to it will do."""

    type: Scalar
    exact: bool


class Typed:
    def __init__(
        self, tokens: list[Token], operands: Iterable[tree.Expr], ending: Collection[Macro]
    ) -> None:
        """`ending` are the macros that do not last to the end of the file."""
        self.demands: dict[Macro, dict[str, Demand]] = defaultdict(dict)  # by the type's name
        self.fixed: set[Macro] = set()  # no assertion can name their type: they may not change
        self._tokens, self._ending = tokens, ending
        for operand in operands:
            self._add(operand)

    def _add(self, operand: tree.Expr) -> None:
        span = next((expr.span for expr, _ in _sources(operand) if expr.span), None)
        seen = self._around(span) if span else set()  # a macro that holds the operation is code
        code: set[Expansion] | None = None  # and so is one that is not constant
        for expr, converted in _sources(operand):
            if not expr.span:
                continue
            first, last = expr.span
            uses = set(trail(self._tokens[first])).intersection(trail(self._tokens[last - 1]))
            uses = {use for use in uses - seen if use.macro.parameters is None}
            if uses and code is None:
                code = self._with_variables(operand)
            seen |= uses
            for use in uses.difference(code or ()):
                if use in self._around(expr.span):  # as `1L + 2`, which an operator takes apart
                    self.fixed.add(use.macro)
                else:
                    self._constant(use.macro, expr, converted)

    def _constant(self, macro: Macro, expr: tree.Expr, converted: Scalar | None) -> None:
        assert expr.span and isinstance(expr.type, Scalar)
        if converted and converted.name == "double":  # no type is wider
            return
        demand = Demand(converted or expr.type, exact=not converted)
        tokens, around = self._tokens[slice(*expr.span)], self._around(expr.span)
        inner = {use.macro for token in tokens for use in trail(token) if use not in around}
        is_lasting = not any(other in self._ending for other in inner - {macro})
        if demand.type.name in _RANKS and is_lasting and _has_no_names(tokens):
            if demand.exact or demand.type.name not in self.demands[macro]:
                self.demands[macro][demand.type.name] = demand
        else:
            self.fixed.add(macro)

    def _with_variables(self, operand: tree.Expr) -> set[Expansion]:
        starts = [node.span[0] for node in walk(operand) if node.span and _varies(node)]
        return {use for start in starts for use in trail(self._tokens[start])}

    def _around(self, span: Span) -> set[Expansion]:
        return {*trail(self._tokens[span[0] - 1]), *trail(self._tokens[span[1]])}


def _sources(operand: tree.Expr) -> Iterator[tuple[tree.Expr, Scalar | None]]:
    """The parts that give a scalar its type, outermost first, with what each is converted to."""
    waiting: list[tuple[tree.Expr, Scalar | None]] = [(operand, None)]
    while waiting:
        expr, converted = waiting.pop()
        if not isinstance(expr.type, Scalar):
            continue
        if isinstance(expr, tree.Cast) and expr.implicit:
            is_upwards = _rank(expr.operand) <= _rank(expr) and expr.type.name in _RANKS
            waiting.append((expr.operand, (converted or expr.type) if is_upwards else None))
            continue
        yield expr, converted
        match expr:
            case tree.Paren(inner) | tree.Comma(_, inner) | tree.Binary("<<" | ">>", inner):
                waiting.append((inner, converted))
            case tree.Unary(op, inner) if op in _KEEP_THE_TYPE:
                waiting.append((inner, converted))
            case tree.Binary(op, left, right) if op in _KEEP_THE_TYPE:
                waiting += [(left, converted), (right, converted)]
            case tree.Conditional(_, then, otherwise):
                waiting += [(arm, converted) for arm in (then, otherwise) if arm]


def _varies(node: tree.Node) -> bool:
    match node:
        case tree.Name(tree.Variable()) | tree.Call():
            return True
        case tree.BuiltinCall(overload):
            return bool(overload.row.traits)
    return False


def _rank(expr: tree.Expr) -> int:
    """A narrow integer has that of `int`. What is no number, or a `half`, is above them all."""
    type_ = expr.type
    if not isinstance(type_, Scalar) or type_.name == "half":
        return len(_RANKS)
    return _RANKS.index(type_.name) if type_.name in _RANKS else 0


def _has_no_names(tokens: Iterable[Token]) -> bool:
    return all(t.kind is not TokenKind.IDENTIFIER or t.text in _VALID_ANYWHERE for t in tokens)
