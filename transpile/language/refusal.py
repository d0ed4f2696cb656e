"""The error for a valid program that a target cannot translate faithfully."""

from __future__ import annotations

from typing import NoReturn

from . import tree
from .diagnostics import Reporter
from .walk import walk


def refuse(program: tree.Program, node: tree.Node, message: str) -> NoReturn:
    """Raises a `CompileError` at the first part of the node that the author wrote."""
    span = next((inner.span for inner in walk(node) if inner.span), (0, 0))
    Reporter(program.options).fatal(program.tokens[span[0]], message)
