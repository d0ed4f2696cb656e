import pytest

from cl2cuda import Error
from cl2cuda.emit.helper_header import merge
from cl2cuda.launch.signature import Generated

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
