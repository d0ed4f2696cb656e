"""The manifest of a ported tree: a program and its options go in, and the file for them comes out.

`port` writes one for each target. It knows a program by hashes and never by paths, so both trees
can move, and the text that an application gives to `clBuildProgram` is found too:

- A configuration that was ported has the same preprocessed tokens, however they were joined.
- Any other has the same text and headers. Only compiling tells whether the file serves it.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..language.errors import Error
from ..language.options import Options
from ..language.preprocessed import PassageKind, Preprocessed

FORMAT_VERSION = 1
NAMES = {"cuda": ".cl2cuda-manifest-cuda.json", "c": ".cl2cuda-manifest-c.json"}

RANDOM_LINE = re.compile(r"\n*__constant int pyopencl_defeat_cache_\w+ = 0;\s*\Z")
"""What pyopencl appends to each source. It is no part of the program."""

_DIGITS = 32  # of a hash
# Fields of `Options`. The first kind shows in the tokens, or changes no result. The second allows
# something, so code that was made without it serves too. Any other must be as it was in the port.
_FREE = {
    *("macros", "include_dirs", "version", "version_given", "strict"),
    *("no_warnings", "warnings_as_errors", "silenced"),
    *("max_registers", "plain", "atomics", "load_first"),
}
_PERMISSIONS = {
    *("denorms_are_zero", "mad_enable", "no_signed_zeros", "unsafe_math", "finite_math"),
    *("fast_relaxed_math", "optimize", "uniform_work_group_size"),
}


@dataclass(frozen=True, slots=True)
class Identity:
    """The hashes of one build of a program."""

    tokens: str
    text: str
    headers: list[str]


class PortedKernel(NamedTuple):
    """The fields of a `Signature` that its file decides."""

    symbol: str
    takes_range: bool
    dynamic_local_bytes: int


@dataclass(frozen=True, slots=True)
class PortedConfiguration:
    output: str  # under the folder
    identity: Identity
    options: list[str]  # of OpenCL
    defines: list[str]  # the `-D` options that select it in the file
    flags: list[str]  # the other options of the target's compiler
    required: list[str] | None  # macros that other options must define; None if there can be none
    kernels: dict[str, PortedKernel]


@dataclass(frozen=True, slots=True)
class Manifest:
    configurations: list[PortedConfiguration]
    unmerged: list[str]  # edited files that `port` could not bring up to date

    def text(self) -> str:
        """JSON, with a line for each configuration."""
        rows = ",\n".join(json.dumps(asdict(one)) for one in self.configurations)
        head = f'"version": {FORMAT_VERSION}, "unmerged": {json.dumps(self.unmerged)}'
        return f'{{{head}, "configurations": [\n{rows}\n]}}\n'


def read_manifests(folder: Path) -> dict[str, Manifest]:
    """By target. Raises `Error` if there is none."""
    paths = {target: folder / name for target, name in NAMES.items()}
    if found := {target: _read(path) for target, path in paths.items() if os.path.exists(path)}:
        return found
    fault = f"{folder} has no manifest" if os.path.isdir(folder) else f"there is no folder {folder}"
    raise Error(f"{fault}; --use takes a folder that 'cl2cuda port' has written")


def _read(path: Path) -> Manifest:
    try:
        whole = json.loads(path.read_bytes())
        if whole["version"] > FORMAT_VERSION:
            raise Error(f"{path} has format version {whole['version']}; upgrade cl2cuda")
        for row in whole["configurations"]:
            row["identity"] = Identity(**row["identity"])
            row["kernels"] = {name: PortedKernel(*own) for name, own in row["kernels"].items()}
        configurations = [PortedConfiguration(**row) for row in whole["configurations"]]
        return Manifest(configurations, list(whole["unmerged"]))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Error(f"{path} is damaged; port again, which keeps your edits") from None


def identify(units: Sequence[Preprocessed]) -> Identity:
    mains = [main for unit in units for main in unit.mains]
    passages = (passage for unit in units for passage in unit.passages)
    read = {p.tokens[0].file for p in passages if p.kind is PassageKind.END_OF_FILE}
    return Identity(
        _hash(token.text for unit in units for token in unit.tokens),
        _hash(main.text for main in mains),
        sorted({_hash([file.text]) for file in read.difference(mains)}),
    )


def _hash(parts: Iterable[str]) -> str:
    """Blank lines do not count, as hosts put them between the files that they join."""
    text = re.sub(r"(?<!\\)\n+", "\n", "\n".join(parts)).strip("\n")
    return sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:_DIGITS]


def serves(ported: Options, asked: Options) -> bool:
    """Whether code that was made with some options is right for others, macros aside."""
    for name in {field.name for field in fields(Options)} - _FREE:
        made, wanted = getattr(ported, name), getattr(asked, name)
        if made != wanted and not (name in _PERMISSIONS and wanted):
            return False
    return True
