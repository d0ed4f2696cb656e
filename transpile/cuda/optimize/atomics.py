"""Gives a faster form to each atomic whose result nobody sees.

    atomic_min(least, x);        cl_atomic_min_if_needed_per_warp(least, x);

- *Per warp*: the lanes of a warp that update one address reduce their values, and one of them
  makes the update. The addresses are compared at run time, so uniformity is only a forecast.
- *Load first*: `min`, `max`, `and` and `or` are skipped when a load shows that they would change
  nothing. That pays where few addresses take many updates, and costs elsewhere.
- *Bins* (privatisation): a block keeps a small buffer in shared memory while it runs many groups,
  then merges it.
- *Halves*: shared memory has only 32-bit atomics, and emulates the others with a loop. A bitwise
  operation or a sum can be made on each half instead.

`Accesses.tunable` says when any of this is legal.
"""

from __future__ import annotations

from dataclasses import replace

from ...analysis.access import Access, Accesses
from ...emit.library import Library
from ...language import tree
from ...language.builtins import AtomicOperation
from ...language.classes import frozen
from ...language.source import Span
from ...language.types import INT, UINT, Pointer, Scalar, Space, integer_like
from ...launch.facts import Facts
from .. import nodes
from ..legalize.atomics import is_simple, plain_function, plain_pointer
from ..module import Module

BIN_ALIGNMENT = 16


@frozen
class Form:
    per_warp: bool = False
    load: str = ""
    """How to load first: from "shared" memory; from "global" memory; from global memory where a
    "stale" value will do, as all writes move it one way; or from a "generic" address."""
    halves: bool = False

    def __bool__(self) -> bool:
        return self.per_warp or bool(self.load) or self.halves

    def __and__(self, other: Form) -> Form:
        """What suits a function in both of the kernels that call it."""
        loads = {self.load, other.load}
        load = "" if "" in loads else self.load if len(loads) == 1 else "generic"
        return Form(self.per_warp and other.per_warp, load, self.halves and other.halves)


def tune_atomics(module: Module) -> None:
    forms = choose_forms(module)
    module.rewrite(
        tree.BuiltinCall,
        lambda call: in_form(call, forms[call.span]),
        lambda call: call.overload.row.atomic and forms.get(call.span),
    )


def privatize_bins(module: Module) -> None:
    """The entry hands the kernel copies of some buffers, and takes their sizes last."""

    def change(entry: nodes.Entry) -> nodes.Entry:
        kernel, parameters = entry.function, nodes.parameters_of(entry)
        kinds = binnable(module.info.accesses(kernel), module.facts)
        (statement,) = entry.body.statements
        assert isinstance(statement, tree.ExprStmt) and isinstance(statement.expr, tree.Call)
        sizes, arguments = [], list(statement.expr.arguments)
        names, positions = [entry.range, entry.place], sorted(module.schedule.bins)
        for position in positions:
            buffer = parameters[position]
            copy = nodes.temporary(f"{buffer.name}_copy", Pointer(kinds[position][1]))
            size = nodes.temporary(f"{buffer.name}_bytes", UINT)
            sizes.append(size)
            arguments[position] = nodes.cast(nodes.name(copy), buffer.type)
            names += [buffer, copy, size]
        call = tree.ExprStmt(replace(statement.expr, arguments=arguments))
        values = ([kinds[position] for position in positions], BIN_ALIGNMENT)
        body = tree.Block([nodes.Template("entries.with_bins", [call], tuple(names), values)])
        module.kernels[kernel] = replace(module.kernels[kernel], resident=True)
        return nodes.reshaped(replace(entry, body=body), added=sizes)

    module.rewrite(nodes.Entry, change, lambda entry: module.schedule.bins)


def binnable(accesses: Accesses, facts: Facts) -> dict[int, tuple[str, Scalar]]:
    """By position, the small buffers that are only ever updated with one tunable operation."""
    if not (facts.small_buffers and facts.disjoint and all(a.roots for a in accesses.all)):
        return {}
    tunable, found = _tunable(accesses), {}
    for position in sorted(facts.small_buffers):
        parameter = accesses.kernel.parameters[position]
        own = accesses.of(parameter)
        alone = all(access.node in tunable and len(access.roots) == 1 for access in own)
        if alone and parameter not in accesses.escaped:
            kinds = {_kind(access.node) for access in own}
            if len(kinds) == 1:
                found[position] = kinds.pop()
    return found


def choose_forms(module: Module) -> dict[Span | None, Form]:
    """By the span of the call."""
    chosen: dict[Span | None, Form] = {}
    options = module.program.options
    for accesses in map(module.info.accesses, module.kernels if options.tune_atomics else ()):
        tunable = _tunable(accesses)
        for access in accesses.all:
            if access.atomic and (span := access.node.span):
                own = _form(module, accesses, access) if access.node in tunable else Form()
                chosen[span] = chosen.get(span, own) & own
    return chosen


def describe(call: tree.BuiltinCall, form: Form | None, library: Library) -> str:
    """How an atomic was mapped, in words."""
    if not is_simple(call):
        return "a helper: CUDA's atomic, with the fences that its order and scope need"
    words = [library.render("atomics", "described", *plain_function(call).parameters) or ""]
    if form and form.load:
        words.append("skipped if a load shows that it changes nothing")
    if form and form.per_warp:
        words.append("once per warp")
    if form and form.halves:
        words.append("on each 32-bit half")
    return ", ".join(words)


def _tunable(accesses: Accesses) -> set[tree.Node]:
    calls = (access.node for access in accesses.tunable())
    return {call for call in calls if isinstance(call, tree.BuiltinCall) and is_simple(call)}


def _form(module: Module, accesses: Accesses, access: Access) -> Form:
    call, roots, options = access.node, access.roots, module.program.options
    assert isinstance(call, tree.BuiltinCall)
    divergence, parameters = module.info.divergence(accesses.kernel), accesses.kernel.parameters
    if divergence.is_for_one(call, access.function) and not options.load_first:
        return Form()
    op, type_ = kind = _kind(call)
    uniform = divergence.is_uniform(call.arguments[0], access.function)
    binned = bool(roots) and roots <= {parameters[k] for k in module.schedule.bins}
    small = bool(roots) and roots <= {parameters[k] for k in module.facts.small_buffers}
    shared = binned or access.type.space == Space.LOCAL
    rivals = accesses.rivals(access, disjoint=module.facts.disjoint)
    load = ""
    if AtomicOperation(op).idempotent and (uniform or shared or small or options.load_first):
        if shared:
            load = "shared"
        elif access.type.space != Space.GLOBAL:
            load = "generic"
        else:
            alike = all(r.atomic and _kind(r.node) == kind for r in rivals if r.writes)
            load = "stale" if alike else "global"
    unobserved = all(not r.used and _kind(r.node) == kind for r in rivals if r.atomic)
    divisible = op in ("and", "or", "xor") or (op == "add" and binned)
    nvcc_combines = op == "add" and type_.bits == 32
    # With CUDA 13, a lane that runs our compare-and-swap loop between two `__syncwarp(lanes)` can
    # be left waiting at the second for ever.
    may_hang = options.atomics == "cas"
    return Form(
        per_warp=uniform and not (nvcc_combines or may_hang),
        load=load,
        halves=shared and type_.bits == 64 and divisible and unobserved,
    )


def _kind(call: tree.Node) -> tuple[str, Scalar]:
    """The operation and the type. Subtracting and counting are additions."""
    assert isinstance(call, tree.BuiltinCall) and call.overload.row.atomic
    atomic = call.overload.row.atomic
    return "add" if atomic.sums else atomic.name, call.overload.gentype.element


def in_form(call: tree.BuiltinCall, form: Form) -> nodes.Intrinsic:
    assert call.overload.row.atomic
    (op, type_), written = _kind(call), call.overload.row.atomic.name
    value = call.overload.named(call.arguments).get("v", tree.Literal(1, type=INT))
    if written == "dec":
        value = tree.Literal(-1 if type_.signed else type_.greatest, type=type_)
    elif written == "sub":
        unsigned = integer_like(type_, signed=False)
        value = tree.Unary("-", nodes.cast(value, unsigned), type=unsigned)
    words = ["cl_atomic", op]
    if form.load:
        words.append("if_needed" if form.load == "stale" else f"if_needed_{form.load}")
    if form.per_warp:
        words.append("per_warp")
    if form.halves:
        words.append("by_halves")
    helper = nodes.Helper("atomics.tuned", (op, type_, form), "_".join(words))
    return nodes.Intrinsic(helper, [plain_pointer(call), value], type=call.type, span=call.span)
