"""Every built-in function, from one table.

`table.py` gathers the rows, `notation.py` explains how to read them, and `traits.py` has what they
say besides a prototype.
"""

from .notation import Builtin, Overload
from .table import exact_overload, names, overloads, rows
from .traits import (
    ADDRESS_ONLY,
    COPYING,
    LIMITING,
    VECTOR_DATA,
    AtomicOperation,
    Cost,
    Operation,
    Query,
    Trait,
)

__all__ = [
    "ADDRESS_ONLY",
    "COPYING",
    "LIMITING",
    "VECTOR_DATA",
    "AtomicOperation",
    "Builtin",
    "Cost",
    "Operation",
    "Overload",
    "Query",
    "Trait",
    "exact_overload",
    "names",
    "overloads",
    "rows",
]
