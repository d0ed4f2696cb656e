"""What each sub-group function computes, for each size of sub-group, among some work-items."""

import operator
from functools import reduce

import numpy as np
import pytest
from exact import DTYPES

import cl2cuda
from support import run, zeros

GROUP = 44  # the last sub-group is never full
OPERATIONS = {
    "add": (np.add, 0), "mul": (np.multiply, 1), "min": (np.minimum, "max"),
    "max": (np.maximum, "min"), "and": (np.bitwise_and, -1), "or": (np.bitwise_or, 0),
    "xor": (np.bitwise_xor, 0), "logical_and": (np.logical_and, 1),
    "logical_or": (np.logical_or, 0), "logical_xor": (np.logical_xor, 0),
}  # fmt: skip
GAPS = "lane % 5 != 0 && lane != 2", lambda lane: lane % 5 != 0 and lane != 2
EVERYONE = "true", lambda lane: True


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def check(device, cases, type_, width, guard=EVERYONE, x=None):
    """Each case is a function of a lane and of the values, by lane, of those that take part.

    Where it gives None, the result is undefined.
    """
    dtype = DTYPES[type_]
    if x is None:
        choices = [-2, -1, 0.5, 1, 1] if np.dtype(dtype).kind == "f" else range(-99, 99, 3)
        x = np.random.default_rng(width).choice(choices, GROUP).astype(dtype)
    stores = "\n".join(f"out[{k * GROUP} + i] = {text};" for k, text in enumerate(cases))
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    __attribute__((intel_reqd_sub_group_size({width})))
    kernel void k(global {type_} *out, global const {type_} *in) {{
        uint i = get_local_linear_id(), lane = get_sub_group_local_id();
        {type_} x = in[i];
        if ({guard[0]}) {{ {stores} }}
    }}"""
    out = zeros((len(cases), GROUP), dtype)
    run(device, source, out, x, size=(11, 4), local=(11, 4), options="-cl-std=CL3.0")
    for (text, function), row in zip(cases.items(), out, strict=True):
        for start in range(0, GROUP, width):
            part = {lane: v for lane, v in enumerate(x[start : start + width]) if guard[1](lane)}
            for lane in part:
                wanted = function(lane, part)
                assert wanted is None or row[start + lane] == wanted, (text, start + lane)


def combined(op, dtype, includes):
    ufunc, identity = OPERATIONS[op]
    if isinstance(identity, str):
        floating = np.dtype(dtype).kind == "f"
        ends = {"min": -np.inf, "max": np.inf}
        identity = ends[identity] if floating else getattr(np.iinfo(dtype), identity)
    start = np.array(identity).astype(dtype)
    return lambda lane, part: reduce(ufunc, (part[k] for k in part if includes(k, lane)), start)


@pytest.mark.parametrize(
    ("type_", "width", "guard"),
    [("float", 8, GAPS), slow("int", 32, GAPS), slow("char", 16, EVERYONE), slow("ulong", 32, GAPS),
     slow("ushort", 32, GAPS), slow("half", 16, GAPS), slow("double", 4, EVERYONE),
     slow("uint", 1, EVERYONE)],
)  # fmt: skip
def test_reductions_and_scans(device, type_, width, guard):
    dtype, cases = DTYPES[type_], {}
    usable = 10 if type_ == "int" else 4 if np.dtype(dtype).kind == "f" else 7
    scans = {"reduce": lambda k, lane: True, "scan_inclusive": operator.le}
    for op in list(OPERATIONS)[:usable]:
        for kind, includes in (scans | {"scan_exclusive": operator.lt}).items():
            cases[f"sub_group_non_uniform_{kind}_{op}(x)"] = combined(op, dtype, includes)
            if op in ("add", "min", "max"):
                cases[f"sub_group_{kind}_{op}(x)"] = combined(op, dtype, includes)
        cases[f"sub_group_clustered_reduce_{op}(x, {min(width, 4)})"] = combined(
            op, dtype, lambda k, lane: k // 4 == lane // 4
        )
    check(device, cases, type_, width, guard)


@pytest.mark.parametrize(
    ("type_", "width", "guard"),
    [("int", 8, GAPS), ("short", 32, EVERYONE), slow("half", 16, EVERYONE), slow("long", 32, GAPS)],
)
def test_exchanges(device, type_, width, guard):
    def window(lane, part):  # of x, and beside it -x
        value = part.get(lane % width)
        return value if value is None or 0 <= lane < width else -value

    cases = {
        "sub_group_shuffle(x, lane ^ 5)": lambda lane, part: part.get(lane ^ 5),
        f"intel_sub_group_shuffle(({type_}3)(0, 1, x), 3).z": lambda lane, part: part.get(3),
        "intel_sub_group_shuffle_xor(x, 7)": lambda lane, part: part.get(lane ^ 7),
        "sub_group_shuffle_up(x, 2)": lambda lane, part: part.get(lane - 2),
        "sub_group_shuffle_down(x, 3)": lambda lane, part: part.get(lane + 3),
        f"intel_sub_group_shuffle_down(x, ({type_})-x, lane % 4)": lambda lane, part: window(
            lane + lane % 4, part
        ),
        f"intel_sub_group_shuffle_up(({type_}2)-x, ({type_}2)x, 3).y": lambda lane, part: window(
            lane - 3, part
        ),
        "sub_group_rotate(x, -3)": lambda lane, part: part.get((lane - 3) % width),
        "sub_group_clustered_rotate(x, 3, 4)": lambda lane, part: part.get(
            lane & ~3 | (lane + 3) & 3
        ),
        f"sub_group_broadcast(({type_}4)x, 1).w": lambda lane, part: part[1],
        "sub_group_broadcast_first(x)": lambda lane, part: part[min(part)],
        "sub_group_non_uniform_all_equal(x) != 0": lambda lane, part: len(set(part.values())) == 1,
        f"sub_group_non_uniform_all_equal(({type_})(i / {width})) != 0": lambda lane, part: 1,
    }
    check(device, cases, type_, width, guard)


@pytest.mark.parametrize("width", [8, slow(16), 32])
def test_votes_ballots_and_sizes(device, width):
    def odd(part):
        return [lane for lane, value in part.items() if value % 2]

    def size(part):
        return min(width, GROUP - part[1] // width * width)

    ballot = "sub_group_ballot(x & 1)"
    cases = {
        "sub_group_elect() != 0": lambda lane, part: lane == 1,
        "sub_group_non_uniform_any(x == 9) != 0": lambda lane, part: 9 in part.values(),
        "sub_group_non_uniform_all(x != 8) != 0": lambda lane, part: 8 not in part.values(),
        f"{ballot}.x": lambda lane, part: sum(1 << k for k in odd(part)),
        f"sub_group_inverse_ballot({ballot}) != 0": lambda lane, part: lane % 2,
        f"sub_group_ballot_inclusive_scan({ballot})": lambda lane, part: sum(
            k <= lane for k in odd(part)
        ),
        "sub_group_ballot_bit_count((uint4)~0u)": lambda lane, part: size(part),
        "sub_group_ballot_find_msb((uint4)~0u)": lambda lane, part: size(part) - 1,
        "get_sub_group_gt_mask().x": lambda lane, part: (1 << size(part)) - (2 << lane),
        "get_sub_group_size()": lambda lane, part: size(part),
        "get_max_sub_group_size()": lambda lane, part: width,
        "get_sub_group_id()": lambda lane, part: part[1] // width,
        "get_num_sub_groups()": lambda lane, part: -(-GROUP // width),
        "get_enqueued_num_sub_groups()": lambda lane, part: -(-GROUP // width),
    }
    check(device, cases, "uint", width, GAPS, np.arange(GROUP, dtype=np.uint32))


@pytest.mark.parametrize(
    ("suffix", "type_"), [("", "uint"), slow("_uc", "uchar"), slow("_ul", "ulong")]
)
def test_blocks_in_buffers(device, suffix, type_):
    source = f"""__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global {type_} *out, global const {type_} *in) {{
        uint start = 32 * get_sub_group_id();
        {type_}4 v = intel_sub_group_block_read{suffix}4(in + start);
        intel_sub_group_block_write{suffix}2(out + start, v.wy);
        intel_sub_group_block_write{suffix}(out + start + 16, v.x);
    }}"""
    given = np.arange(1, 65, dtype=DTYPES[type_]).reshape(2, 4, 8)
    out = run(device, source, np.zeros_like(given), given, size=16, local=16)
    np.testing.assert_array_equal(out[:, :3], given[:, [3, 1, 0]])
    assert not out[:, 3].any()


def test_blocks_in_images_repeat_the_edge_and_write_nothing_outside(device):
    source = """__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global uint *out, read_only image2d_t in, write_only image2d_t copy) {
        uint4 v = intel_sub_group_block_read4(in, (int2)(-4, -1));
        vstore4(v, get_sub_group_local_id(), out);
        intel_sub_group_block_write_us2(copy, (int2)(12, 1), convert_ushort2(v.zw));
    }"""
    given = np.arange(1, 13, dtype=np.uint32).reshape(2, 6)
    images = cl2cuda.Image(given), cl2cuda.Image(np.zeros_like(given))
    out = run(device, source, zeros((8, 4), np.uint32), *images, size=8, local=8)
    wanted = np.pad(given, 1, mode="edge").T
    np.testing.assert_array_equal(out, wanted)
    copy = images[1].read().reshape(2, 6)
    assert copy.view(np.uint16).tolist() == [[0] * 12, [0] * 6 + wanted[:6, 2].tolist()]
