"""Whether an array that is shared through DLPack may be written.

NumPy's `from_dlpack` says no wherever a producer has not said yes, and CuPy's never does, so the
producer is asked directly.
"""

from __future__ import annotations

import ctypes
from typing import Any

_VERSIONED = b"dltensor_versioned"
_FLAGS_OFFSET = 24  # in DLManagedTensorVersioned
_READ_ONLY, _COPIED = 1, 2

_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def is_writable(array: Any) -> bool:
    """Before DLPack 1.0 there is no flag, and a producer refuses to export what is read-only."""
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
    except TypeError:  # the protocol's own way to tell an older producer
        return True
    if not _is_named(capsule, _VERSIONED):
        return True
    flags = ctypes.c_uint64.from_address(_pointer(capsule, _VERSIONED) + _FLAGS_OFFSET)
    return not flags.value & (_READ_ONLY | _COPIED)
