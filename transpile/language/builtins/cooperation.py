"""Built-ins by which work-items find their place and work together."""

from __future__ import annotations

from ..types import DOUBLE, FLOAT, HALF, INT, LONG, UINT, ULONG
from .notation import ALL_WIDTHS, NUMBERS, Builtin, Trait, family

_WORK_ITEM = """
uint get_work_dim()
size_t get_global_id|get_global_size|get_global_offset|get_local_id|get_local_size|get_group_id|
    get_num_groups(uint dim)
"""
_WORK_ITEM_2 = """
size_t get_enqueued_local_size(uint dim)
size_t get_global_linear_id|get_local_linear_id()
"""
_SUB_GROUP_ITEM = """
uint get_sub_group_size|get_max_sub_group_size|get_num_sub_groups|get_enqueued_num_sub_groups|
    get_sub_group_id|get_sub_group_local_id()
"""
_WORK_GROUP_BARRIER = """
void work_group_barrier(cl_mem_fence_flags flags)
void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
"""
_FENCES = "void mem_fence|read_mem_fence|write_mem_fence(cl_mem_fence_flags flags)"
_ORDERED_FENCE = (
    "void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)"
)
_ASYNC = "\n".join(
    f"event_t async_work_group_{kind}copy({to} gentype *dst, const {source} gentype *src, "
    f"size_t n, {stride}event_t event)"
    for kind, stride in (("", ""), ("strided_", "size_t stride, "))
    for to, source in (("local", "global"), ("global", "local"))
)
_SCANS = "|".join(
    f"GROUP_{kind}_{op}"
    for kind in ("reduce", "scan_inclusive", "scan_exclusive")
    for op in ("add", "min", "max")
)
_COLLECTIVES = f"""
int GROUP_all|GROUP_any(int predicate)
gentype {_SCANS}(gentype x)
"""
_WORK_GROUP = f"""{_COLLECTIVES.replace("GROUP", "work_group")}\
gentype work_group_broadcast(gentype x, size_t id0)
gentype work_group_broadcast(gentype x, size_t id0, size_t id1)
gentype work_group_broadcast(gentype x, size_t id0, size_t id1, size_t id2)
"""
_SUB_GROUP = f"""{_COLLECTIVES.replace("GROUP", "sub_group")}\
gentype sub_group_broadcast(gentype x, uint id)
void sub_group_barrier(cl_mem_fence_flags flags)
void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
"""
_SHUFFLE = """
gentype sub_group_shuffle(gentype x, uint id)
gentype sub_group_shuffle_xor(gentype x, uint mask)
"""
_SHUFFLE_RELATIVE = "gentype sub_group_shuffle_up|sub_group_shuffle_down(gentype x, uint delta)"
_BALLOT = """
uint4 sub_group_ballot(int predicate)
gentype sub_group_broadcast_first(gentype x)
gentype sub_group_non_uniform_broadcast(gentype x, uint id)
"""
_BALLOT_BITS = """
int sub_group_inverse_ballot(uint4 value)
int sub_group_ballot_bit_extract(uint4 value, uint index)
uint sub_group_ballot_bit_count|sub_group_ballot_inclusive_scan|sub_group_ballot_exclusive_scan|
    sub_group_ballot_find_lsb|sub_group_ballot_find_msb(uint4 value)
uint4 get_sub_group_eq_mask|get_sub_group_ge_mask|get_sub_group_gt_mask|get_sub_group_le_mask|
    get_sub_group_lt_mask()
"""
_WORDS = (INT, UINT, LONG, ULONG)


def _atomics() -> list[Builtin]:
    """`atom_*` and `atomic_*`. The entry is the operation."""
    operands = dict.fromkeys(
        ("add", "sub", "xchg", "min", "max", "and", "or", "xor"), ", gentype v"
    )
    operands |= {"inc": "", "dec": "", "cmpxchg": ", gentype expected, gentype v"}
    found = []
    for op, rest in operands.items():
        level = "extended" if op in ("min", "max", "and", "or", "xor") else "base"
        wide = f"cl_khr_int64_{level}_atomics"
        for space in ("global", "local"):
            narrow = f"cl_khr_{space}_int32_{level}_atomics"
            for prefix, elements, extension in (
                ("atom", (INT, UINT), narrow),
                ("atom", (LONG, ULONG), wide),
                ("atomic", (INT, UINT, FLOAT) if op == "xchg" else (INT, UINT), ""),
                ("atomic", (LONG, ULONG), wide),
            ):
                prototype = f"gentype {prefix}_{op}(volatile {space} gentype *p{rest})"
                found += family(
                    "atomics", prototype, elements,
                    traits=Trait.ATOMIC, entry=op, extension=extension,
                    nonstandard=prefix == "atomic" and extension == wide,
                )  # fmt: skip
    return found


def _c11_atomics() -> list[Builtin]:
    """Each function plain, with orders, and with orders and a scope."""
    stored, floats = (*_WORDS, FLOAT, DOUBLE), (FLOAT, DOUBLE)
    order, both = "memory_order order", "memory_order order, memory_order failure"
    value, swap = ", gentype v", ", gentype *expected, gentype v"
    functions = [
        ("void", "store", value, order, stored, ""),
        ("gentype", "load", "", order, stored, ""),
        ("gentype", "exchange", value, order, stored, ""),
        ("bool", "compare_exchange_strong", swap, both, stored, ""),
        ("bool", "compare_exchange_weak", swap, both, stored, ""),
        ("bool", "flag_test_and_set", "", order, (INT,), ""),
        ("void", "flag_clear", "", order, (INT,), ""),
    ]
    for op in ("add", "sub", "min", "max", "and", "or", "xor"):
        functions.append(("gentype", f"fetch_{op}", value, order, _WORDS, ""))
    for op in ("add", "sub", "min", "max"):
        functions.append(("gentype", f"fetch_{op}", value, order, floats, "cl_ext_float_atomics"))
    found = family(
        "c11_atomics", "void atomic_init(volatile atomictype *p, gentype v)", stored,
        traits=Trait.ATOMIC, version=200, entry="init",
    )  # fmt: skip
    for result, op, rest, orders, elements, extension in functions:
        start = f"volatile atomictype *p{rest}"
        prototypes = f"""
            {result} atomic_{op}({start})
            {result} atomic_{op}_explicit({start}, {orders})
            {result} atomic_{op}_explicit({start}, {orders}, memory_scope scope)
        """
        found += family(
            "c11_atomics", prototypes, elements,
            traits=Trait.ATOMIC, version=200, entry=op, extension=extension,
        )  # fmt: skip
    return found


ROWS = [
    *family("work_item", _WORK_ITEM, traits=Trait.GEOMETRY),
    *family("work_item", _WORK_ITEM_2, traits=Trait.GEOMETRY, version=200),
    *family("sync", "void barrier(cl_mem_fence_flags flags)", traits=Trait.BARRIER),
    *family("sync", _WORK_GROUP_BARRIER, traits=Trait.BARRIER, version=200, entry="barrier"),
    *family("sync", _FENCES, traits=Trait.FENCE, entry="fence"),
    *family("sync", _ORDERED_FENCE, traits=Trait.FENCE, version=200),
    *family("async_copies", _ASYNC, NUMBERS, ALL_WIDTHS, traits=Trait.GEOMETRY),
    *family("async_copies", "void wait_group_events(int n, event_t *events)", traits=Trait.BARRIER),
    *_atomics(),
    *_c11_atomics(),
    *family("work_group", _WORK_GROUP, (*_WORDS, FLOAT, DOUBLE, HALF), traits=Trait.BARRIER,
            version=200),
    *family("work_item", _SUB_GROUP_ITEM, traits=Trait.GEOMETRY, extension="cl_khr_subgroups"),
    *family("sub_group", _SUB_GROUP, (*_WORDS, FLOAT, DOUBLE, HALF), traits=Trait.SUB_GROUP,
            extension="cl_khr_subgroups"),
    *family("sub_group", _SHUFFLE, NUMBERS, traits=Trait.SUB_GROUP,
            extension="cl_khr_subgroup_shuffle"),
    *family("sub_group", _SHUFFLE_RELATIVE, NUMBERS, traits=Trait.SUB_GROUP,
            extension="cl_khr_subgroup_shuffle_relative"),
    *family("sub_group", _BALLOT, NUMBERS, traits=Trait.SUB_GROUP,
            extension="cl_khr_subgroup_ballot"),
    *family("sub_group", "gentype sub_group_non_uniform_broadcast(gentype x, uint id)", NUMBERS,
            ALL_WIDTHS, traits=Trait.SUB_GROUP, extension="cl_khr_subgroup_ballot"),
    *family("ballot_bits", _BALLOT_BITS, traits=Trait.GEOMETRY, extension="cl_khr_subgroup_ballot"),
]  # fmt: skip
