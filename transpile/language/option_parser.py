"""Reads build options as `clBuildProgram` takes them, and writes them back.

A string is split by `split_options`. The items of a list are taken whole, so they may hold
spaces and quotes. A fault is placed at its column in the options, as one line of text.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .diagnostics import Diagnostic, did_you_mean
from .errors import CompileError
from .options import Options
from .source import COMMAND_LINE, printable
from .warnings import WARNINGS

_VERSIONS = {"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300, "CL3.1": 310}
_UNSAFE = {"unsafe_math": True, "no_signed_zeros": True, "mad_enable": True}

# An option comes before those that it implies.
_SWITCHES: dict[str, dict[str, bool]] = {
    "-cl-fast-relaxed-math": {"fast_relaxed_math": True, "finite_math": True, **_UNSAFE},
    "-cl-unsafe-math-optimizations": _UNSAFE,
    "-cl-finite-math-only": {"finite_math": True},
    "-cl-no-signed-zeros": {"no_signed_zeros": True},
    "-cl-no-signed-zeroes": {"no_signed_zeros": True},
    "-cl-mad-enable": {"mad_enable": True},
    "-cl-single-precision-constant": {"single_precision_constant": True},
    "-cl-denorms-are-zero": {"denorms_are_zero": True},
    "-cl-fp32-correctly-rounded-divide-sqrt": {"correctly_rounded_divide_sqrt": True},
    "-cl-uniform-work-group-size": {"uniform_work_group_size": True},
    "-cl-opt-disable": {"optimize": False},
    "-w": {"no_warnings": True},
    "-Werror": {"warnings_as_errors": True},
    "--strict": {"strict": True},
    "--plain": {"plain": True},
    "--load-first": {"load_first": True},
    "--exact-filtering": {"exact_filtering": True},
    # These ask for what is always so, or allow what is never done.
    "-cl-kernel-arg-info": {},
    "-cl-strict-aliasing": {},
    "-cl-no-subgroup-ifp": {},
    "-g": {},
    "-Wall": {},
    "-Wextra": {},
}
_VALUED = ("-cl-std", "-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch", "--atomics")
TAKES_NEXT_WORD = frozenset({"-D", "-U", "-I", *_VALUED})  # when written with no value
_FOREIGN = re.compile(r"-cl-(nv|intel|amd|arm|qcom|ext)\b.*|-O[0-5s]|-f(no-)?bin-\w+", re.DOTALL)
_FOLDER_END = re.compile(r"""(-I\s*(?:"[^"]*(?=\\"(?:\s|$))|[^\s"']*(?=\\ +(?:-|$))))\\""")
_MACRO = re.compile(r"((?:[^\W\d]|\$)[\w$]*(?:\([\w\s,.]*\))?)(?:=(.*))?", re.DOTALL)
_WORD = re.compile(r"""(?:\\["' ]|"(?:\\"|[^"])*"|'[^']*'|[^\s"'])+|(["'])""")
_QUOTING = re.compile(r"""\\(["' ])|"((?:\\"|[^"])*)"|'([^']*)'""")


def split_options(text: str) -> list[str]:
    r"""The words of a string, without their quotes. Raises `ValueError` if a quote is left open.

    A backslash escapes only a quote or a space, so `-I a\b` and `-I \\host\c` keep theirs. One
    that ends a folder, as in `-I a\ -DX` or `-I "a b\" -DX`, escapes nothing and becomes a slash.
    """
    text = _FOLDER_END.sub(r"\1/", text)
    words = list(_WORD.finditer(text))
    if any(word[1] for word in words):
        raise ValueError("no closing quotation")
    return [_QUOTING.sub(_unquoted, word[0]) for word in words]


def _unquoted(quoting: re.Match[str]) -> str:
    escaped, double, single = quoting.groups("")
    return escaped + re.sub(r'\\"', '"', double) + single


def parse_options(options: str | Sequence[str]) -> tuple[Options, list[Diagnostic]]:
    """The options, and the warnings about them. Raises `CompileError`."""
    reader = _Reader(options)
    while reader.words:
        reader.read(reader.take())
    reader.fields.setdefault("uniform_work_group_size", reader.fields.get("version", 120) < 200)
    result = Options(
        tuple(reader.macros), tuple(reader.folders), silenced=frozenset(reader.silenced)
    )
    result = replace(result, **reader.fields)
    diagnostics = [
        replace(found, severity=severity)
        for found in reader.found
        if (severity := result.severity_of(found.name) if found.name else "error")
    ]
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise CompileError(diagnostics)
    return result, diagnostics


def as_flags(options: Options, *, include_dirs: bool = True) -> list[str]:
    """The shortest list of flags that `parse_options` reads as these options."""
    flags = [f"-U{name}" if body is None else f"-D{name}={body}" for name, body in options.macros]
    flags += [f"-I{folder}" for folder in options.include_dirs if include_dirs]
    said = Options(uniform_work_group_size=options.version < 200)
    if options.version_given:
        flags += [f"-cl-std={name}" for name in _VERSIONS if _VERSIONS[name] == options.version]
    for flag, fields in _SWITCHES.items():
        changed = replace(said, **fields)  # type: ignore[arg-type]
        if changed != said and all(getattr(options, key) == fields[key] for key in fields):
            flags.append(flag)
            said = changed
    if options.max_registers:
        flags.append(f"-cl-nv-maxrregcount={options.max_registers}")
    if options.atomics != said.atomics:
        flags.append(f"--atomics={options.atomics}")
    return flags + [f"-Wno-{name}" for name in sorted(options.silenced)]


class _Reader:
    def __init__(self, options: str | Sequence[str]) -> None:
        self.macros: list[tuple[str, str | None]] = []
        self.folders: list[str] = []
        self.silenced: set[str] = set()
        self.fields: dict[str, Any] = {}
        self.found: list[Diagnostic] = []
        self.start = self.end = 0  # of the last word in `text`
        if isinstance(options, str):
            self.text = options
            words = self._split(options)
        elif isinstance(options, Sequence) and all(isinstance(word, str) for word in options):
            self.text, words = " ".join(options), list(options)
        else:
            self.text, words = "", []
            self.report(f"options must be a string or a list of strings, not {options!r}")
        self.words = [word for word in reversed(words) if word]

    def _split(self, options: str) -> list[str]:
        try:
            return split_options(options)
        except ValueError as error:
            self.report(f"cannot split the options into words: {error}")
            return []

    def take(self) -> str:
        word = self.words.pop()
        if (start := self.text.find(word, self.end)) >= 0:
            self.start, self.end = start, start + len(word)
        return word

    def report(self, message: str, warning: str = "") -> None:
        line = printable(self.text.replace("\n", " "))
        self.found.append(
            Diagnostic("error", printable(message), COMMAND_LINE, 1, self.start + 1, line, warning)
        )

    def read(self, word: str) -> None:
        name, _, value = word.partition("=")
        if word in _SWITCHES:
            self.fields |= _SWITCHES[word]
        elif word[:2] in ("-D", "-U", "-I"):
            self._with_value(word[:2], word[2:].lstrip())
        elif name in _VALUED:
            self._with_value(name, value)
        elif word.startswith("-Wno-"):
            self.silenced.add(word[5:])
            if word[5:] not in WARNINGS:
                hint = did_you_mean(word[5:], WARNINGS)
                self.report(f"there is no warning '{word[5:]}'{hint}", "ignored-option")
        elif name == "-cl-ext" and "-" in value:
            self.report("extensions cannot be switched off; -U NAME hides one from the program")
        elif _FOREIGN.fullmatch(word):
            self._ignore(word)
        elif word.startswith("-") and len(parts := self._split(word)) > 1:
            self.words += reversed(parts)  # a list may hold "-cl-std=CL2.0 -w" as one item
        else:
            hint = did_you_mean(name, [*_SWITCHES, *_VALUED])
            self.report(f"unknown option '{word}'{hint}")

    def _ignore(self, option: str) -> None:
        self.report(f"option '{option}' is for another compiler and is ignored", "ignored-option")

    def _with_value(self, option: str, value: str) -> None:
        if not value and not self.words:
            self.report(f"option '{option}' needs a value")
            return
        value = value or self.take()
        match option:
            case "-I":
                self.folders.append(value)
            case "-D" | "-U":
                self._macro(option, value)
            case "-cl-std" if value.upper() in _VERSIONS:
                self.fields |= {"version": _VERSIONS[value.upper()], "version_given": True}
            case "-cl-std":
                self.report(f"-cl-std={value} is not supported; there are {', '.join(_VERSIONS)}")
            case "--atomics" if value in ("native", "cas"):
                self.fields["atomics"] = value
            case "--atomics":
                self.report(f"--atomics is 'native' or 'cas', not '{value}'")
            case "-cl-nv-maxrregcount" if re.fullmatch("[0-9]{1,4}", value):
                self.fields["max_registers"] = int(value) or None
            case "-cl-nv-maxrregcount":
                self.report(f"{option} takes a number of registers, not '{value}'")
            case "-cl-nv-opt-level" if value == "0":
                self.fields["optimize"] = False
            case _:
                self._ignore(f"{option}={value}")

    def _macro(self, option: str, value: str) -> None:
        parts = _MACRO.fullmatch(value)
        if not parts or (option == "-U" and not value.replace("$", "_").isidentifier()):
            form = "NAME or NAME=VALUE" if option == "-D" else "a macro's name"
            self.report(f"{option} takes {form}, not '{value}'")
        elif option == "-U":
            self.macros.append((value, None))
        else:
            self.macros.append((parts[1], "1" if parts[2] is None else parts[2]))
