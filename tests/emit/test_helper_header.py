import pytest

from cl2cuda import Error
from cl2cuda.emit.helper_header import merge
from cl2cuda.emit.style import Style
from cl2cuda.launch.signature import Generated
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc

HALF = ("cuda_fp16.h", "#include <cuda_fp16.h>")
LOW = ("low", "// The low half.\nstatic int low(int x)\n{\n    return x & 0xffff;\n}")
LOW_OF_SHORT = ("low", "static int low(short x)\n{\n    return x & 0xff;\n}")
OTHER_LOW = ("low", "static int low(int x)\n{\n    return x % 0x10000;\n}")


def needing(*helpers):
    return Generated("", {}, helpers=helpers)


def test_a_header_gains_only_what_it_lacks_and_keeps_the_order():
    first = merge("", needing(LOW))
    both = merge(first, needing(HALF, LOW, LOW_OF_SHORT))
    assert first.endswith(f"#pragma once\n\n{LOW[1]}\n")
    assert both == f"{first}\n{HALF[1]}\n\n{LOW_OF_SHORT[1]}\n"
    assert merge(both, needing(LOW_OF_SHORT, HALF)) == both


def test_what_the_user_added_stays():
    edited = "// Licence\n" + merge("", needing(LOW)) + "int mine;"
    assert merge(edited, needing(LOW, HALF)) == f"{edited}\n\n{HALF[1]}\n"


def test_another_body_for_one_helper_is_refused():
    with pytest.raises(Error, match="another form of the helper 'low'"):
        merge(merge("", needing(LOW)), needing(OTHER_LOW))


def test_targets_do_not_share_a_header():
    with pytest.raises(Error, match=r"helpers for C$"):
        merge(merge("", needing(LOW), "cuda"), needing(LOW), "c")


def helped(body, options=""):
    source = f"kernel void k(global float4 *p) {{ *p = {body}; }}"
    return generate(analyse(source, options), "cuda", style=Style(helpers="helpers.cuh"))


def test_files_with_any_options_share_a_header():
    header = ""
    for options in ("", "-cl-fast-relaxed-math", "-cl-fp32-correctly-rounded-divide-sqrt"):
        header = merge(header, helped("exp(*p) + powr(*p, *p) + length(*p)", options))
    for start in ("float4 exp(", "float4 cl_relaxed_exp(", "float length(", " cl_rounded_length("):
        assert header.count(start) == 1
    compile_with_nvrtc(header)


def test_an_edited_helper_stays():
    edited = merge("", helped("sqrt(*p)")).replace("sqrtf(", "__fsqrt_rz(")
    assert merge(edited, helped("sqrt(*p)")) == edited


def test_a_name_that_another_file_may_add_to_the_header_is_avoided():
    source = "constant int clamp = 3; kernel void k(global int *p) { *p = clamp; }"
    code = generate(analyse(source), "cuda", style=Style(helpers="helpers.cuh")).code
    header = merge("", helped("clamp(*p, 0.0f, 1.0f)"))
    compile_with_nvrtc(code.replace('#include "helpers.cuh"', header))


def test_structs_with_one_opening_line_are_different_helpers():
    header = ""
    for type_ in ("uchar3", "uchar4"):
        program = analyse(f"kernel void k(global {type_} *p) {{ p[0] = p[1]; }}")
        header = merge(header, generate(program, "c", style=Style(helpers="helpers.h")), "c")
    assert "} cl_uchar3;" in header and "} cl_uchar4;" in header
