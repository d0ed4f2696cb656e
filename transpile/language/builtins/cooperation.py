"""The rows of the work-item functions, barriers, fences, asynchronous copies and atomics."""

from __future__ import annotations

from dataclasses import replace

from ..types import DOUBLE, FLOAT, INT, LONG, UINT, ULONG
from . import groups
from .notation import ALL_WIDTHS, NUMBERS, Builtin, family
from .traits import AtomicOperation, Collective, Query, Trait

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
    f"size_t n, {stride}event_t event) [ASYNC_COPY]"
    for kind, stride in (("", ""), ("strided_", "size_t stride, "))
    for to, source in (("local", "global"), ("global", "local"))
)
_WAIT = "void wait_group_events(int n, event_t *events)"
_BARRIER = Collective("work_group", "barrier")
_WORDS = (INT, UINT, LONG, ULONG)


def _queries(prototypes: str, version: int = 100, extension: str = "") -> list[Builtin]:
    found = family(
        "work_item", prototypes, traits=Trait.GEOMETRY, version=version, extension=extension
    )
    return [replace(row, query=Query(row.pattern.removeprefix("get_"))) for row in found]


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
                    traits=Trait.ATOMIC, atomic=AtomicOperation(op), entry=op, extension=extension,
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
        traits=Trait.ATOMIC, atomic=AtomicOperation("init"), version=200, entry="init",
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
            atomic=AtomicOperation(op.removeprefix("fetch_"), ordered=True),
        )  # fmt: skip
    return found


ROWS = [
    *_queries(_WORK_ITEM),
    *_queries(_WORK_ITEM_2, version=200),
    *_queries(_SUB_GROUP_ITEM, extension="cl_khr_subgroups"),
    *family("sync", "void barrier(cl_mem_fence_flags flags)", traits=Trait.BARRIER,
            collective=_BARRIER),
    *family("sync", _WORK_GROUP_BARRIER, traits=Trait.BARRIER, collective=_BARRIER, version=200,
            entry="barrier"),
    *family("sync", _FENCES, traits=Trait.FENCE, entry="fence"),
    *family("sync", _ORDERED_FENCE, traits=Trait.FENCE, version=200),
    *family("async_copies", _ASYNC, NUMBERS, ALL_WIDTHS, traits=Trait.GEOMETRY),
    *family("async_copies", _WAIT, traits=Trait.BARRIER, collective=_BARRIER),
    *_atomics(),
    *_c11_atomics(),
    *groups.ROWS,
]  # fmt: skip
