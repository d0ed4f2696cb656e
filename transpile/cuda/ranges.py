"""Takes a file that was made with `Style.any_range`, and gives each kernel an entry for any range.

A `__global__` function cannot be called, and has no way to learn of an offset but a parameter. So
a macro with the kernel's name makes a device function of its body, which entries then call:

    #define k(...) CL_KERNEL(k, __VA_ARGS__)
    extern "C" __global__ void k(int *p) {    extern "C" __global__ void k(int *p);
                                              __device__ void cl_body_k(cl_range cl_here, int *p) {

The file's own text stays one function that can be edited, and no launch shares state with another.
Launchers do this within the file, and the runtime does it around the file.
"""

from __future__ import annotations

from collections.abc import Collection

from ..emit.dialect import CUDA
from ..emit.environment import environment
from ..emit.library import Library
from ..language.options import Options
from ..launch.signature import Signature


def entry_symbol(kernel: Signature) -> str:
    """That of the entry which `wrapped` adds. It takes a `cl_range` last."""
    return kernel.symbol if kernel.takes_range else f"cl_ranged_{kernel.symbol}"


def definitions(kernels: Collection[Signature]) -> list[str]:
    """The macros that must stand before the kernels, and after every header of CUDA's or ours."""
    return [
        f"#define {kernel.symbol}(...) CL_KERNEL({kernel.symbol}, __VA_ARGS__)"
        if kernel.parameters
        else f"#define {kernel.symbol}(...) CL_KERNEL_OF_VOID({kernel.symbol})"
        for kernel in kernels
        if not kernel.takes_range
    ]


def wrapped(code: str, kernels: Collection[Signature]) -> str:
    """For NVRTC."""
    library = Library(CUDA, Options())
    library.use("ranges.kernel")
    return (
        environment()
        .get_template("cuda/wrapper.j2")
        .render(
            helpers=library.code(),
            definitions=definitions(kernels),
            code=code,
            kernels=[kernel for kernel in kernels if not kernel.takes_range],
        )
    )
