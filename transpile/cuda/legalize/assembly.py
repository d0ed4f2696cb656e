"""Fits inline PTX that was written for NVIDIA's OpenCL compiler to CUDA's.

That compiler keeps a pointer in its own state space, resizes an operand to its register, and needs
an immediate only after inlining. Here `__constant` memory is global and every pointer is generic:

    "ld.const.u32 %0, [%1];"        "ld.global.u32 %0, [%1];"
    "r"(local_pointer)              "r"((unsigned int)__cvta_generic_to_shared(local_pointer))
    "=r"(byte)                      "=r"(word) ... byte = word;
    "n"(shift)                      if (shift == 8) asm(... "n"(8)); else if (shift == ...
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import product
from math import prod

from ...language import builtins, tree
from ...language.folding import peek
from ...language.types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    SIZE_T,
    UINT,
    ULONG,
    USHORT,
    VOID,
    Numeric,
    Pointer,
    Scalar,
    Space,
    Type,
    integer_like,
    is_integer,
)
from ...language.walk import without_casts, without_spans
from ...lower import rewrites
from .. import nodes
from ..module import Module
from .memory import is_local_pointer
from .overloads import exact
from .values import MOST_VALUES, PossibleValues

_REGISTERS = {"c": USHORT, "h": USHORT, "r": UINT, "l": ULONG, "f": FLOAT, "d": DOUBLE}
_IMMEDIATES = ("n", "i")
_SYNONYMS = {"c": "h", "i": "n"}  # CUDA has no register of 8 bits, and one kind of immediate
_ZERO = tree.Literal(0, type=UINT)
_CONST_SPACE = re.compile(rb"\b((?:ldu?|cvta|isspacep|prefetch)(?:\.[\w:]+)*?)\.const\b")


def fit_inline_ptx(module: Module) -> None:
    statements = list(module.find(tree.Asm))
    if not statements:
        return
    values = cache(lambda: PossibleValues(module.flow()))
    if any(b".shared" in statement.template.value for statement in statements):
        module.rewrite(tree.Cast, _through_shared_address, _takes_local_address_as_number)
    module.rewrite(tree.Asm, _with_plain_template)
    module.rewrite(tree.Asm, partial(_with_immediates, values=values))
    module.rewrite(tree.Asm, _with_registers)


def _takes_local_address_as_number(cast: tree.Cast) -> bool:
    source, result = cast.operand.type, cast.type
    if is_local_pointer(source):
        return is_integer(result) and result != BOOL
    null = isinstance(without_casts(cast), tree.Literal)
    return is_local_pointer(result) and is_integer(source) and not null


def _through_shared_address(cast: tree.Cast) -> tree.Expr:
    value = cast.operand
    if isinstance(value.type, Pointer):
        if value.type.target.volatile:
            value = nodes.cast(value, Pointer(VOID))
        moved = nodes.Intrinsic("__cvta_generic_to_shared", [value], type=SIZE_T)
    else:
        moved = nodes.Intrinsic("__cvta_shared_to_generic", [value], type=Pointer(VOID))
    return replace(cast, operand=moved)


def _letter(operand: tree.AsmOperand) -> str:
    return operand.constraint.strip('"=+&% ')


def _constrained(operand: tree.AsmOperand, letter: str) -> tree.AsmOperand:
    return replace(operand, constraint=operand.constraint.replace(_letter(operand), letter))


def _with_plain_template(node: tree.Asm) -> tree.Asm:
    """CUDA has numbered operands only, and no input that is tied to an output's register."""
    text = _CONST_SPACE.sub(rb"\1.global", node.template.value)
    for number, operand in enumerate([*node.outputs, *node.inputs]):
        text = text.replace(f"%[{operand.name}]".encode(), f"%{number}".encode())
        if (letter := _letter(operand)).isdigit():
            text = re.sub(rb"%%%d(?!\d)" % number, b"%" + letter.encode(), text)
    if text == node.template.value:
        return node
    return replace(node, template=replace(node.template, value=text, pieces=()))


def _with_immediates(node: tree.Asm, values: Callable[[], PossibleValues]) -> tree.Stmt:
    """One statement for each value; nvcc keeps the one that is right where it inlines them."""
    late = {
        operand: values().of(operand.value) or []
        for operand in node.inputs
        if _letter(operand) in _IMMEDIATES and peek(operand.value) is None
    }
    if not (late and 0 < prod(map(len, late.values())) <= MOST_VALUES):
        # Most instructions also take a register.
        inputs = [
            _constrained(o, _register_for(o.value.type)) if o in late else o for o in node.inputs
        ]
        return replace(node, inputs=inputs)
    chain: tree.Stmt = tree.ExprStmt(nodes.Intrinsic("__trap", [], type=VOID))
    for case in reversed(list(product(*late.values()))):
        given = {o: tree.Literal(v, type=o.value.type) for o, v in zip(late, case, strict=True)}
        inputs = [replace(o, value=given[o]) if o in given else o for o in node.inputs]
        tests = [tree.Binary("==", operand.value, given[operand], type=INT) for operand in late]
        test = reduce(partial(tree.Binary, "&&", type=INT), tests)
        chain = tree.If(test, replace(node, inputs=inputs), chain)
    return tree.Block([without_spans(chain)], span=node.span)


def _register_for(type_: Type) -> str:
    if isinstance(type_, Scalar) and type_.floating:
        return "d" if type_.bits == 64 else "f"
    return "r" if type_.size <= UINT.size else "l"


def _with_registers(node: tree.Asm) -> tree.Stmt:
    """Gives every operand its register's type, and an output of another type a variable."""
    before, after = rewrites.Temporaries(), []
    outputs, inputs = [], []
    tied = {int(_letter(o)): o.value for o in node.inputs if _letter(o).isdigit()}
    for number, operand in enumerate(node.outputs):
        operand, register = _register(operand)
        if register and (number in tied or not _fits(operand.value.type, register)):
            target = before.reusable_place(without_spans(operand.value))
            start = tied.get(number, target if "+" in operand.constraint else _ZERO)
            held = before.hold("operand", _resized(without_spans(start), register))
            operand = replace(operand, constraint=f'"+{_letter(operand)}"', value=held)
            after.append(nodes.assign(target, _resized(operand.value, target.type)))
        outputs.append(operand)
    for operand in node.inputs:
        if _letter(operand).isdigit():  # its value has gone to the output; this keeps the numbers
            operand = replace(operand, constraint='"n"', value=_ZERO)
        operand, register = _register(operand)
        if register and not _fits(operand.value.type, register):
            operand = replace(operand, value=_resized(operand.value, register))
        inputs.append(replace(operand, value=exact(operand.value)))
    node = replace(node, outputs=outputs, inputs=inputs)
    held = before.then(_ZERO)
    if not isinstance(held, tree.StatementExpr):
        return node
    return tree.Block(
        [*held.body.statements[:-1], replace(node, span=None), *after], span=node.span
    )


def _register(operand: tree.AsmOperand) -> tuple[tree.AsmOperand, Scalar | None]:
    """The operand with a constraint that CUDA has, and the type of its register."""
    letter, pointer = _letter(operand), without_casts(operand.value)
    if letter in _SYNONYMS:
        operand = _constrained(operand, _SYNONYMS[letter])
    constant = isinstance(pointer.type, Pointer) and pointer.type.target.space == Space.CONSTANT
    if letter == "r" and constant:  # a global address needs all its bits
        return replace(_constrained(operand, "l"), value=pointer), ULONG
    return operand, _REGISTERS.get(letter)


def _fits(type_: Type, register: Scalar) -> bool:
    floating = isinstance(type_, Scalar) and type_.floating
    return (type_.size, floating) == (register.size, register.floating) and not is_local_pointer(
        type_
    )


def _resized(value: tree.Expr, type_: Type) -> tree.Expr:
    """The same bits, cut off or, as NVIDIA's driver does it, extended with zeros."""
    source, type_ = value.type.unqualified(), type_.unqualified()
    if is_local_pointer(source) or is_local_pointer(type_):
        return _through_shared_address(nodes.cast(value, type_))
    if isinstance(source, Scalar) and source.floating:
        if isinstance(type_, Scalar) and type_.floating:
            return nodes.cast(value, type_)
        value = _reinterpreted(value, integer_like(source, signed=False))
    elif isinstance(type_, Scalar) and type_.floating:
        return _reinterpreted(nodes.cast(value, integer_like(type_, signed=False)), type_)
    elif isinstance(source, Pointer):
        value = nodes.cast(value, ULONG)
    elif isinstance(source, Scalar) and source.signed and source.size < type_.size:
        value = nodes.cast(value, integer_like(source, signed=False))
    return nodes.cast(value, type_)


def _reinterpreted(value: tree.Expr, type_: Numeric) -> tree.Expr:
    overload = builtins.exact_overload(f"as_{type_.name}", value.type.unqualified())
    return tree.BuiltinCall(overload, [value], type=type_)
