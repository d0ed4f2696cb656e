"""Work-group and sub-group functions, and async copies. A sub-group has 32 work-items."""

import numpy as np
import pytest

from support import run, zeros

PRAGMAS = "".join(
    f"#pragma OPENCL EXTENSION cl_khr_{name} : enable\n"
    for name in ["fp16", "subgroups", "subgroup_shuffle", "subgroup_shuffle_relative",
                 "subgroup_ballot"]
)  # fmt: skip
GROUP, SIZE = 80, 160  # the last sub-group of each group is half full
UFUNCS = {"add": np.add, "min": np.minimum, "max": np.maximum}
TYPES = {"int": np.int32, "ulong": np.uint64, "float": np.float32, "half": np.float16}
LANE = np.arange(SIZE) % GROUP % 32


def evaluate(device, expressions, x, type_, *, local=(GROUP,), guard="true"):
    stores = "".join(f"out[{k} * {SIZE} + i] = {text};\n" for k, text in enumerate(expressions))
    source = f"""{PRAGMAS}kernel void k(global {type_} *out, global const {type_} *in) {{
        size_t i = get_global_linear_id();
        uint lane = get_sub_group_local_id();
        {type_} x = in[i];
        if ({guard}) {{ {stores} }}
    }}"""
    out, size = zeros((len(expressions), SIZE), x.dtype), (*local[:-1], local[-1] * 2)
    run(device, source, out, x, size=size, local=local, options="-cl-std=CL2.0")
    return dict(zip(expressions, out.tolist(), strict=True))


def parts(x, scope):
    groups = np.split(x, SIZE // GROUP)
    return groups if scope == "work_group" else [p for g in groups for p in np.split(g, [32, 64])]


def identity(op, dtype):
    if np.dtype(dtype).kind == "f":
        return {"add": 0, "min": np.inf, "max": -np.inf}[op]
    return {"add": 0, "min": np.iinfo(dtype).max, "max": np.iinfo(dtype).min}[op]


@pytest.mark.parametrize("scope", ["work_group", "sub_group"])
@pytest.mark.parametrize(
    "type_", ["int", "float", *(pytest.param(t, marks=pytest.mark.slow) for t in ("ulong", "half"))]
)
def test_reductions_and_scans(device, scope, type_):
    dtype = TYPES[type_]
    x = np.random.default_rng(1).integers(0 if type_ == "ulong" else -20, 20, SIZE).astype(dtype)
    x = x << dtype(40) if type_ == "ulong" else x
    wanted = {}
    for op, ufunc in UFUNCS.items():
        scans = [ufunc.accumulate(part, dtype=dtype).tolist() for part in parts(x, scope)]
        wanted[f"{scope}_scan_inclusive_{op}(x)"] = [v for scan in scans for v in scan]
        wanted[f"{scope}_reduce_{op}(x)"] = [scan[-1] for scan in scans for _ in scan]
        wanted[f"{scope}_scan_exclusive_{op}(x)"] = [
            v for scan in scans for v in [identity(op, dtype), *scan[:-1]]
        ]
    wanted[f"{scope}_broadcast(x, 11)"] = [p[11].item() for p in parts(x, scope) for _ in p]
    assert evaluate(device, wanted, x, type_) == wanted


def test_votes_and_the_shape_of_sub_groups(device):
    x = np.arange(SIZE, dtype=np.int32)
    within = x % GROUP
    wanted = {
        "work_group_any(x == 100) != 0": x >= GROUP,
        "work_group_all(x != 100) != 0": x < GROUP,
        "sub_group_any(x == 70) != 0": (x >= 64) & (x < 80),
        "sub_group_all(x != 33) != 0": (x < 32) | (x >= 64),
        "work_group_broadcast(x, 3, 2)": x - within + 2 * 10 + 3,
        "get_sub_group_size()": np.where(within < 64, 32, 16),
        "get_max_sub_group_size()": x * 0 + 32,
        "get_num_sub_groups() * get_enqueued_num_sub_groups()": x * 0 + 9,
        "get_sub_group_id() * 32 + lane": within,
    }
    wanted = {text: values.astype(int).tolist() for text, values in wanted.items()}
    assert evaluate(device, wanted, x, "int", local=(10, 8)) == wanted


def test_shuffles_and_ballots(device):
    x = np.arange(SIZE, dtype=np.int32) * 3
    ballot = "sub_group_ballot(lane % 3 == 1)"
    wanted = {
        "sub_group_shuffle(x, lane ^ 5)": x + 3 * ((LANE ^ 5) - LANE),
        "sub_group_shuffle_xor((short)x, 2)": x + 3 * ((LANE ^ 2) - LANE),
        "sub_group_shuffle_up(x, 2) * (lane >= 2)": (x - 6) * (LANE >= 2),
        "sub_group_shuffle_down((long)x, 1) * (lane < 15)": (x + 3) * (LANE < 15),
        "sub_group_non_uniform_broadcast((int3)(0, 1, x), 4).z": x + 3 * (4 - LANE),
        f"{ballot}.x & 0xffff": x * 0 + 0b0010010010010010,
        f"sub_group_inverse_ballot({ballot}) != 0": LANE % 3 == 1,
        f"sub_group_ballot_bit_count({ballot})": np.where(x // 3 % GROUP < 64, 11, 5),
        f"sub_group_ballot_exclusive_scan({ballot})": (LANE + 1) // 3,
        f"sub_group_ballot_find_msb({ballot})": np.where(x // 3 % GROUP < 64, 31, 13),
        "popcount(get_sub_group_le_mask().x)": LANE + 1,
    }
    wanted = {text: values.astype(int).tolist() for text, values in wanted.items()}
    assert evaluate(device, wanted, x, "int") == wanted


def test_a_ballot_counts_only_the_work_items_that_reach_it(device):
    x = np.arange(SIZE, dtype=np.int32)
    taking = (LANE % 4 == 2) & (LANE < 16)
    wanted = {
        "sub_group_ballot(1).x": (taking * 0x4444).tolist(),
        "sub_group_broadcast_first(x)": (taking * (x - LANE + 2)).tolist(),
    }
    assert evaluate(device, wanted, x, "int", guard="lane % 4 == 2 && lane < 16") == wanted


def test_async_copies_in_both_directions(device):
    source = """kernel void k(global int2 *out, global const int2 *in) {
        local int2 a[50], b[25];
        event_t e = async_work_group_copy(a, in, 50, 0);
        e = async_work_group_strided_copy(b, in + 1, 25, 2, e);
        wait_group_events(1, &e);
        event_t both[2] = {
            async_work_group_copy(out, b, 25, 0),
            async_work_group_strided_copy(out + 25, a, 50, 3, 0),
        };
        wait_group_events(2, both);
    }"""
    given = np.arange(100, dtype=np.int32).reshape(50, 2)
    wanted = zeros((175, 2))
    wanted[:25], wanted[25::3] = given[1::2], given
    out = run(device, source, zeros((175, 2)), given, size=(4, 3), local=(4, 3))
    np.testing.assert_array_equal(out, wanted)


def test_a_generic_pointer_knows_its_address_space(device):
    source = """
    int kind(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }
    kernel void k(global int *out) {
        local int shared;
        int own = 0;
        out[0] = kind(out); out[1] = kind(&shared); out[2] = kind(&own);
    }"""
    assert run(device, source, zeros(3), options="-cl-std=CL2.0").tolist() == [1, 2, 4]
