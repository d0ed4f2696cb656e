"""Launches code that was built with `check=True`, and puts the fault that it finds into words."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..language.constants import FAULT_FIELDS, FAULTS, USES
from ..language.diagnostics import Reporter
from ..language.errors import LaunchError
from ..language.tree import Program
from ..launch.arguments import Argument, Buffer, LocalMemory
from ..launch.signature import Signature
from ..launch.sizes import Extent, Triple
from .device import Launcher
from .modules import Modules

_VERBS = {
    "read": "reads",
    "write": "writes",
    "update": "updates",
    "atomic": "atomically updates",
    "atomic_load": "atomically reads",
    "swap": "atomically updates",
    "copy_from": "copies",
    "copy_to": "copies to",
}


class KernelFault(LaunchError):
    kind = ""  # one of FAULTS
    summary = ""  # its title and place
    overrun: tuple[int, int] | None = None  # an argument's position, and the bytes that it needed


def reporting(
    launcher: Launcher,
    signature: Signature,
    extent: Extent,
    arguments: Sequence[Argument],
    modules: Modules,
) -> Launcher:
    def submit(geometry: object, block: bytes) -> None:
        report = np.array([0] * len(FAULT_FIELDS) + list(map(_size, arguments)), np.int64)
        launcher.submit(geometry, block + struct.pack("=Q", report.ctypes.data))
        fields = dict(zip(FAULT_FIELDS, report.tolist(), strict=False))
        if FAULTS[fields["kind"]] == "memory":
            raise LaunchError("out of memory for its checks; use less local memory")
        if fields["kind"]:
            raise _Fault(fields, modules.builder.info.program, signature, extent, arguments).error()

    return replace(launcher, submit=submit)


def _size(argument: Argument) -> int:
    return argument.nbytes if isinstance(argument, Buffer | LocalMemory) else 0


class _Fault:
    def __init__(
        self,
        fields: dict[str, int],
        program: Program,
        signature: Signature,
        extent: Extent,
        arguments: Sequence[Argument],
    ) -> None:
        self._fields, self._program, self._extent = fields, program, extent
        self._signature, self._arguments = signature, arguments

    def error(self) -> KernelFault:
        fields, tokens = self._fields, self._program.tokens
        title, message, note = self._words()
        reporter = Reporter(self._program.options)
        notes = [(tokens[fields["other_site"]], note)] if note else []
        reporter.error(tokens[fields["site"]], message, notes)
        found = reporter.diagnostics[0]
        error = KernelFault(f"{title}\n{found}")
        error.kind, error.summary = FAULTS[fields["kind"]], f"{title} at line {found.line}"
        if error.kind == "outside" and fields["object"] < 0 <= fields["offset"]:
            error.overrun = ~fields["object"], fields["offset"] + fields["size"]
        return error

    def _words(self) -> tuple[str, str, str]:
        """A title, the message at the site, and the note at the other site, if any."""
        fields = self._fields
        item, other = self._item(fields["item"]), self._item(fields["other_item"])
        offset, size = fields["offset"], fields["size"]
        access = f"{item} {_VERBS[USES[fields['use']]]} {_bytes(size)}"
        match FAULTS[fields["kind"]]:
            case "abandoned":
                message = f"{item} waits at this barrier, but {other} returns without reaching it"
                return "divergent barrier", message, ""
            case "divergent":
                message = f"{item} waits at this barrier, but {other} waits at another"
                return "divergent barrier", message, "the other barrier"
            case "wild":
                return (
                    "out-of-bounds access",
                    f"{access} at address {offset % 2**64:#x}, in no buffer",
                    "",
                )
        access += f" at offset {offset:,} of '{self._name()}'"
        match FAULTS[fields["kind"]]:
            case "outside":
                null = fields["object"] < 0 and isinstance(
                    self._arguments[~fields["object"]], bytes
                )
                has = "is a null pointer" if null else f"has {_bytes(fields['object_size'])}"
                return "out-of-bounds access", f"{access}, which {has}", ""
            case "misaligned":
                message = f"{access}, but its type needs an alignment of {fields['alignment']}"
                return "misaligned access", message, ""
        note = f"{other} {_VERBS[USES[fields['other_use']]]} there, with no barrier between"
        return "race on local memory", access, note

    def _name(self) -> str:
        name = self._fields["object"]
        return (
            self._signature.parameters[~name].name if name < 0 else self._program.tokens[name].text
        )

    def _item(self, linear: int) -> str:
        extent = self._extent
        group = _ids(self._fields["group"], extent.groups)
        starts = [id_ * side for id_, side in zip(group, extent.local, strict=True)]
        x, y, z = map(min, extent.local, map(int.__sub__, extent.size, starts))
        local = _ids(linear, (x, y, z))
        ids = map(sum, zip(extent.offset, starts, local, strict=True))
        own, inner, outer = (self._point(list(point)) for point in (ids, local, group))
        return f"work-item {own} (local id {inner}, group {outer})"

    def _point(self, ids: list[int]) -> str:
        dimensions = self._extent.dimensions
        return str(ids[0] if dimensions == 1 else tuple(ids[:dimensions]))


def _ids(linear: int, sizes: Triple) -> Triple:
    return linear % sizes[0], linear // sizes[0] % sizes[1], linear // (sizes[0] * sizes[1])


def _bytes(count: int) -> str:
    return f"{count % 2**64:,} {'byte' if count == 1 else 'bytes'}"
