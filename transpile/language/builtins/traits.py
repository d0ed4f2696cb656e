"""What the table says of a built-in besides its prototype.

Analyses and targets ask a row for these, and never look at a function's name:

    overload.name in ("min", "max", "clamp")    # no
    overload.row.operation in LIMITING          # yes
"""

from __future__ import annotations

from enum import Enum, Flag, auto
from typing import Literal

from ..classes import frozen


class Trait(Flag):
    """What a built-in does, beyond computing a value and using its pointer arguments."""

    NONE = 0
    GEOMETRY = auto()  # asks where the work-item is, or how large the launch is
    BARRIER = auto()  # all work-items of the group meet here
    SUB_GROUP = auto()  # the work-items of the sub-group that reach it meet here
    FENCE = auto()
    ATOMIC = auto()
    OUTPUT = auto()  # prints, or writes an image


class Operation(Enum):
    """What a built-in computes, for those that some pass reasons about."""

    OTHER = auto()
    MIN = auto()
    MAX = auto()
    CLAMP = auto()
    ABS = auto()
    MULTIPLY_24 = auto()  # the product of two arguments, plus the third if there is one
    ADD_SAT = auto()
    SUB_SAT = auto()
    TRIGONOMETRIC = auto()  # of an angle in radians, which needs range reduction
    SINCOS = auto()
    STEP = auto()  # 0, 1 or -1, as a floating-point number
    TEST = auto()  # true or false: 1 for a scalar, and -1 in each lane of a vector
    CLASSIFY = auto()  # such a test, for infinity or NaN
    SELECT = auto()
    SHUFFLE = auto()
    CONVERT = auto()
    REINTERPRET = auto()
    LOAD = auto()  # of the `offset`th vector after `p`
    STORE = auto()
    LOAD_HALF = auto()  # the same, converting from `half`
    STORE_HALF = auto()
    BLOCK_READ = auto()  # lane k of the result is p[sub-group local id + k * max sub-group size]
    BLOCK_WRITE = auto()
    PREFETCH = auto()
    ASYNC_COPY = auto()
    ADDRESS_SPACE = auto()  # asks which memory a pointer points into
    PRINTF = auto()


LIMITING = frozenset({Operation.MIN, Operation.MAX, Operation.CLAMP})
"""The result is one of the arguments."""
COPYING = frozenset(
    {Operation.CONVERT, Operation.REINTERPRET, Operation.SELECT, Operation.SHUFFLE, Operation.LOAD}
)
"""The result holds values that the arguments hold or point to."""
VECTOR_DATA = frozenset(
    {Operation.LOAD, Operation.STORE, Operation.LOAD_HALF, Operation.STORE_HALF}
)
ADDRESS_ONLY = frozenset({Operation.PREFETCH, Operation.ADDRESS_SPACE, Operation.PRINTF})
"""What their pointer arguments point to is a string literal, or is not accessed."""


class Cost(Enum):
    CHEAP = auto()  # an instruction or a few
    HEAVY = auto()  # a polynomial, a square root or an image access
    SERIAL = auto()  # heavy, and it loops or branches, so a loop around it is not vectorised
    SERIAL_IF_WIDE = auto()  # that on 64-bit elements; else heavy if they are floating, or cheap


class Query(Enum):
    """What a work-item function asks for. The value is the function's name after `get_`."""

    WORK_DIM = "work_dim"
    GLOBAL_ID = "global_id"
    GLOBAL_SIZE = "global_size"
    GLOBAL_OFFSET = "global_offset"
    GLOBAL_LINEAR_ID = "global_linear_id"
    LOCAL_ID = "local_id"
    LOCAL_SIZE = "local_size"
    ENQUEUED_LOCAL_SIZE = "enqueued_local_size"
    LOCAL_LINEAR_ID = "local_linear_id"
    GROUP_ID = "group_id"
    NUM_GROUPS = "num_groups"
    SUB_GROUP_ID = "sub_group_id"
    SUB_GROUP_LOCAL_ID = "sub_group_local_id"
    SUB_GROUP_SIZE = "sub_group_size"
    MAX_SUB_GROUP_SIZE = "max_sub_group_size"
    NUM_SUB_GROUPS = "num_sub_groups"
    ENQUEUED_NUM_SUB_GROUPS = "enqueued_num_sub_groups"

    @property
    def numbers_items(self) -> bool:
        """Whether neighbouring work-items get consecutive answers (in dimension 0, if it asks)."""
        ids = Query.GLOBAL_ID, Query.LOCAL_ID, Query.SUB_GROUP_LOCAL_ID
        return self in (*ids, Query.GLOBAL_LINEAR_ID, Query.LOCAL_LINEAR_ID)

    @property
    def uniform(self) -> bool:
        """Whether all work-items of a group get the same answer."""
        return not self.numbers_items and self not in (Query.SUB_GROUP_ID, Query.SUB_GROUP_SIZE)

    @property
    def ignores_groups(self) -> bool:
        """Whether the answer is the same however the range is cut into groups."""
        ids = Query.GLOBAL_ID, Query.GLOBAL_LINEAR_ID
        return self in (*ids, Query.WORK_DIM, Query.GLOBAL_SIZE, Query.GLOBAL_OFFSET)


@frozen
class AtomicOperation:
    """The parameters are `p`, then `expected`, `v`, `order`, `failure` and `scope` if needed."""

    name: str  # "min" for both `atom_min` and `atomic_fetch_min`
    ordered: bool = False  # sequentially consistent, unless it has an `order` that says otherwise

    @property
    def sums(self) -> bool:
        return self.name in ("add", "sub", "inc", "dec")

    @property
    def idempotent(self) -> bool:
        return self.name in ("min", "max", "and", "or")

    @property
    def commutative(self) -> bool:
        return self.sums or self.idempotent or self.name == "xor"


CollectiveKind = Literal[
    "barrier",
    "reduce", "scan_inclusive", "scan_exclusive",
    "all", "any", "all_equal", "elect", "ballot",
    "broadcast", "broadcast_first",
    "shuffle", "shuffle_xor", "shuffle_up", "shuffle_down",
    "window_up", "window_down", "rotate",
]  # fmt: skip


@frozen
class Collective:
    """What the work-items of a group or a sub-group do together: all that reach it take part.

    `window_up` and `window_down` are Intel's shuffles of two values, which lie side by side as one
    row of twice the maximum sub-group size.
    """

    scope: Literal["work_group", "sub_group"]
    kind: CollectiveKind
    operation: str = ""  # of a reduction or a scan: "add", "mul", "min", "xor", "logical_and", ...
    clustered: bool = False  # among each `clustersize` neighbouring work-items

    @property
    def one_result(self) -> bool:
        """Whether all work-items of the scope that take part get the same value."""
        votes = "all", "any", "all_equal", "ballot"
        alike = self.kind in ("reduce", "broadcast", "broadcast_first", *votes)
        return alike and not self.clustered
