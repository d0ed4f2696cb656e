"""Declares functions as CUDA wants them, and gives each kernel its `__global__` function.

A kernel keeps its body if only the host calls it, and in one way. A `__local` pointer arrives as an
offset into dynamic shared memory:

    kernel void k(local int *t) {        extern "C" __global__ void k(unsigned int t_offset) {
                                             int *t = (int *)(cl_local_memory + t_offset);

Otherwise its body becomes the device function `k_body`, which an entry calls.
launch/signature.py describes their parameters.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest
from math import prod

from ...emit.declarations import without_const
from ...language import tree
from ...language.preprocessed import PassageKind
from ...language.types import SAMPLER, UINT, VOID, ImageType, round_up
from ...language.walk import without_spans
from ...launch.signature import Kind, Signature
from .. import nodes
from ..module import Item, Module
from ..nodes import PLACE, RANGE, Entry
from .generic import written_block_size
from .memory import DEFAULT_SHARED, is_local_pointer, local_address
from .work_items import implied_range, is_deep, is_for_any_range, range_variable

_MOST_THREADS = 1024
_MOST_PARAMETER_BYTES = 32_000  # CUDA has 32,764, and a variant adds a few of its own
_INLINING = {"always_inline": "__forceinline__", "noinline": "__noinline__"}
_EXPORTED = ('extern "C"', "__global__")


def launch_advice(kernel: Signature) -> list[str]:
    """What a launch needs beyond `<<<grid, block>>>`, in sentences."""
    advice = []
    if kernel.required_size:
        x, y, z = kernel.required_size
        block = (x, y * z, 1) if is_deep(kernel.required_size) else (x, y, z)
        advice.append("The block must be {} x {} x {}.".format(*block))
    reserved = kernel.dynamic_local_bytes
    if reserved:
        advice.append(
            f"Its own variables take the first {reserved} bytes of dynamic shared memory."
        )
    local = [p for p in kernel.parameters if p.address_space == "local"]
    if local:
        places = ", ".join(f"{p.name} (a multiple of {p.alignment})" for p in local)
        advice.append(
            f"For each __local argument, pass its byte offset in dynamic shared memory: {places}."
        )
    if local or reserved:
        advice.append("Give the total size as the third value of <<<grid, block, bytes>>>.")
    if reserved and max(reserved, kernel.local_bytes) > DEFAULT_SHARED:
        advice.append("Allow that much first, with cudaFuncAttributeMaxDynamicSharedMemorySize.")
    if kernel.takes_range:
        advice.append("Pass a filled-in cl_range last; first_group is zero for a single grid.")
    if kernel.recursive:
        advice.append("It is recursive: raise cudaLimitStackSize to what its deepest call needs.")
    return advice


def declare_functions(module: Module) -> None:
    """Gives definitions and prototypes their specifiers. A prototype stands alone at file scope."""
    heads = {module.origin(item.head) for item in module.find(tree.FunctionDefinition)}
    reaches = map(module.info.calls.of, module.functions)
    undefined = {function for reach in reaches for function in reach.undefined}

    def prototypes(node: tree.Declaration, declarator: tree.Declarator) -> list[tree.Stmt]:
        function = declarator.symbol
        assert isinstance(function, tree.Function)
        if function in undefined:  # only by functions that no kernel reaches, which nvcc drops
            words: tuple[str, ...] = ("extern", "__device__")
        elif function in module.functions and (function in module.called or not function.kernel):
            words = _specifiers(module, function, node)
        else:
            return []
        return [tree.Declaration(node.base, [declarator], words, span=node.span)]

    def hoist(node: tree.Declaration, declarator: tree.Declarator) -> list[tree.Stmt] | None:
        if not isinstance(declarator.symbol, tree.Function):
            return None
        module.hoisted += map(without_spans, prototypes(node, declarator))
        return []

    def change(node: tree.Declaration) -> tree.Stmt:
        if module.origin(node) in heads and module.function:
            return replace(node, storage=_specifiers(module, module.function, node))
        if module.function or node.definition or len(node.declarators) > 1:
            return nodes.split(node, lambda declarator: hoist(node, declarator))
        return nodes.Sequence(prototypes(node, node.declarators[0]))

    module.rewrite(
        tree.Declaration,
        change,
        lambda node: any(isinstance(d.symbol, tree.Function) for d in node.declarators),
    )


def _specifiers(module: Module, function: tree.Function, head: tree.Declaration) -> tuple[str, ...]:
    file = module.program.tokens[head.span[0]].site.file if head.span else None
    shared = module.style.shared_headers and file and file.included_from  # others may not call it
    words = ["static", "__device__"]
    if shared or not (function.kernel or _is_always_called(module, function)):
        words.insert(0, "[[maybe_unused]]")
    carries_format = module.facts.formats and any(
        isinstance(parameter.type, ImageType) or parameter.type.unqualified() == SAMPLER
        for parameter in function.parameters
    )
    inlining = function.inlining or ("always_inline" if function.kernel or carries_format else "")
    if inlining == "noinline" or (inlining and not module.info.calls.is_recursive(function)):
        words.append(_INLINING[inlining])
    elif "inline" in head.storage:
        words.append("inline")
    return tuple(words)


def _is_always_called(module: Module, function: tree.Function) -> bool:
    """In a tree, a function's head must be the same text whichever branches are taken."""

    def has_branches() -> bool:
        return any(p.kind is PassageKind.CONDITION for p in module.program.source.passages)

    varies = module.style.any_range and module.info.remember(_is_always_called, has_branches)
    return function in module.called and not varies


def add_entries(module: Module) -> None:
    apart = module.kernels.keys() if module.is_variant else module.called
    bodies: dict[tree.Symbol, tree.Function] = {
        k: _made_up(module, k, "body") for k in module.kernels if k in apart
    }
    items: list[Item] = []
    callees: list[tree.Function] = []
    for item, following in zip_longest(module.items, module.items[1:]):
        if not (isinstance(item, tree.FunctionDefinition) and item.function in module.kernels):
            items.append(item)
            continue
        kernel = item.function
        _check_parameters(module, item)
        if kernel not in bodies:
            items.append(_with_own_body(module, item))
            continue
        bundled = isinstance(item, nodes.Bundled)
        callees.append(_made_up(module, kernel, "bundle") if bundled else bodies[kernel])
        head = replace(
            item.head, declarators=[replace(item.head.declarators[0], symbol=callees[-1])]
        )
        items.append(replace(item, head=head))
        if not isinstance(following, nodes.Bundled) or following.function is not kernel:
            items.append(_caller(module, item, callees))
            callees = []
    module.items = items
    module.rewrite(
        tree.Call,
        lambda call: replace(call, function=bodies[call.function]),
        lambda call: call.function in bodies,
    )
    module.rewrite(
        tree.Declarator,
        lambda node: replace(node, symbol=bodies[node.symbol]),
        lambda node: node.symbol in bodies and not module.function,
    )


def _made_up(module: Module, kernel: tree.Function, suffix: str) -> tree.Function:
    """A function of our own, with a name that no variable of the author's can hide."""
    tokens = module.program.tokens
    written = module.info.remember(_made_up, lambda: {token.text for token in tokens})
    name = f"{kernel.name}_{suffix}"
    while name in written:
        name += "_"
    return tree.Function(name, VOID, kernel.parameters)


def _check_parameters(module: Module, kernel: tree.FunctionDefinition) -> None:
    size = 0
    for parameter in kernel.function.parameters:
        size = round_up(size, parameter.type.alignment) + parameter.type.size
    if size > _MOST_PARAMETER_BYTES:
        module.refuse(
            kernel.head,
            f"this kernel's parameters take {size:,} bytes, and on CUDA the limit is "
            f"{_MOST_PARAMETER_BYTES:,}; pass the large ones in a buffer",
        )


def _with_own_body(module: Module, item: tree.FunctionDefinition) -> Entry:
    kernel, offsets = item.function, _offsets(item.function)
    opening = (nodes.declare(p, local_address(nodes.name(offsets[p]), p.type)) for p in offsets)
    entry = _entry(module, kernel, replace(item.head, storage=_EXPORTED), item.body)
    hidden = nodes.parameters_of(item)[len(kernel.parameters) :]
    module.types.update(dict.fromkeys(hidden, entry.range.type))  # its `cl_range`, now by value
    added = [entry.range] if module.kernels[kernel].takes_range and not hidden else []
    return replace(nodes.reshaped(entry, opening, offsets, added), span=item.span)


def _caller(module: Module, item: tree.FunctionDefinition, callees: list[tree.Function]) -> Entry:
    kernel, offsets = item.function, _offsets(item.function)
    taken = {
        p: offsets.get(p)
        or tree.Variable(p.name or "unnamed", without_const(p.type), synthetic=not p.name)
        for p in kernel.parameters
    }
    module.restricted.update([taken[p] for p in taken if p in module.restricted])
    own = [
        local_address(nodes.name(taken[p]), p.type) if p in offsets else nodes.name(taken[p])
        for p in taken
    ]
    own += module.entry_arguments.get(kernel, [])
    head = tree.Declaration(VOID, [tree.Declarator(kernel)], _EXPORTED)
    entry = _entry(module, kernel, head, tree.Block([]))
    added = [entry.range] if module.kernels[kernel].takes_range else []
    range_ = nodes.name(entry.range) if added else implied_range(module)
    hidden = (
        nodes.name(entry.place) if parameter.type.unqualified() == PLACE else range_
        for parameter in nodes.parameters_of(item)[len(own) :]
    )
    arguments = [*own, *hidden]
    calls = (tree.ExprStmt(tree.Call(callee, arguments, type=VOID)) for callee in callees)
    return nodes.reshaped(entry, calls, added=[*taken.values(), *added])


def _entry(
    module: Module, kernel: tree.Function, head: tree.Declaration, body: tree.Block
) -> Entry:
    signature = module.kernels[kernel]
    size = signature.threads or module.facts.local_size or kernel.required_size
    bounds = [prod(size)] if size and prod(size) <= _MOST_THREADS else []
    if bounds and module.schedule.least_blocks:
        bounds.append(module.schedule.least_blocks)
    advice = [] if module.is_variant else _advice(module, signature, head)
    range_ = range_variable(module, RANGE.qualified(const=True))
    place = nodes.temporary("place", PLACE)
    return Entry(kernel, head, body, range_, place, tuple(bounds), " ".join(advice))


def _advice(module: Module, kernel: Signature, head: tree.Declaration) -> list[str]:
    """It has no number that differs from one configuration to the next. In a tree it is brief."""
    is_brief, size = is_for_any_range(module), kernel.required_size
    fits = size and prod(size) <= _MOST_THREADS and not is_deep(size)
    advice = launch_advice(replace(kernel, parameters=()) if is_brief else kernel)
    if fits and written_block_size(module.program, head):
        sentence = "The block must have the three sizes that its launch bounds multiply."
        advice[:1] = [] if is_brief else [sentence]
    if is_brief and any(parameter.kind == Kind.LOCAL for parameter in kernel.parameters):
        advice.append("Each __local argument is an aligned byte offset into dynamic shared memory.")
    return advice


def _offsets(kernel: tree.Function) -> dict[tree.Variable, tree.Variable]:
    """What an entry takes in place of each `__local` pointer."""
    return {
        parameter: nodes.temporary(f"{parameter.name or f'local{position}'}_offset", UINT)
        for position, parameter in enumerate(kernel.parameters)
        if is_local_pointer(parameter.type)
    }
