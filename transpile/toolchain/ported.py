"""`--use OUT`: a checked program goes in, and a launch plan for its file in OUT comes out.

`CL2CUDA_USE` names the folder. The file may have been edited in any way that keeps its kernels'
parameters. So its plan keeps nothing else that was learnt from the source: every buffer may be
written, groups are as the launch asks, and all kernels are one module, which is never tuned.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from ..frontend import deep_recursion
from ..frontend.preprocess.predefined import predefined
from ..frontend.preprocess.preprocessor import preprocess
from ..language.diagnostics import Reporter
from ..language.errors import Error
from ..language.option_parser import as_flags, parse_options
from ..language.options import Options
from ..launch.plan import Module, Outline
from ..launch.signature import Kind, Parameter, Signature
from . import cache
from .compiler import Compiler
from .manifest import (
    RANDOM_LINE,
    Identity,
    Manifest,
    PortedConfiguration,
    identify,
    read_manifests,
    serves,
)
from .ported_file import FileError, compile_file
from .recipe import Recipe

FOLDER_VARIABLE = "CL2CUDA_USE"
LOG_VARIABLE = "CL2CUDA_USE_LOG"  # a file that takes the place of standard error

_NAMED_KERNELS = 3  # of a program, in a message
_LOCAL_ALIGNMENT = 16  # that of CUDA's widest access


class Use(NamedTuple):
    """Where the code of one program came from."""

    program: str
    file: str | None  # None if it was translated
    reason: str = ""

    def __str__(self) -> str:
        how = f"using {self.file}" if self.file else f"translated, as {self.reason}"
        return f"{self.program}: {how}"


def targets(folder: Path) -> list[str]:
    """Those that a folder was ported for. Raises `Error` if there is none."""
    return list(read_manifests(folder))


@contextmanager
def using(folder: Path) -> Iterator[Callable[[], list[Use]]]:
    """Processes that start meanwhile use the folder. The function tells what they have found."""
    targets(folder)
    before = {name: os.environ.get(name) for name in (FOLDER_VARIABLE, LOG_VARIABLE)}
    with NamedTemporaryFile(prefix="cl2cuda-") as log:
        os.environ.update({FOLDER_VARIABLE: str(folder.absolute()), LOG_VARIABLE: log.name})
        try:
            lines = Path(log.name).read_text
            yield lambda: [Use(*json.loads(line)) for line in dict.fromkeys(lines().splitlines())]
        finally:
            for name, value in before.items():
                os.environ.pop(name, None)
                os.environ.update({name: value} if value else {})


def find_ported(recipe: Recipe, outline: Outline) -> Ported | None:
    """None if no folder is in use, or if it has nothing for this program."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)) or not outline.kernels:
        return None
    program = Ported(Path(folder), recipe, outline)
    if any(map(program.match, program.manifests.values())):
        return program
    program.tell_why_not(*program.manifests.values())
    return None


class Ported:
    def __init__(self, folder: Path, recipe: Recipe, outline: Outline) -> None:
        self.folder, self.manifests = folder, read_manifests(folder)
        self._source = outline
        self._units = recipe.units or (recipe,)
        self._unit_options = [parse_options(unit.options)[0] for unit in self._units]
        self._options = self._unit_options[0]
        self._identity = self._identify()
        self.outline = replace(
            outline,
            key=os.urandom(32).hex(),  # so that no module is ever found under it
            kernels={name: _editable(kernel) for name, kernel in outline.kernels.items()},
            specialized=False,
            has_state=True,
        )

    def module(self, compiler: Compiler) -> Module | None:
        """None if the file turns out not to serve these options, so that it must be translated."""
        if not (manifest := self.manifests.get(compiler.target)):
            has, device = ("C", "a GPU") if compiler.target == "cuda" else ("CUDA", "the CPU")
            raise _told(
                Error(
                    f"{self.folder} holds {has}, which does not run on {device}; choose another "
                    f"device, or port with --target {compiler.target}"
                )
            )
        if not (found := self.match(manifest)):
            self.tell_why_not(manifest)
            return None
        named = found.identity.tokens == self._identity.tokens
        path, kernels = self.folder / found.output, self._source.kernels
        if not named:
            own = {name: found.kernels[name] for name in kernels}
            found = replace(found, defines=as_flags(Options(self._options.macros)), kernels=own)
        try:
            module = compile_file(compiler, self.folder, found, kernels, manifest.unmerged)
        except Error as error:
            if named or not (isinstance(error, FileError) and error.refusal):
                raise _told(error) from None
            self._tell(None, f"{path} does not serve {self._shown_options}: {error.refusal}")
            return None
        self._tell(str(path))
        return module

    def match(self, manifest: Manifest) -> PortedConfiguration | None:
        """The nearest configuration of a file that may serve. Copies of a source go by name."""
        flags, own = set(as_flags(self._options, include_dirs=False)), self._identity
        last = self._units[-1]
        path = last.filename if isinstance(last.source, str) else last.source
        words = set(re.split(r"\W", str(path)))

        def nearness(one: PortedConfiguration) -> tuple[bool, int, int]:
            alike = len(words.intersection(re.split(r"\W", one.output)))
            return one.identity.tokens == own.tokens, -len(flags ^ set(one.options)), alike

        usable = (
            one
            for one in manifest.configurations
            if one.identity.tokens == own.tokens or self._may_follow(one, manifest)
            if all(serves(parse_options(one.options)[0], asked) for asked in self._unit_options)
        )
        return max(usable, key=nearness, default=None)

    def tell_why_not(self, *manifests: Manifest) -> None:
        every = [one for manifest in manifests for one in manifest.configurations]
        reason = f"{self.folder} has no such program"
        if same := [one for one in every if self._has_the_text_of(one, every)]:
            reason = f"{self.folder / same[0].output} does not serve {self._shown_options}"
        elif alike := [one for one in every if one.kernels.keys() & self._source.kernels.keys()]:
            path = self.folder / alike[0].output
            reason = f"its text is not that of {path}: if it has changed since, port again"
        self._tell(None, reason)

    def _has_the_text_of(self, one: PortedConfiguration, every: list[PortedConfiguration]) -> bool:
        own = self._identity
        if one.identity.tokens == own.tokens or one.identity.text != own.text:
            return one.identity.tokens == own.tokens
        read = {header for c in every if c.output == one.output for header in c.identity.headers}
        return read.issuperset(own.headers)

    def _may_follow(self, one: PortedConfiguration, manifest: Manifest) -> bool:
        """Whether its file takes this program's macros, or else refuses them with `#error`."""
        defined = {name for name, body in dict(self._options.macros).items() if body is not None}
        if one.required is None or len(self._units) > 1 or not defined.issuperset(one.required):
            return False
        return (
            self._has_the_text_of(one, manifest.configurations)
            and one.kernels.keys() >= self._source.kernels.keys()
            and predefined(parse_options(one.options)[0]) == predefined(self._options)
        )

    @property
    def _shown_options(self) -> str:
        flags = as_flags(self._options, include_dirs=False)
        return f"the options '{' '.join(f for f in flags if '__OPENCL_VERSION__' not in f)}'"

    def _identify(self) -> Identity:
        name = cache.key("identity", self._source.key)
        if found := cache.fetch(name):
            return Identity(**json.loads(found))
        units = []
        for unit, options in zip(self._units, self._unit_options, strict=True):
            source = unit.source
            if isinstance(source, str):
                source = RANDOM_LINE.sub("", source)
            with deep_recursion():
                reporter = Reporter(options)
                units.append(preprocess(source, unit.filename, options, reporter, files=unit.files))
        identity = identify(units)
        cache.store(name, json.dumps(asdict(identity)).encode())
        return identity

    def _tell(self, file: str | None, reason: str = "") -> None:
        names = list(self._source.kernels)
        more = f" and {len(names) - _NAMED_KERNELS} more" if len(names) > _NAMED_KERNELS else ""
        use = Use(", ".join(names[:_NAMED_KERNELS]) + more, file, reason)
        if log := os.environ.get(LOG_VARIABLE):
            with open(log, "a", encoding="ascii") as stream:
                stream.write(json.dumps(use) + "\n")
        else:
            _say(str(use))


def _editable(kernel: Signature) -> Signature:
    def parameter(own: Parameter) -> Parameter:
        if own.kind in (Kind.VALUE, Kind.SAMPLER):
            return own
        least = _LOCAL_ALIGNMENT if own.kind == Kind.LOCAL else 1
        return replace(own, reads=True, writes=True, alignment=max(own.alignment, least))

    parameters = tuple(map(parameter, kernel.parameters))
    return replace(kernel, parameters=parameters, cooperative=True, regroupable=False, prints=True)


def _told(error: Error) -> Error:
    """Applications often drop the message of a failed launch, and take another path."""
    if os.environ.get(LOG_VARIABLE):
        return error
    _say(f"error: {error}")
    return Error(str(error).partition(":\n")[0])


_said: set[str] = set()


def _say(text: str) -> None:
    if text not in _said:
        _said.add(text)
        with suppress(OSError):
            print(f"cl2cuda: {text}", file=sys.stderr, flush=True)
