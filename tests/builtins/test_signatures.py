"""Every overload in the table can be called, and what it translates to compiles."""

from functools import cache
from random import Random

import pytest

from cl2cuda.cuda.legalize.overloads import types_in_cpp
from cl2cuda.emit.dialect import CUDA
from cl2cuda.emit.library import Library
from cl2cuda.language import builtins, tree
from cl2cuda.language.extensions import EXTENSIONS
from cl2cuda.language.options import Options
from cl2cuda.language.types import EVENT, SAMPLER, VOID, ImageType, Pointer, Scalar, Space
from cl2cuda.language.walk import walk
from cl2cuda.translation import analyse, generate
from support import compile_with, compile_with_nvrtc

BATCHES = 24
PER_KERNEL = 20
CONSTANTS = {
    "memory_order": "memory_order_relaxed",
    "memory_scope": "memory_scope_work_group",
    "cl_mem_fence_flags": "CLK_LOCAL_MEM_FENCE",
}
# The families whose calls become a helper's or an intrinsic's name and the arguments.
VALUE_FAMILIES = (
    "math fast_math integer common geometric relational shuffle conversions vector_data images"
)


@cache
def every_overload():
    return [overload for name in builtins.names() for overload in builtins.overloads(name)]


def one_of_each_row():
    shuffled = Random(0).sample(every_overload(), len(every_overload()))
    chosen = {overload.row: overload for overload in shuffled}
    return [chosen[row] for row in builtins.rows() if row in chosen]


def argument(type_, position):
    if isinstance(type_, ImageType):
        return f"{type_.access}_{type_.kind}"
    if type_ in (SAMPLER, EVENT):
        return type_.name.removesuffix("_t")
    if not isinstance(type_, Pointer):
        return CONSTANTS.get(str(type_)) or f"((global {type_} *)in)[{position}]"
    target = type_.target.unqualified()
    if target == EVENT:
        return "&event"
    if type_.target.space == Space.CONSTANT:
        return '"text"'
    if type_.target.space == Space.LOCAL:
        return f"(local {target} *)shared"
    return f"(global {target} *)out"


def statement(overload, position):
    arguments = ", ".join(argument(type_, k) for k, type_ in enumerate(overload.parameters))
    call, result = f"{overload.name}({arguments})", overload.result
    if result in (VOID, EVENT):
        return f"{call};"
    if isinstance(result, Pointer):
        call, result = f"(ulong){call}", "ulong"
    return f"*(global {result} *)(out + {128 * position}) = {call};"


def kernel(name, overloads):
    images = {p: None for o in overloads for p in o.parameters if isinstance(p, ImageType)}
    parameters = ["global uchar *out, global uchar *in, local double16 *shared, sampler_t sampler"]
    parameters += [f"{image} {argument(image, 0)}" for image in images]
    body = "\n".join(statement(overload, k) for k, overload in enumerate(overloads))
    return f"kernel void {name}({', '.join(parameters)})\n{{\nevent_t event = 0;\n{body}\n}}\n"


def check(overloads):
    wanted = {overload.row.extension for overload in overloads} & set(EXTENSIONS) | {"cl_khr_fp16"}
    wanted |= {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}
    source = "".join(f"#pragma OPENCL EXTENSION {name} : enable\n" for name in sorted(wanted))
    for first in range(0, len(overloads), PER_KERNEL):
        source += kernel(f"k{first}", overloads[first : first + PER_KERNEL])
    program = analyse(source, "-cl-std=CL2.0")
    nodes = (node for function in program.functions for node in walk(function.body))
    assert [node.overload for node in nodes if isinstance(node, tree.BuiltinCall)] == overloads
    compile_with(["cc", "-fopenmp", "-Wall", "-Werror"], generate(program, "c").code, ".c")
    compile_with_nvrtc(generate(program, "cuda").code, "-w", *quickly())


def quickly():
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    return ["--Ofast-compile=max"] if nvrtc.nvrtcVersion()[1:] >= (12, 9) else []


def test_one_overload_of_each_row_compiles():
    check(one_of_each_row())


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(BATCHES))
def test_every_overload_compiles(batch):
    size = -(-len(every_overload()) // BATCHES)
    check(every_overload()[batch * size : (batch + 1) * size])


@pytest.mark.parametrize(
    "chosen", [one_of_each_row, pytest.param(every_overload, marks=pytest.mark.slow)]
)
def test_cuda_results_have_the_type_that_the_passes_expect(chosen):
    """C++ overloads and `printf` see the type of a call, not only its value."""
    library, lines = Library(CUDA, Options()), []
    for overload in chosen():
        if overload.row.family in VALUE_FAMILIES.split():
            given = ", ".join(f"a<{library.spell(type_)}>()" for type_ in overload.parameters)
            call = f"{library.overloaded(overload)}({given})"
            types = [overload.result]
            if isinstance(overload.result, Scalar) and overload.result.bits < 64:
                types = types_in_cpp(tree.BuiltinCall(overload, [], type=overload.result))
            test = " || ".join(f"same<decltype({call}), {library.spell(t)}>" for t in types)
            lines.append(f'static_assert({test}, "{overload}");')
    preamble = """
        template <class T> __device__ T a();
        template <class A, class B> constexpr bool same = false;
        template <class A> constexpr bool same<A, A> = true;
    """
    compile_with_nvrtc("\n".join([library.code(), preamble, *lines]), "-w")
