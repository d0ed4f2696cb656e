"""Takes parsed statements, and gives the tree's. After a fault it goes on with the next one.

return void_call();          ->    { void_call(); return; }
for (struct s {...} i; ;)    ->    { struct s {...}; for (struct s i; ;) }
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pycparser import c_ast

from ...language import tree
from ...language.diagnostics import did_you_mean
from ...language.limits import MAX_NESTING
from ...language.types import INT, VOID, Scalar, Void, is_integer
from ...language.walk import without_spans
from ..parse import syntax
from . import assembly, attributes, constants, conversions, declarations, expressions
from .context import Body, Context, OpenSwitch, Scope

_DECLARATIONS = (syntax.Declaration, c_ast.StaticAssert, syntax.Skipped)


def function_body(cx: Context, node: syntax.Node) -> tree.Block:
    body, block = _body(cx), _items(cx, node)
    for name, at, region in body.jumps:
        if name not in body.placed:
            if name not in cx.doubtful:
                cx.error(at, f"there is no label '{name}'{did_you_mean(name, body.placed)}")
        elif (inner := body.placed[name][1]) != region[: len(inner)]:
            cx.error(at, "cannot jump into a statement expression")
    return block


def statement_expression(cx: Context, node: syntax.StatementExpr) -> tree.Expr:
    if not cx.body or cx.at_file_scope:
        cx.fail(node.coord[0], "a statement expression must be inside a function")
    body, faults = cx.body, cx.rejections
    outer = body.region, body.switch
    body.region, body.switch = (*body.region, node.coord[0]), None
    block = _block(cx, node.body)
    body.region, body.switch = outer
    cx.reject_if_faulty(faults)
    while block.statements and isinstance(last := block.statements[-1], tree.Labelled):
        block.statements[-1:] = [tree.Labelled(last.label, tree.ExprStmt(None)), last.body]
    match block.statements[-1:]:
        case [tree.ExprStmt(tree.Expr(type=type_))]:
            return tree.StatementExpr(block, type=type_.unqualified(), span=node.coord)
    return tree.StatementExpr(block, type=VOID, span=node.coord)


def _statement(cx: Context, node: syntax.Node) -> tree.Stmt:
    with cx.recovering():
        cx.descend(node.coord[0])
        checked = _RULES[type(node)](cx, node)
        cx.depth -= 1
        return checked
    return tree.ExprStmt(None)


def _inner(cx: Context, node: syntax.Node) -> tree.Stmt:
    """The body of a branch or a loop."""
    body = _body(cx)
    body.nesting += 1
    if body.nesting > MAX_NESTING:
        message = f"statements are nested more than {MAX_NESTING} deep"
        cx.reporter.fatal(cx.token(node.coord[0]), message)
    checked = _statement(cx, node)
    body.nesting -= 1
    return checked


def _body(cx: Context) -> Body:
    assert cx.body
    return cx.body


def _block(cx: Context, node: Any) -> tree.Block:
    cx.scopes.append(Scope())
    block = _items(cx, node)
    cx.scopes.pop()
    return block


def _items(cx: Context, node: Any) -> tree.Block:
    outer, cx.hoisted = cx.hoisted, []
    statements: list[tree.Stmt] = []
    for item in node.block_items:
        rule = declarations.declaration if isinstance(item, _DECLARATIONS) else _statement
        checked = rule(cx, item)
        statements += cx.hoisted
        cx.hoisted.clear()
        if checked:
            statements.append(checked)
    cx.hoisted = outer
    return tree.Block(statements, span=node.coord)


def _expression(cx: Context, node: syntax.ExprStmt) -> tree.Stmt:
    expr = None if node.expr is None else expressions.value(cx, node.expr)
    return tree.ExprStmt(expr, span=node.coord)


def _condition(cx: Context, node: syntax.Node) -> tree.Expr:
    with cx.recovering():
        return conversions.condition(cx, expressions.check(cx, node))
    return tree.Literal(0, type=INT)


def _optional(cx: Context, node: syntax.Node | None) -> tree.Expr | None:
    with cx.recovering():
        return None if node is None else expressions.value(cx, node)
    return None


def _if(cx: Context, node: Any) -> tree.Stmt:
    condition, then = _condition(cx, node.cond), _inner(cx, node.iftrue)
    otherwise = None if node.iffalse is None else _statement(cx, node.iffalse)
    return tree.If(condition, then, otherwise, span=node.coord)


# Loops


def _loop_body(cx: Context, node: syntax.Node) -> tree.Stmt:
    body = _body(cx)
    outer = body.can_break, body.can_continue
    body.can_break = body.can_continue = True
    checked = _inner(cx, node)
    body.can_break, body.can_continue = outer
    return checked


def _while(cx: Context, node: Any) -> tree.Stmt:
    condition, unroll = _condition(cx, node.cond), cx.pragmas.unroll(node.coord[0])
    return tree.While(condition, _loop_body(cx, node.stmt), unroll=unroll, span=node.coord)


def _do_while(cx: Context, node: Any) -> tree.Stmt:
    body, unroll = _loop_body(cx, node.stmt), cx.pragmas.unroll(node.coord[0])
    return tree.DoWhile(body, _condition(cx, node.cond), unroll=unroll, span=node.coord)


def _for(cx: Context, node: Any) -> tree.Stmt:
    cx.scopes.append(Scope())
    start: tree.Declaration | tree.ExprStmt
    before: list[tree.Stmt] = []
    if isinstance(node.init, c_ast.DeclList):
        start = declarations.declaration(cx, node.init.decls[0]) or tree.ExprStmt(None)
        if isinstance(start, tree.Declaration) and not _is_automatic(start):
            cx.error(start, "a 'for' can only declare private variables")
        elif isinstance(start, tree.Declaration) and start.definition:
            before.append(tree.Declaration(start.base, [], (), without_spans(start.definition)))
            start.definition = None
    else:
        first = _optional(cx, node.init)
        span = (first.span[0], cx.next_token(first.span[1]) + 1) if first and first.span else None
        start = tree.ExprStmt(first, span=span)
    condition = None if node.cond is None else _condition(cx, node.cond)
    step, body = _optional(cx, node.next), _loop_body(cx, node.stmt)
    cx.scopes.pop()
    unroll = cx.pragmas.unroll(node.coord[0])
    loop = tree.For(start, condition, step, body, unroll=unroll, span=node.coord)
    return tree.Block([*before, loop]) if before else loop


def _is_automatic(declaration: tree.Declaration) -> bool:
    symbols = [declarator.symbol for declarator in declaration.declarators]
    return all(isinstance(s, tree.Variable) and s.type.space == "private" for s in symbols)


def _attributed(cx: Context, node: syntax.Attributed) -> tree.Stmt:
    is_loop = isinstance(node.body, c_ast.For | c_ast.While | c_ast.DoWhile)
    unroll = attributes.read(cx, node.attributes, "loop" if is_loop else "statement").unroll
    checked = _statement(cx, node.body)
    if isinstance(checked, tree.Loop):
        checked.unroll = cx.pragmas.unroll(node.coord[0]) if unroll is None else unroll
    checked.span = node.coord
    return checked


# Switches and labels


def _switch(cx: Context, node: Any) -> tree.Stmt:
    value, body = _optional(cx, node.cond), _body(cx)
    if value and not is_integer(value.type):
        cx.error(value, f"a 'switch' needs an integer, not '{value.type.unqualified()}'")
        value = None
    value = value and conversions.promote(cx, value)
    switch = OpenSwitch(value.type.unqualified() if value else None)
    outer = body.switch, body.can_break
    body.switch, body.can_break = switch, True
    checked = _inner(cx, node.stmt)
    body.switch, body.can_break = outer
    reached = None
    for first, last, at in sorted(switch.cases):
        if reached and first <= reached[0]:
            earlier, later = sorted((at, reached[1]))
            cx.error(later, f"there is already a case for {first}", [(earlier, "it is here")])
        reached = max(reached or (last, at), (last, at))
    return tree.Switch(value or tree.Literal(0, type=INT), checked, span=node.coord)


def _labelled(cx: Context, node: syntax.Labelled) -> tree.Stmt:
    body, name, at = _body(cx), node.label.value, node.label.index
    values: list[tree.Expr] = []
    is_case = node.label.type in ("CASE", "DEFAULT")
    with cx.recovering():
        if is_case:
            values = _case(cx, node)
        elif name in body.placed:
            cx.fail(
                at, f"there is already a label '{name}'", [(body.placed[name][0], "it is here")]
            )
        else:
            body.placed[name] = at, body.region
    inner = tree.ExprStmt(None) if node.body is None else _statement(cx, node.body)
    if not is_case:
        return tree.Labelled(_label(body, name), inner, span=node.coord)
    first, last = [*values, None, None][:2]
    return tree.Case(first, last, inner, span=node.coord)


def _case(cx: Context, node: syntax.Labelled) -> list[tree.Expr]:
    switch, at = _body(cx).switch, node.label.index
    if switch is None:
        cx.fail(at, f"'{node.label.value}' is not in a switch")
    if not node.values:
        if switch.default is not None:
            cx.fail(at, "there is already a default", [(switch.default, "it is here")])
        switch.default = at
        return []
    values = [expressions.check(cx, value) for value in node.values]
    for value in values:
        constants.integer(cx, value, "a case", stays=True)
    if not isinstance(switch.type, Scalar):
        return []
    values = [conversions.cast(cx, value, switch.type) for value in values]
    first, last = (constants.integer(cx, values[end], "a case", stays=True) for end in (0, -1))
    if first > last:
        cx.fail(at, "the range of this case is empty")
    switch.cases.append((first, last, at))
    return values


def _label(body: Body, name: str) -> tree.Label:
    return body.labels.setdefault(name, tree.Label(name))


# Jumps


def _goto(cx: Context, node: Any) -> tree.Stmt:
    body, name = _body(cx), node.name.value
    body.jumps.append((name, node.name.index, body.region))
    return tree.Goto(_label(body, name), span=node.coord)


def _break(cx: Context, node: Any) -> tree.Stmt:
    if not _body(cx).can_break:
        cx.fail(node.coord[0], "'break' is not in a loop or a switch")
    return tree.Break(span=node.coord)


def _continue(cx: Context, node: Any) -> tree.Stmt:
    if not _body(cx).can_continue:
        cx.fail(node.coord[0], "'continue' is not in a loop")
    return tree.Continue(span=node.coord)


def _return(cx: Context, node: Any) -> tree.Stmt:
    function = _body(cx).function
    name, gives_nothing = function.name, isinstance(function.result, Void)
    if node.expr is None:
        if not gives_nothing:
            cx.fail(node.coord[0], f"'{name}' must return a value of type '{function.result}'")
        return tree.Return(span=node.coord)
    value = expressions.value(cx, node.expr)
    if not gives_nothing:
        value = conversions.assigned(cx, value, function.result, f"the result of '{name}'")
        return tree.Return(value, span=node.coord)
    if not isinstance(value.type, Void):
        cx.fail(value, f"'{name}' is 'void' and cannot return a value")
    return tree.Block([tree.ExprStmt(value), tree.Return()], span=node.coord)


_RULES: dict[type, Callable[[Context, Any], tree.Stmt]] = {
    syntax.ExprStmt: _expression,
    syntax.Labelled: _labelled,
    syntax.Attributed: _attributed,
    syntax.Asm: lambda cx, node: assembly.check(cx, node),
    c_ast.Compound: _block,
    c_ast.If: _if,
    c_ast.While: _while,
    c_ast.DoWhile: _do_while,
    c_ast.For: _for,
    c_ast.Switch: _switch,
    c_ast.Goto: _goto,
    c_ast.Break: _break,
    c_ast.Continue: _continue,
    c_ast.Return: _return,
}
