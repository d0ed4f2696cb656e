"""Shrinks a failing case, largest pieces first, for as long as it still fails.

A statement or definition is removed, or an expression becomes a constant or one of its operands.
Neither can make the kernel undefined. Either can make it invalid, which the test then rejects.
"""

import time

from .fragments import Code


def _simpler(fragment):
    if fragment.optional and fragment.parts:
        yield []
    elif fragment.type:
        constant = f"({fragment.type})(1)"
        if len(str(fragment)) > len(constant):
            yield [constant]
            for part in fragment.parts:
                if isinstance(part, Code) and part.type == fragment.type:
                    yield [part]


def _pass(fragment, fails, deadline, kind):
    """Tries each fragment of one kind. Later ones go first, since they use earlier ones."""
    for parts in _simpler(fragment) if kind(fragment) else ():
        if time.monotonic() > deadline:
            return
        before, fragment.parts = fragment.parts, parts
        if fails():
            break
        fragment.parts = before
    for part in reversed(fragment.parts):
        if isinstance(part, Code):
            _pass(part, fails, deadline, kind)


def reduce(case, fails, seconds):
    """Changes the case in place. `fails()` tests it as it stands."""
    deadline, size = time.monotonic() + seconds, None
    while size != (size := len(case.source)):
        _pass(case.code, fails, deadline, lambda fragment: fragment.optional)
        _pass(case.code, fails, deadline, lambda fragment: fragment.type)
