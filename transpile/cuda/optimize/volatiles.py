"""Keeps `volatile` floating-point variables in registers, if nothing takes their address.

Nobody else can see such a variable. Authors write `volatile` to get each operation rounded as it
stands, as compensated sums need, and nvcc would go through memory for that.

    volatile float4 sum = a * b;        float4 sum = cl_unknown(a * b);

A variant needs no `cl_unknown`, since nvcc fuses nothing there. A file keeps its scalars as is.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.variables import addressed, is_private, root_variable
from ...language import tree
from ...language.types import Type, Vector
from ...language.walk import without_parens
from ...lower import rewrites
from ...lower.expressions import is_floating
from ..module import Module
from .known import hidden


def keep_in_registers(module: Module) -> None:
    declarations = [node for node in module.find(tree.Declaration) if node.base.volatile]
    if not (declarations and module.program.options.optimize):
        return
    stored = {without_parens(node.target) for node in module.find(tree.Assign) if not node.op}
    # One that is never read is a sink, which keeps the work that it is given from being dropped.
    fit = {
        variable
        for node in module.find(tree.Name)
        if node not in stored and isinstance(variable := node.symbol, tree.Variable)
        if is_private(variable) and is_floating(variable.type)
        if module.is_variant or isinstance(variable.type, Vector)
    }
    fit -= {*map(addressed, module.find(tree.Expr))}
    fit -= {root_variable(node.value) for node in module.find(tree.AsmOperand)}
    fit -= {parameter for function in module.functions for parameter in function.parameters}
    whole = [node for node in declarations if all(d.symbol in fit for d in node.declarators)]
    chosen = fit & {declarator.symbol for node in whole for declarator in node.declarators}
    module.types.update({variable: _plain(variable.type) for variable in chosen})
    module.rewrite(tree.Declaration, lambda n: replace(n, base=_plain(n.base)), whole.__contains__)
    if not module.is_variant:
        _hide_stores(module, chosen)
    module.rewrite(
        tree.Expr,
        lambda node: replace(node, type=_plain(node.type)),
        lambda node: node.type.volatile and root_variable(node) in chosen,
    )


def _plain(type_: Type) -> Type:
    return type_.unqualified().qualified(const=type_.const, space=type_.space)


def _hide_stores(module: Module, variables: set[tree.Variable]) -> None:
    def stores(node: tree.Assign) -> bool:
        return root_variable(node.target) in variables

    def initialized(node: tree.Declarator) -> tree.Declarator:
        value = node.initializer
        assert value
        if isinstance(value, tree.InitList):
            return replace(node, initializer=replace(value, items=list(map(hidden, value.items))))
        return replace(node, initializer=hidden(value))

    module.rewrite(tree.Assign, rewrites.as_plain_assignment, lambda n: n.op and stores(n))
    module.rewrite(tree.Assign, lambda node: replace(node, value=hidden(node.value)), stores)
    module.rewrite(
        tree.Declarator,
        initialized,
        lambda node: node.symbol in variables and node.initializer,
    )
