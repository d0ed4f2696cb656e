"""The rows of the work-group and sub-group functions, each with its `Collective`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from ..types import INT, INTEGERS, UCHAR, UINT, ULONG, USHORT, ImageType, Scalar
from .notation import ALL_WIDTHS, NUMBERS, Builtin, family
from .traits import Collective, CollectiveKind, Trait

_CHARS, _SHORTS = (tuple(t for t in INTEGERS if t.bits == bits) for bits in (8, 16))
_CORE_TYPES = tuple(t for t in NUMBERS if t not in (*_CHARS, *_SHORTS))
_SCANS: tuple[CollectiveKind, ...] = ("reduce", "scan_inclusive", "scan_exclusive")
_CORE_OPERATIONS = ("add", "min", "max")
_LATER_OPERATIONS = {
    **dict.fromkeys(("add", "mul", "min", "max"), NUMBERS),
    **dict.fromkeys(("and", "or", "xor"), INTEGERS),
    **dict.fromkeys(("logical_and", "logical_or", "logical_xor"), (INT,)),
}

# After each extension, its functions that need not be reached by the whole sub-group, by kind.
_NON_UNIFORM: dict[str, dict[CollectiveKind, str]] = {
    "cl_khr_subgroup_shuffle": {
        "shuffle": "gentype sub_group_shuffle(gentype x, uint id)",
        "shuffle_xor": "gentype sub_group_shuffle_xor(gentype x, uint mask)",
    },
    "cl_khr_subgroup_shuffle_relative": {
        "shuffle_up": "gentype sub_group_shuffle_up(gentype x, uint delta)",
        "shuffle_down": "gentype sub_group_shuffle_down(gentype x, uint delta)",
    },
    "cl_khr_subgroup_ballot": {
        "ballot": "uint4 sub_group_ballot(int predicate)",
        "broadcast_first": "gentype sub_group_broadcast_first(gentype x)",
        "broadcast": "gentype sub_group_non_uniform_broadcast(gentype x, uint id)",
    },
    "cl_khr_subgroup_non_uniform_vote": {
        "elect": "int sub_group_elect()",
        "all": "int sub_group_non_uniform_all(int predicate)",
        "any": "int sub_group_non_uniform_any(int predicate)",
        "all_equal": "int sub_group_non_uniform_all_equal(gentype x)",
    },
    "cl_khr_subgroup_rotate": {"rotate": "gentype sub_group_rotate(gentype x, int delta)"},
    "cl_intel_subgroups": {
        "shuffle": "gentype intel_sub_group_shuffle(gentype x, uint id)",
        "shuffle_xor": "gentype intel_sub_group_shuffle_xor(gentype x, uint mask)",
        "window_up": "gentype intel_sub_group_shuffle_up(gentype previous, gentype x, uint delta)",
        "window_down": "gentype intel_sub_group_shuffle_down(gentype x, gentype next, uint delta)",
    },
}
_BALLOT_BITS = """
int sub_group_inverse_ballot(uint4 value)
int sub_group_ballot_bit_extract(uint4 value, uint index)
uint sub_group_ballot_bit_count|sub_group_ballot_inclusive_scan|sub_group_ballot_exclusive_scan|
    sub_group_ballot_find_lsb|sub_group_ballot_find_msb(uint4 value)
uint4 get_sub_group_eq_mask|get_sub_group_ge_mask|get_sub_group_gt_mask|get_sub_group_le_mask|
    get_sub_group_lt_mask()
"""
_BLOCKS = (  # the suffix, what it moves, how many of those, and the extension
    ("", UINT, (1, 2, 4, 8), "cl_intel_subgroups"),
    ("_ui", UINT, (1, 2, 4, 8), "cl_intel_subgroups"),
    ("_us", USHORT, (1, 2, 4, 8, 16), "cl_intel_subgroups_short"),
    ("_uc", UCHAR, (1, 2, 4, 8, 16), "cl_intel_subgroups_char"),
    ("_ul", ULONG, (1, 2, 4, 8), "cl_intel_subgroups_long"),
)


def _rows(
    collective: Collective,
    prototypes: str,
    elements: tuple[Scalar, ...] = NUMBERS,
    widths: tuple[int, ...] = (1,),
    **properties: Any,
) -> list[Builtin]:
    traits = Trait.SUB_GROUP if collective.scope == "sub_group" else Trait.BARRIER
    if "gentype" not in prototypes:
        elements, widths = (INT,), (1,)
    return family(
        collective.scope, prototypes, elements, widths,
        traits=traits, collective=collective, entry="collective", **properties,
    )  # fmt: skip


def _scans(
    scope: Literal["work_group", "sub_group"],
    prefix: str,
    elements: tuple[Scalar, ...],
    **properties: Any,
) -> Iterator[Builtin]:
    for kind in _SCANS:
        for op in _CORE_OPERATIONS:
            prototype = f"gentype {prefix}_{kind}_{op}(gentype x)"
            yield from _rows(Collective(scope, kind, op), prototype, elements, **properties)


def _work_group() -> Iterator[Builtin]:
    yield from _scans("work_group", "work_group", _CORE_TYPES, version=200)
    for vote in Collective("work_group", "all"), Collective("work_group", "any"):
        yield from _rows(vote, f"int work_group_{vote.kind}(int predicate)", version=200)
    broadcasts = """
        gentype work_group_broadcast(gentype x, size_t id0)
        gentype work_group_broadcast(gentype x, size_t id0, size_t id1)
        gentype work_group_broadcast(gentype x, size_t id0, size_t id1, size_t id2)
    """
    yield from _rows(Collective("work_group", "broadcast"), broadcasts, _CORE_TYPES, version=200)


def _uniform() -> Iterator[Builtin]:
    core = "cl_khr_subgroups"
    barriers = """
        void sub_group_barrier(cl_mem_fence_flags flags)
        void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
    """
    yield from _rows(Collective("sub_group", "barrier"), barriers, extension=core)
    for vote in Collective("sub_group", "all"), Collective("sub_group", "any"):
        yield from _rows(vote, f"int sub_group_{vote.kind}(int predicate)", extension=core)
    broadcast = Collective("sub_group", "broadcast")
    for prefix, elements, widths, extension in (
        ("sub_group", _CORE_TYPES, (1,), core),
        ("sub_group", NUMBERS, ALL_WIDTHS, "cl_khr_subgroup_extended_types"),
        ("intel_sub_group", _CHARS, ALL_WIDTHS, "cl_intel_subgroups_char"),
        ("intel_sub_group", _SHORTS, ALL_WIDTHS, "cl_intel_subgroups_short"),
    ):
        yield from _scans("sub_group", prefix, elements, extension=extension)
        prototype = f"gentype {prefix}_broadcast(gentype x, uint id)"
        yield from _rows(broadcast, prototype, elements, widths, extension=extension)


def _non_uniform() -> Iterator[Builtin]:
    for extension, prototypes in _NON_UNIFORM.items():
        for kind, prototype in prototypes.items():
            vectors = kind == "broadcast" or extension == "cl_intel_subgroups"
            widths = ALL_WIDTHS if vectors else (1,)
            collective = Collective("sub_group", kind)
            yield from _rows(collective, prototype, NUMBERS, widths, extension=extension)
    for op, elements in _LATER_OPERATIONS.items():
        for kind in _SCANS:
            yield from _rows(
                Collective("sub_group", kind, op),
                f"gentype sub_group_non_uniform_{kind}_{op}(gentype x)", elements,
                extension="cl_khr_subgroup_non_uniform_arithmetic",
            )  # fmt: skip
        yield from _rows(
            Collective("sub_group", "reduce", op, clustered=True),
            f"gentype sub_group_clustered_reduce_{op}(gentype x, uint clustersize)", elements,
            extension="cl_khr_subgroup_clustered_reduce",
        )  # fmt: skip
    yield from _rows(
        Collective("sub_group", "rotate", clustered=True),
        "gentype sub_group_clustered_rotate(gentype x, int delta, uint clustersize)",
        extension="cl_khr_subgroup_rotate",
    )


def _blocks() -> Iterator[Builtin]:
    """Intel's block reads and writes. Work-items exchange nothing in them."""
    for suffix, element, widths, extension in _BLOCKS:
        read, write = (f"intel_sub_group_block_{verb}{suffix}{{n}}" for verb in ("read", "write"))
        for prototype, access, traits in (
            (f"gentype {read}(const sgentype *p) [BLOCK_READ]", "", Trait.NONE),
            (f"void {write}(sgentype *p, gentype data) [BLOCK_WRITE]", "", Trait.NONE),
            (f"gentype {read}(image image, int2 coord)", "read_only", Trait.NONE),
            (f"void {write}(image image, int2 coord, gentype data)", "write_only", Trait.OUTPUT),
        ):
            images = (ImageType("2d", access), ImageType("2d", "read_write")) if access else ()
            yield from family(
                "blocks", prototype, (element,), widths,
                traits=Trait.GEOMETRY | traits, images=images, entry="block", extension=extension,
            )  # fmt: skip


ROWS = [
    *_work_group(),
    *_uniform(),
    *_non_uniform(),
    *family("ballot_bits", _BALLOT_BITS, traits=Trait.GEOMETRY, extension="cl_khr_subgroup_ballot"),
    *_blocks(),
]
