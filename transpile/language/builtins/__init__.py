"""Every built-in function, from one table.

`table.py` holds the rows and `notation.py` explains how to read them.
"""

from .notation import Builtin, Overload, Trait
from .table import deciding, exact_overload, names, overloads, rows

__all__ = [
    "Builtin",
    "Overload",
    "Trait",
    "deciding",
    "exact_overload",
    "names",
    "overloads",
    "rows",
]
