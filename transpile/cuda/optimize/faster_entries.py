"""Takes a kernel of a file with launchers, and gives the faster entry that its launcher may have.

A launcher knows the launch, as the runtime does, but can only pick among what nvcc has compiled.
So a kernel gets at most one more entry to its body (templates/launchers/faster.j2):

- *Bins*, for many updates of small buffers. The kernel may be edited, so it keeps its pointers, and
  only the calls that are marked here go to the block's copy:

      atomic_inc(&counts[k]);        cl_atomic_add_binned(&counts[k], 1, cl_bins);

- *Images* of the likeliest formats, or with textures, for which all tests of formats fold away.
- *Few groups*: where they all fit the GPU at once, a loop may use every register, and
  `__restrict__` lets it load ahead.

What is found here may be false after an edit. So the launcher checks the formats, and nvcc has to
prove the rest from the C++ as it then stands.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...analysis.info import Info
from ...language import tree
from ...language.builtins import AtomicOperation
from ...language.source import Span
from ...language.types import VOID, Atomic, Pointer, Scalar, Type
from ...launch.facts import Facts
from ...launch.signature import Kind, Parameter
from .. import nodes
from ..legalize.memory import DEFAULT_SHARED
from ..legalize.work_items import takes_range_in_file
from ..module import Module
from .atomics import Form, binnable, choose_forms, in_form
from .image_formats import image_letters
from .interleaving import is_real_loop
from .schedules import possible_bins

MARK_BYTES = 128  # of shared memory, in an entry that is not proved; more than any padding
_OPERATORS = {"add": "+", "min": "<", "max": ">", "and": "&", "or": "|", "xor": "^"}
_MOST_NODES = 12_000  # a larger kernel uses many registers anyway, and is slow to compile once more


class FasterEntry(NamedTuple):
    kind: str  # its macro in faster.j2
    letters: str  # what it does with each parameter, or "." for nothing


def faster_entry(info: Info, kernel: tree.Function) -> FasterEntry | None:
    parameters, accesses = info.signature(kernel).parameters, info.accesses(kernel)
    if not info.program.options.optimize or takes_range_in_file(info, kernel):
        return None
    if bins := _bins(info, kernel):
        marks = (_OPERATORS[bins[k][0]] if k in bins else "." for k in range(len(parameters)))
        return FasterEntry("bins", "".join(marks))
    if any(parameter.kind == Kind.IMAGE and parameter.reads for parameter in parameters):
        letters = image_letters(info, kernel)
        return FasterEntry("images", letters) if letters.strip(".") else None
    body = [node for nodes_of_one in accesses.flow.nodes.values() for node in nodes_of_one]
    if len(body) > _MOST_NODES or not any(map(is_real_loop, body)) or accesses.waits:
        return None  # one that waits may need all its groups to be resident
    traced = all(access.roots for access in accesses.all)
    can_prove = traced and info.signature(kernel).local_bytes + MARK_BYTES <= DEFAULT_SHARED
    marks = ("r" if can_prove and _is_input(p) else "." for p in parameters)
    return FasterEntry("few_groups", "".join(marks))


def mark_binned_atomics(module: Module) -> None:
    if not module.style.launchers:
        return
    marked: set[Span | None] = set()
    for kernel in module.kernels:
        entry, accesses = faster_entry(module.info, kernel), module.info.accesses(kernel)
        for position in _bins(module.info, kernel) if entry and entry.kind == "bins" else ():
            marked.update(access.node.span for access in accesses.of(kernel.parameters[position]))
    forms = choose_forms(module) if marked else {}

    def change(call: tree.BuiltinCall) -> tree.Expr:
        form = forms.get(call.span, Form())
        tuned = in_form(call, form)
        assert isinstance(tuned.callee, nodes.Helper)
        op, type_, _ = tuned.callee.parameters
        assert isinstance(op, str) and isinstance(type_, Scalar)
        idempotent = AtomicOperation(op).idempotent
        halves = type_.bits == 64 and op not in ("min", "max")
        shared = in_form(call, Form(form.per_warp, "shared" if idempotent else "", halves)).callee
        known = (op, _OPERATORS[op], type_, tuned.callee, shared)
        helper = nodes.Helper("ranges.binned", known, f"{tuned.callee.name}_binned")
        copies = nodes.Path(None, nodes.Helper("ranges.bins"), type=VOID)
        return replace(tuned, callee=helper, arguments=[*tuned.arguments, copies])

    module.rewrite(tree.BuiltinCall, change, lambda c: c.overload.row.atomic and c.span in marked)


def _bins(info: Info, kernel: tree.Function) -> dict[int, tuple[str, Scalar]]:
    """The buffers of integers that only the kernel's own body updates, with one operation each."""
    accesses, parameters = info.accesses(kernel), info.signature(kernel).parameters
    updated = (k for k, p in enumerate(parameters) if p.atomic and p.kind == Kind.BUFFER)
    facts = Facts(disjoint=True, small_buffers=frozenset(updated))
    if not (facts.small_buffers and info.program.options.tune_atomics):
        return {}
    if any(kernel in info.calls.callees(function) for function in info.program.functions):
        return {}  # its body is a function of its own, which is given no copies
    possible = possible_bins(info, kernel, facts)
    return {
        position: (op, type_)
        for position, (op, type_) in binnable(accesses, facts).items()
        if position in possible
        and _element(parameters[position].type) == type_.unqualified()
        and all(access.function is kernel for access in accesses.of(kernel.parameters[position]))
    }


def _element(type_: Type) -> Type:
    target = type_.target if isinstance(type_, Pointer) else type_
    return (target.value if isinstance(target, Atomic) else target).unqualified()


def _is_input(parameter: Parameter) -> bool:
    return parameter.kind == Kind.BUFFER and not parameter.writes
