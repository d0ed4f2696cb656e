"""Prints a bundle of work-items (bundles.py): one tree several times, under other names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ...analysis.calls import discarded
from ...emit import printed
from ...emit.printed import Printed
from ...language import tree
from ..print.statements import Verbatim
from .bundles import Own, Turn, Unanimous, own_variables

if TYPE_CHECKING:
    from ..print.printer import CudaPrinter
    from .shapes import Shape


class Turns:
    def __init__(self, printer: CudaPrinter) -> None:
        self.printer = printer
        self._copies: list[dict[tree.Symbol, tree.Symbol]] = []

    def name(self, kernel: tree.Function) -> str:
        symbol = self.printer.made_up(f"{kernel.name}_bundle", kernel)
        self.printer.namer.file_scope.add(symbol)
        return self.printer.namer.of(symbol)

    def body(self, kernel: tree.Function, shape: Shape) -> str:
        printer, name = self.printer, self.printer.namer.of
        assert kernel.body
        printer.discarded |= discarded(kernel.body)
        place = printer.made_up("place")
        variables = [place, *own_variables(kernel, shape.body)]
        self._copies, opening = [{}], []
        for item in range(1, shape.count):
            copies = {v: replace(v, name=f"{v.name}_{item}", synthetic=True) for v in variables}
            self._copies.append(dict(copies.items()))
            given = (place, *(parameter for parameter in kernel.parameters if parameter in copies))
            opening += [f"auto {name(copies[variable])} = {name(variable)};" for variable in given]
            axis = "xyz"[shape.axis]
            opening.append(
                f"{name(copies[place])}.threadIdx.{axis} += {item * shape.threads[shape.axis]};"
            )
        return printer.body(tree.Block([*map(Verbatim, opening), *shape.body.statements]))

    def statement(self, node: Turn) -> str:
        statements = self.printer.statements
        with self._as(node.item):
            if not node.ends:
                return "\n".join(map(statements.statement, node.statements))
            block = statements.block(node.statements)
        return f"[&] {block}();" if node.ends is tree.Return else f"do {block} while (0);"

    def expression(self, node: tree.Expr) -> Printed:
        expressions = self.printer.expressions
        if isinstance(node, Own):
            with self._as(node.item):
                return expressions.value(node.value)
        assert isinstance(node, Unanimous)
        result, *others = map(expressions.condition, node.conditions)
        for other in others:
            result = printed.infix(result, "&&", other)
        return printed.call("__all_sync", [Printed("__activemask()"), printed.cast("bool", result)])

    @contextmanager
    def _as(self, item: int) -> Iterator[None]:
        namer = self.printer.namer
        namer.standing_for = self._copies[item]
        yield
        namer.standing_for = {}
