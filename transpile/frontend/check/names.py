"""Takes a name in an expression, and gives its node, or an error that suggests a near name."""

from __future__ import annotations

import re
from typing import NoReturn

from ...language import builtins, clang, constants, tree
from ...language.diagnostics import did_you_mean
from ...language.source import Span
from ...language.types import BOOL, INT, NAMED_SINCE_2_0
from . import conversions, literals
from .context import Context, RejectedError

_SCOPES = {f"memory_scope_{name}": value for name, value in constants.MEMORY_SCOPES.items()}
_ORDERS = {f"memory_order_{name}": value for name, value in constants.MEMORY_ORDERS.items()}
_KEYWORDS = """
    kernel __kernel global __global local __local constant __constant private __private const
    volatile restrict static inline struct union enum typedef unsigned signed return
    read_only __read_only write_only __write_only
"""
_UNSUPPORTED = {
    r"(__)?pipe|reserve_id_t|is_valid_reserve_id|get_pipe_\w+"
    r"|((work|sub)_group_)?(reserve_|commit_)?(read|write)_pipe": "pipes are",
    r"queue_t|clk_event_t|ndrange_t|ndrange_[123]D|enqueue_(kernel|marker)|get_default_queue"
    r"|kernel_enqueue_flags_t|CLK_ENQUEUE_\w+|CLK_NULL_(EVENT|QUEUE)|get_kernel_\w+"
    r"|(retain|release|is_valid|create_user)_event|set_user_event_status"
    r"|capture_event_profiling_info": "device-side enqueue is",
    r"__block": "blocks are",
    r"image2d_(array_)?(depth|msaa|msaa_depth)_t": "depth and multi-sample images are",
}


def name(cx: Context, text: str, span: Span) -> tree.Expr:
    entry = cx.find(text)
    if isinstance(entry, tree.Variable):
        if entry in cx.undefined:
            cx.note_use(entry, span[0])
        if declared := cx.declared_types.get(entry):
            return conversions.viewed_as(tree.Name(entry, type=entry.type), declared, span)
        return tree.Name(entry, type=entry.type, span=span)
    if isinstance(entry, tree.Enumerator):
        return tree.Name(entry, type=entry.type, span=span)
    if entry is None:
        if text in ("true", "false"):
            return tree.Literal(int(text == "true"), text, type=BOOL, span=span)
        if text in _SCOPES or (text in _ORDERS and cx.options.feature_version >= 200):
            return tree.Literal((_SCOPES | _ORDERS)[text], text, type=INT, span=span)
        if text in ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__") and cx.body:
            return literals.string_of(cx.body.function.name.encode(), (), span)
        if text not in builtins.names():
            undeclared(cx, text, span[0], "name")
    elif not isinstance(entry, list):
        cx.fail(span[0], f"'{text}' is a type, not a value")
    cx.fail(span[0], f"the function '{text}' can only be called: OpenCL C has no pointers to one")


def undeclared(cx: Context, text: str, at: int, kind: str) -> NoReturn:
    """`kind` is "name", "function" or "type". Each name is reported once."""
    if text in cx.doubtful:
        raise RejectedError
    cx.doubtful.add(text)
    for pattern, feature in _UNSUPPORTED.items():
        if re.fullmatch(pattern, text):
            cx.fail(at, f"{feature} not supported ('{text}')")
    if not cx.generic and (text in NAMED_SINCE_2_0 or text in (*_ORDERS, "generic")):
        cx.fail(at, f"'{text}' needs -cl-std=CL2.0 or later")
    known = [*cx.visible(types=kind == "type"), *cx.macro_names()]
    if kind == "function":
        known += [*builtins.names(), *clang.BUILTINS]
    else:
        known += _KEYWORDS.split() if kind == "type" else ("true", "false", *_SCOPES, *_ORDERS)
    problem = "unknown type" if kind == "type" else f"undeclared {kind}"
    cx.fail(at, f"{problem} '{text}'{did_you_mean(text, known)}")
