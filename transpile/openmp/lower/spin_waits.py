"""Finds the loops in which a work-item may be waiting for another: takes a kernel's accesses, and
gives each such loop, or `goto` that goes back, with what it polls.

    while (!atomic_or(flag, 0)) {}                          // a spin-wait
    do old = *p; while (atomic_cmpxchg(p, old, x) != old);  // none: it ends if left alone

The flattener makes a work-item yield at the end of each turn of these. To report a loop that does
not wait costs only speed.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...analysis.access import Access, Accesses
from ...analysis.calls import Calls
from ...analysis.variables import addressed, is_private, root_variable
from ...language import tree
from ...language.builtins import Operation, Trait
from ...language.folding import fold
from ...language.types import Pointer, Space
from ...language.walk import children, walk, without_casts, without_parens
from . import places

SpinWaits = dict[tree.Node, list[Access]]
_Loop = tree.While | tree.DoWhile | tree.For


def spin_waits(accesses: Accesses, calls: Calls, *, retries: bool = False) -> SpinWaits:
    """With `retries`, also the loops that only repeat a compare-and-swap."""
    fences = accesses.reach.traits & Trait.FENCE
    polls = [
        access
        for access in accesses.all
        if access.used or (access.reads and not access.atomic and (access.type.volatile or fences))
    ]
    found: SpinWaits = {}
    for function in accesses.reach.functions if polls else ():
        assert function.body
        labels: set[tree.Label] = set()
        for node in walk(function.body):
            if isinstance(node, tree.Labelled):
                labels.add(node.label)
            elif isinstance(node, tree.Goto) and node.label in labels:
                found[node] = _polled(function.body, polls, calls)
            elif isinstance(node, _Loop) and (own := _polled(node, polls, calls)):
                meets = calls.within(node).traits & Trait.BARRIER and not polls_global_memory(own)
                waits = (
                    not meets
                    and _decides_exit(node, own, calls)
                    and (retries or not _is_retry(node))
                )
                found[node] = own if waits else []
    return {node: own for node, own in found.items() if own}


def polls_global_memory(polls: list[Access]) -> bool:
    return any(poll.type.space != Space.LOCAL for poll in polls)


def _polled(root: tree.Node, polls: list[Access], calls: Calls) -> list[Access]:
    """A plain load polls only beside a fence, and a counter that only rises gives out tickets."""
    inside, reach = set(walk(root)), calls.within(root)
    own = [
        poll
        for poll in polls
        if poll.node in inside or poll.function in reach.functions
        if poll.atomic or poll.type.volatile or reach.traits & Trait.FENCE
    ]
    atomics = {o.row.atomic.name for o in reach.builtins.values() if o.row.atomic}
    return own if atomics & {"sub", "dec"} else [poll for poll in own if not _is_ticket(poll)]


def _is_ticket(poll: Access) -> bool:
    call = poll.node
    if not (isinstance(call, tree.BuiltinCall) and (atomic := call.overload.row.atomic)):
        return False
    amount = fold(call.arguments[1]) if atomic.name == "add" else int(atomic.name == "inc")
    return isinstance(amount, int) and amount > 0


def _decides_exit(loop: _Loop, polls: list[Access], calls: Calls) -> bool:
    """Whether what is polled reaches the loop's condition, or that of a jump inside it."""
    tainted: set[object] = {poll.node for poll in polls}
    pollers = {poll.function for poll in polls}

    def holder(node: tree.Node) -> object:
        """A private variable stands for itself, and other memory is known by its address space."""
        if not (isinstance(node, tree.Expr) and places.is_place(node)):
            return node
        root = root_variable(node)
        return root if root and is_private(root) else node.type.space

    def is_tainted(root: tree.Node) -> bool:
        return any(
            node in tainted
            or holder(node) in tainted
            or (isinstance(node, tree.Call) and pollers & calls.of(node.function).functions.keys())
            for node in walk(root)
        )

    def spread(node: tree.Node, chosen: bool) -> bool:
        """`chosen`: a polled value decides whether the node runs."""
        match node:
            case tree.Break() | tree.Continue() | tree.Return() | tree.Goto() if chosen:
                return True
            case tree.Assign(target=target) | tree.Step(operand=target):
                if chosen or is_tainted(node):
                    tainted.add(holder(without_parens(target)))
            case tree.Declarator(symbol, value) if value and is_tainted(value):
                tainted.add(symbol)
            case tree.Call() | tree.BuiltinCall() if chosen or is_tainted(node):
                tainted.update(filter(None, map(addressed, walk(node))))
                pointers = (a.type for a in node.arguments if isinstance(a.type, Pointer))
                tainted.update({p.target.space for p in pointers} - {Space.GLOBAL})
            case tree.Binary("&&" | "||", test) | tree.Switch(test):
                chosen = chosen or is_tainted(test)
            case tree.If() | tree.Conditional() | tree.While() | tree.DoWhile() | tree.For():
                chosen = chosen or bool(node.condition and is_tainted(node.condition))
        return any(spread(child, chosen) for child in children(node))

    known = 0
    while known < len(tainted):
        known = len(tainted)
        if spread(loop, False):
            return True
    return bool(loop.condition and is_tainted(loop.condition))


def _is_retry(loop: _Loop) -> bool:
    """Whether every turn tries a compare-and-swap on a fresh value, and success ends the loop."""
    body = loop.body.statements if isinstance(loop.body, tree.Block) else [loop.body]
    if any(isinstance(node, tree.Continue | tree.Goto | tree.Loop) for node in walk(loop.body)):
        return False
    given: dict[tree.Variable | None, list[tree.Expr]] = {}
    for node in (node for part in filter(None, [loop.condition, *body]) for node in _always(part)):
        if isinstance(node, tree.Assign):
            given.setdefault(root_variable(node.target), []).append(node if node.op else node.value)
        elif isinstance(node, tree.Declarator) and isinstance(node.symbol, tree.Variable):
            given.setdefault(node.symbol, []).extend(filter(None, [node.initializer]))
    given.pop(None, None)

    def is_fresh(value: tree.Expr, depth: int = 3) -> bool:
        """Whether it is a copy of what this turn has loaded or swapped out."""
        if isinstance(value := _bare(value), tree.BuiltinCall):
            return bool(value.overload.row.atomic)
        if (root := root_variable(value)) and is_private(root):
            return depth > 0 and any(is_fresh(own, depth - 1) for own in given.get(root, ()))
        return places.is_place(value)

    def succeeds(result: tree.Expr, other: tree.Expr | None) -> bool:
        """Whether `result` is a swap's, which expects `other` or a variable that it sets."""
        result = _bare(result)
        for call in map(_bare, given.get(root_variable(result), [result])):
            if isinstance(call, tree.BuiltinCall) and call.overload.row.atomic:
                expected = call.overload.named(call.arguments).get("expected")
                if expected is None:
                    continue
                expected = _bare(expected)
                if isinstance(expected, tree.AddressOf):
                    values = given.get(root_variable(expected.operand), [call])
                elif other and places.key(_bare(other)) == places.key(expected):
                    values = given.get(root_variable(expected), [])
                else:
                    continue
                return bool(values) and all(map(is_fresh, values))
        return False

    def ends_on_success(test: tree.Expr, *, stays: bool) -> bool:
        match _bare(test):
            case tree.Unary("!", operand):
                return ends_on_success(operand, stays=not stays)
            case tree.Binary(op, left, right) if op == ("&&" if stays else "||"):
                return any(ends_on_success(side, stays=stays) for side in (left, right))
            case tree.Binary(op, left, right) if op == ("!=" if stays else "=="):
                return succeeds(left, right) or succeeds(right, left)
        return not stays and succeeds(test, None)

    tests = [(loop.condition, True)] if loop.condition else []
    for statement in body:
        if isinstance(statement, tree.If) and any(
            isinstance(node, tree.Break | tree.Return) for node in _always(statement.then)
        ):
            tests.append((statement.condition, False))
    return any(ends_on_success(test, stays=stays) for test, stays in tests)


def _always(node: tree.Node) -> Iterator[tree.Node]:
    """The node and those below it, but for the arms of branches."""
    yield node
    branches = isinstance(node, tree.If | tree.Switch | tree.Conditional)
    for child in children(node)[: 1 if branches else None]:
        yield from _always(child)


def _bare(value: tree.Expr) -> tree.Expr:
    """The expression whose bits these are."""
    match value := without_casts(value):
        case tree.Assign("", _, inner):
            return _bare(inner)
        case tree.BuiltinCall(overload, [inner]) if overload.row.operation == Operation.REINTERPRET:
            return _bare(inner)
    return value
