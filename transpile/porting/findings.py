"""Takes a translated program, and gives what a person needs to know about it as plain data.

The terminal, the JSON file and the HTML page all show these same findings.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ..analysis.access import Accesses
from ..analysis.info import Info
from ..emit.style import Style
from ..language.diagnostics import Diagnostic
from ..language.source import Token
from ..language.tree import BuiltinCall, Function, FunctionDefinition, Program
from ..language.types import Space
from ..launch.signature import Signature


class Status(StrEnum):
    TRANSLATED = "translated"
    REVIEW = "review"  # translated, with something for a person to look at
    FAILED = "failed"
    HEADER = "header"  # not a program
    EDITED = "edited"  # the user has changed the output, and the translation is as it was
    MERGED = "merged"  # the user's changes were carried into the new translation
    CONFLICT = "conflict"  # the user has changed the output, and the translation has changed too


@dataclass(frozen=True, slots=True)
class Atomic:
    name: str
    file: str
    line: int
    mapping: str


@dataclass(slots=True)
class KernelFindings:
    name: str
    symbol: str
    file: str
    line: int
    parameters: list[str]
    local_bytes: int  # of the `__local` variables that it declares
    local_arguments: list[str]
    launch: str  # a call, in the target's language
    advice: list[str]  # what that call needs beyond its sizes and arguments
    atomics: list[Atomic]
    attention: list[str]

    @property
    def status(self) -> Status:
        return Status.REVIEW if self.attention else Status.TRANSLATED

    @property
    def plain(self) -> bool:
        """Whether there is nothing to say of it but that it launches as usual."""
        return not (self.advice or self.local_memory or self.atomics or self.attention)

    @property
    def local_memory(self) -> str:
        parts = [f"{self.local_bytes:,} bytes"] if self.local_bytes else []
        return " + ".join(parts + [f"argument {name}" for name in self.local_arguments])


@dataclass(slots=True)
class ConfigurationFindings:
    options: list[str]
    status: Status  # TRANSLATED or FAILED
    diagnostics: list[Diagnostic]  # the errors of this configuration alone


@dataclass(slots=True)
class FileFindings:
    sources: list[str]
    status: Status
    output: str | None = None
    options: list[str] = field(default_factory=list)
    compiler_flags: list[str] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)
    kernels: list[KernelFindings] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    code: str = ""  # the translation
    configurations: list[ConfigurationFindings] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " + ".join(self.sources)


@dataclass(frozen=True, slots=True)
class Clash:
    """Programs that cannot be linked together, as each defines this kernel."""

    symbol: str
    programs: list[str]


@dataclass(frozen=True, slots=True)
class HostCall:
    file: str
    line: int
    name: str
    counterpart: str


@dataclass(frozen=True, slots=True)
class KernelString:
    """A kernel in host code, where no translation of files finds it."""

    file: str
    line: int
    name: str


@dataclass(slots=True)
class Report:
    target: str
    files: list[FileFindings]
    clashes: list[Clash] = field(default_factory=list)
    host_calls: list[HostCall] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # why some host files were not searched
    left_over: list[str] = field(default_factory=list)  # earlier outputs that are no longer made
    left_over_edits: list[str] = field(default_factory=list)  # those of them that were edited
    kernel_strings: list[KernelString] = field(default_factory=list)

    @property
    def capture_advice(self) -> str:
        """Empty if the tree's programs seem to be whole in its files."""
        if self.host_calls and Status.FAILED in self.totals:
            cause = "Files that fail may need text or options that the host code adds."
        elif self.kernel_strings or (self.host_calls and not self.files):
            cause = "Kernels that host code holds or makes as strings are not translated here."
        else:
            return ""
        return (
            f"{cause} To get each program as the application builds it, run "
            "`cl2cuda exec --capture DIR -- PROGRAM`, and port DIR."
        )

    @property
    def succeeded(self) -> bool:
        return all(file.status not in (Status.FAILED, Status.CONFLICT) for file in self.files)

    @property
    def totals(self) -> dict[Status, int]:
        counts = {status: sum(file.status == status for file in self.files) for status in Status}
        return {status: count for status, count in counts.items() if count}


def kernel_findings(
    program: Program, kernels: Mapping[str, Signature], target: str, style: Style
) -> list[KernelFindings]:
    """`kernels` are those of the output, which lacks any that its target cannot run."""
    from ..cuda import describe

    notes = describe(program, style) if target == "cuda" else {}
    warnings = _warnings_by_function(program)
    info, found = Info(program), []
    for function in program.kernels:
        accesses = info.accesses(function)
        signature = kernels.get(function.name) or info.signature(function)
        attention = [
            f"{warning.file}:{warning.line}: {warning.message}"
            for reached in accesses.reach.functions
            for warning in warnings.get(reached, ())
        ]
        if own := notes.get(function.name):
            launch, advice = _cuda_launch(signature), own.advice
            atomics = [_atomic(note.name, note.token, note.mapping) for note in own.atomics]
        else:
            launch, advice, atomics = _c_launch(signature), [], _c_atomics(program, accesses)
        if function.name not in kernels:
            launch = ""
            attention.append("is left out, as its inline PTX needs a GPU")
        elif signature.assembly:
            attention.append("has inline PTX, which is passed through unchecked")
        if launch and signature.symbol != style.prefix + function.name:
            attention.append(f"is called {signature.symbol}, as the target has taken its name")
        name = program.tokens[function.span[0] if function.span else 0].site
        parameters = signature.parameters
        found.append(
            KernelFindings(
                function.name,
                signature.symbol,
                name.file.name,
                name.line,
                [_declared(str(parameter.type), parameter.name) for parameter in parameters],
                signature.local_bytes,
                [parameter.name for parameter in parameters if parameter.address_space == "local"],
                launch,
                advice,
                atomics,
                attention,
            )
        )
    return found


def _arguments(kernel: Signature, local_suffix: str) -> list[str]:
    parameters = kernel.parameters
    return [p.name + local_suffix if p.address_space == "local" else p.name for p in parameters]


def _cuda_launch(kernel: Signature) -> str:
    arguments, sizes = _arguments(kernel, "_offset"), "grid, block"
    if kernel.dynamic_local_bytes or any(p.address_space == "local" for p in kernel.parameters):
        sizes += ", bytes"
    if kernel.takes_range:
        arguments.append("range")
    return f"{kernel.symbol}<<<{sizes}>>>({', '.join(arguments)})"


def _c_launch(kernel: Signature) -> str:
    sizes = ["work_dim", "global_size", "local_size", "global_offset"]
    return f"{kernel.symbol}({', '.join(sizes + _arguments(kernel, '_bytes'))})"


def _c_atomics(program: Program, accesses: Accesses) -> list[Atomic]:
    local = "a plain update, as one thread runs the group"
    return [
        _atomic(
            call.overload.name,
            program.tokens[call.span[0]],
            local if access.type.space == Space.LOCAL else "a C atomic",
        )
        for access in accesses.all
        if access.atomic and isinstance(call := access.node, BuiltinCall) and call.span
    ]


def _declared(type_: str, name: str) -> str:
    return f"{type_}{'' if type_.endswith('*') else ' '}{name}"


def _atomic(name: str, at: Token, mapping: str) -> Atomic:
    return Atomic(name, at.site.file.name, at.site.line, mapping)


def _warnings_by_function(program: Program) -> dict[Function, list[Diagnostic]]:
    found = {}
    for item in program.items:
        if isinstance(item, FunctionDefinition) and item.span:
            first, last = program.tokens[item.span[0]].site, program.tokens[item.span[1] - 1].site
            found[item.function] = [
                warning
                for warning in program.diagnostics
                if warning.file == first.file.name and first.line <= warning.line <= last.line
            ]
    return found
