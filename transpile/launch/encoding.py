"""From the records of `plan.py` to the messages of `wire.py`, and back.

`templates/executor/reader.h` reads the same fields in the same order. An outline ends with a JSON
text that only Python reads: its diagnostics as data, and the layouts of its types.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import lru_cache
from typing import Any

from ..language.diagnostics import Diagnostic
from ..language.types import Type
from .descriptions import ADDRESS_SPACES, Description, attributes, describe, type_name
from .facts import Condition, Facts, Guard
from .plan import KERNEL_TRAITS, PARAMETER_USES, Entry, Module, Outline
from .signature import Parameter, Signature
from .type_table import TypeReader, TypeWriter
from .wire import Reader, Writer

_NO_SIZE = (0, 0, 0)
_SPACE_NAMES = {number: name for name, number in ADDRESS_SPACES.items()}


def encode_outline(outline: Outline) -> bytes:
    out, table = Writer(), TypeWriter()
    out.strings(outline.key, "\n".join(map(str, outline.diagnostics)))
    out.flags(outline.specialized, outline.has_state, outline.complete)
    out.words(outline.state_bytes)
    for path, digest in out.each(outline.files.items()):
        out.strings(path, digest)
    for kernel in out.each(outline.kernels.values()):
        out.strings(kernel.name, attributes(kernel))
        out.flags(*(getattr(kernel, trait) for trait in KERNEL_TRAITS))
        out.words(*kernel.required_size or _NO_SIZE, *kernel.size_hint or _NO_SIZE)
        out.words(kernel.local_bytes, kernel.sub_group_size)
        for own in out.each(kernel.parameters):
            out.strings(own.name, type_name(own.type))
            out.words(*describe(own))
            out.flags(*(getattr(own, use) for use in PARAMETER_USES))
            out.words(own.kind, own.type.size, own.alignment, own.filter)
    details = {
        "diagnostics": [astuple(diagnostic) for diagnostic in outline.diagnostics],
        "parameters": [table.write(p.type) for k in outline.kernels.values() for p in k.parameters],
        "names": {name: table.write(type_) for name, type_ in outline.types.items()},
        "records": table.records(),
    }
    out.strings(json.dumps(details))
    return bytes(out.message)


def decode_outline(message: bytes) -> Outline:
    given = Reader(message)
    key, _log = given.text(), given.text()
    specialized, has_state, complete = given.flags(3)
    state_bytes = given.word()
    files = dict(given.each(lambda: (given.text(), given.data())))
    described = given.each(lambda: (_kernel(given), given.each(lambda: _parameter(given))))
    details = json.loads(given.text())
    table = TypeReader(details["records"])
    types = map(table.read, details["parameters"])
    kernels = {
        own["name"]: Signature(**own, parameters=_typed(parameters, types))
        for own, parameters in described
    }
    diagnostics = [_diagnostic(fields) for fields in details["diagnostics"]]
    names = {name: table.read(type_) for name, type_ in details["names"].items()}
    return Outline(
        key, files, diagnostics, complete, kernels, names, specialized, has_state, state_bytes
    )


def encode_module(module: Module) -> bytes:
    out = Writer()
    out.strings(module.binary)
    for entry in out.each(module.entries.values()):
        out.strings(entry.kernel, entry.symbol)
        write_facts(out, entry.guards)
        out.words(entry.takes_range, entry.shared_bytes)
        out.words(*entry.threads or _NO_SIZE, *entry.groups_per_block)
        out.words(*out.each(entry.bins), entry.quick)
    return bytes(out.message)


def decode_module(message: bytes) -> Module:
    given = Reader(message)

    def entry() -> Entry:
        kernel, symbol, guards = given.text(), given.text(), read_facts(given)
        takes_range, shared_bytes = given.words(2)
        threads, groups = _size(given), _size(given) or (1, 1, 1)
        bins = tuple(given.each(given.word))
        geometry = bool(takes_range), shared_bytes, threads, groups, bins
        return Entry(kernel, symbol, guards, *geometry, quick=bool(given.word()))

    return Module(given.data(), {found.kernel: found for found in given.each(entry)})


def write_facts(out: Writer, facts: Facts) -> None:
    out.words(*_words_of(facts))


@lru_cache(maxsize=64)  # the same facts name several modules
def _words_of(facts: Facts) -> tuple[int, ...]:
    guards = facts.guards
    return len(guards), *(word for guard in guards for word in guard)


def read_facts(given: Reader) -> Facts:
    return Facts.of(given.each(lambda: Guard(Condition(given.word()), *given.words(3))))


def _kernel(given: Reader) -> dict[str, Any]:
    name, hint = given.text(), given.text().partition("vec_type_hint(")[2].partition(")")[0]
    traits = zip(KERNEL_TRAITS, given.flags(len(KERNEL_TRAITS)), strict=True)
    sizes = {"required_size": _size(given), "size_hint": _size(given), "local_bytes": given.word()}
    return {
        "name": name,
        "symbol": name,
        "type_hint": hint,
        **dict(traits),
        **sizes,
        "sub_group_size": given.word(),
    }


def _parameter(given: Reader) -> dict[str, Any]:
    name, _type_name = given.text(), given.text()
    space = _SPACE_NAMES[Description(*given.words(len(Description._fields))).address_space]
    uses = zip(PARAMETER_USES, given.flags(len(PARAMETER_USES)), strict=True)
    _kind, _size, alignment, filter_ = given.words(4)
    return dict(uses, name=name, address_space=space, alignment=alignment, filter=filter_)


def _typed(parameters: list[dict[str, Any]], types: Iterator[Type]) -> tuple[Parameter, ...]:
    return tuple(Parameter(**fields, type=next(types)) for fields in parameters)


def _size(given: Reader) -> tuple[int, int, int] | None:
    x, y, z = given.words(3)
    return (x, y, z) if x else None


def _diagnostic(fields: list[Any]) -> Diagnostic:
    return replace(Diagnostic(*fields), notes=tuple(map(_diagnostic, fields[-1])))
