"""Takes one configuration of a program, and gives how each kernel's launcher takes its arguments.

A generated file does not include its header, because each has its own spelling of the program's
types. For the same reason, a struct or vector is passed by its address.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.info import Info
from ..cuda.legalize.work_items import takes_range_in_file
from ..cuda.optimize.faster_entries import FasterEntry, faster_entry
from ..emit.declarations import is_read_only
from ..language import tree
from ..language.types import Atomic, Numeric, Pointer, Scalar, Struct, Type, Vector, innermost
from ..launch.plan import planned
from ..launch.signature import Generated, Kind, Parameter, Signature
from .host_types import HostTypes, unused_name

OWN = "cl2cuda_own"  # a launcher takes whatever pointer its kernel does
_LOCAL = "cl2cuda_local"
_OUR_NAMES = ("cl2cuda_launch", "cl2cuda_kernel_launch")  # that a launcher's could be
_OUR_PARAMETERS = ("work_dim", "global_size", "local_size", "global_offset", "stream", "cl_here")


@dataclass(frozen=True, slots=True)
class Argument:
    """Its two declarations have `{}` in place of the name."""

    parameter: Parameter
    name: str
    declared: str  # by the launcher
    own: str  # by the kernel, for `<<<>>>`
    taken: str  # its entry in the list of CL2CUDA_LAUNCHER; a pointer's `alignment` is added
    alignment: int = 0  # that a pointer needs, unless its type says so
    by_address: bool = False
    names_a_struct: bool = False

    @property
    def listed(self) -> str:
        if self.taken in (_LOCAL, OWN):
            return f"{self.taken}<{self.alignment}>"
        return f"cl2cuda_aligned<{self.taken}, {self.alignment}>" if self.alignment else self.taken


@dataclass(frozen=True, slots=True)
class Launcher:
    name: str
    signature: Signature
    arguments: tuple[Argument, ...]
    symbol: str  # the kernel's, in CUDA
    takes_range: bool
    required_size: tuple[int | str, ...]  # with names for the sides that configurations differ in
    is_built: bool  # the CPU leaves out a kernel with inline PTX
    faster: FasterEntry | None

    @property
    def names_a_struct(self) -> bool:
        return any(argument.names_a_struct for argument in self.arguments)


def described(
    info: Info, generated: Generated, target: str, types: HostTypes, prefix: str
) -> Iterator[Launcher]:
    program = info.program
    taken = {*_OUR_NAMES, *(prefix + name for name in info.signatures), *types.names}
    for item in program.items:
        declaration = item.head if isinstance(item, tree.FunctionDefinition) else item
        taken.update(declarator.symbol.name for declarator in declaration.declarators)
    for kernel in program.kernels:
        built = generated.kernels.get(kernel.name)
        signature = planned(built or info.signature(kernel), program.options)
        names = {*_OUR_PARAMETERS, *types.names}
        likely = unused_name(prefix + kernel.name, set(), file_scope=True)
        yield Launcher(
            unused_name(f"{prefix}{kernel.name}_launch", taken, file_scope=True),
            signature,
            tuple(_argument(parameter, types, names) for parameter in signature.parameters),
            signature.symbol if target == "cuda" else likely,
            takes_range_in_file(info, kernel),
            signature.required_size or (),
            bool(built),
            faster_entry(info, kernel) if target == "cuda" else None,
        )


def _argument(parameter: Parameter, types: HostTypes, taken: set[str]) -> Argument:
    type_, kind = parameter.type.unqualified(), parameter.kind
    name = unused_name(parameter.name or "unnamed", taken)
    if kind == Kind.LOCAL:
        taken.update([f"{name}_bytes", f"{name}_offset"])
        declared, own = "size_t {}_bytes", "unsigned int {}_offset"
        return Argument(parameter, name, declared, own, _LOCAL, parameter.alignment)
    own = types.declare(type_, "{}", cuda=True)
    is_struct = isinstance(innermost(type_.target if isinstance(type_, Pointer) else type_), Struct)
    if isinstance(type_, Pointer):
        forms = _pointer(type_, parameter.alignment, own, types)
        return Argument(parameter, name, *forms, names_a_struct=is_struct)
    if kind == Kind.SAMPLER or (isinstance(type_, Scalar) and type_.bits <= 64):
        declared = types.declare(type_, "{}")
        form = "cl2cuda_sampler" if kind == Kind.SAMPLER else _briefly(declared)
        return Argument(parameter, name, declared, own, form)
    declared = types.declare(Pointer(type_.qualified(const=True)), "{}")
    form = "cl2cuda_image" if kind == Kind.IMAGE else f"cl2cuda_struct<{type_.size}>"
    if parameter.filter:
        form = f"cl2cuda_filtered<{parameter.filter:#x}>"
    if isinstance(type_, Numeric):
        declared, form = _loosely(type_, types, const=True), f"cl2cuda_vector<{type_.size}>"
    return Argument(parameter, name, declared, own, form, by_address=True, names_a_struct=is_struct)


def _pointer(
    type_: Pointer, alignment: int, own: str, types: HostTypes
) -> tuple[str, str, str, int]:
    const = is_read_only(innermost(type_.target))
    element = type_.target.value if isinstance(type_.target, Atomic) else type_.target
    declared = types.declare(type_, "{}")
    if not isinstance(element, Numeric):
        return declared, own, OWN, alignment
    form = _briefly(declared)
    if _has_several_spellings(element):
        declared = _loosely(element, types, const=const)
        form = f"cl2cuda_{'in' if const else 'out'}<{element.size}>"
    return declared, own, form, 0 if alignment == element.size else alignment


def _has_several_spellings(type_: Numeric) -> bool:
    """Hosts write `char` for `int8_t`, `long long` for `int64_t`, and have vectors of their own."""
    if isinstance(type_, Vector):
        return True
    assert isinstance(type_, Scalar)
    return not type_.floating and type_.name != "bool" and type_.size not in (2, 4)


def _loosely(type_: Type, types: HostTypes, *, const: bool) -> str:
    return f"CL2CUDA_{'IN' if const else 'OUT'}({types.declare(type_, '').strip()}) {{}}"


def _briefly(declared: str) -> str:
    return declared.format("").strip().replace("uint32_t", "unsigned").replace("int32_t", "int")
