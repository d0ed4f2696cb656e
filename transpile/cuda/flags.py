"""Takes the build options, and gives the flags for nvcc or NVRTC that match them.

Never `--use_fast_math`: it would also change what the helpers call.
"""

from __future__ import annotations

from ..language.options import Options


def compiler_flags(options: Options, *, is_variant: bool = False) -> tuple[str, ...]:
    flags = []
    if options.optimize and not options.correctly_rounded_divide_sqrt:
        flags += ["--prec-div=false", "--prec-sqrt=false"]  # within OpenCL's 2.5 and 3 ulp
    if is_variant or not options.optimize:
        flags.append("--fmad=false")  # a variant says where to fuse (optimize/rounding.py)
    if options.denorms_are_zero or (options.unsafe_math and options.optimize):
        flags.append("--ftz=true")
    if options.max_registers:
        flags.append(f"--maxrregcount={options.max_registers}")
    return tuple(flags)
