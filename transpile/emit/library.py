"""The helper functions and types of one generated file, made from templates as they are asked for.

An entry `file.macro` is a Jinja2 macro in `templates/TARGET/file.j2` or, if that has none or it
renders nothing, in `templates/shared/file.j2`. There are two kinds.

A built-in's entry is in its family's file, takes `(f, T)`, the `Overload` and its `gentype`, and
writes the function's statements, using the parameter names of the table's row. If it writes no
semicolon, its text is what to call instead: `sqrtf`, or a cast. For `name`, we try in turn:

- for a vector, `name_vector`, and then for a `lanewise` row the scalar form on each lane;
- `name_float`, `name_int` and so on, by element type;
- for `half` in a `via_float` row, the `float` form;
- `name`.

Any other entry is asked for with `use`, takes `(name, *parameters)`, and writes whole definitions.

One name and signature have one body, whatever the options, so any CUDA files can share helpers.
One that reads an option that is set, or calls one that does, is named after it: `cl_relaxed_exp`.

Templates print a `Type` as the target spells it, and have these globals:

| Global | Gives |
| --- | --- |
| `fn("fmax", T, T)` | what to call for that overload. CUDA overloads it, so pass just those types |
| `use("file.macro", *parameters)` | the name of that helper |
| `t.float4`, `vector(element, width)`, `integer_like(T, signed=...)`, `pointer(T)` | types |
| `lanes(T, "v")`, `make(T)` | `v.x`, `v.y`, ... (for a scalar, `v`); the constructor |
| `literal(value, T)` | an exact constant, which may be `infinity` |
| `include("math.h")` | nothing; the file gets that header |
| `inline`, `table` | what stands before a function, and before constant data |
| `target`, `options`, `constants` | "cuda" or "c"; the `Options`; `language.constants` |
| `formats_known` | the order and type of each image, if the kernel sets them to constants |
"""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Hashable
from typing import Any
from zlib import crc32

from ..language import constants, types
from ..language.builtins import Overload, exact_overload
from ..language.classes import frozen
from ..language.options import Options
from ..language.types import Atomic, Handle, ImageType, Numeric, Pointer, Scalar, Type, Vector
from ..launch.schedule import Specialization
from ..lower import helpers
from . import literals
from .dialect import CUDA, Dialect
from .reserved import is_taken_at_file_scope

_KEYWORDS = frozenset({"bool", "char", "short", "int", "long", "float", "double"})
_NO_RIVALS = ("any", "all", "select", "step")  # the C library's take other parameters
_OPTION_WORDS = {
    "unsafe_math": "relaxed",
    "correctly_rounded_divide_sqrt": "rounded",
    "exact_filtering": "exact",
    "atomics": "cas",
}
_REPEATABLE = re.compile(r"(//.*\n)*((typedef|extern) .*;$|#define .*$|#ifndef)")


@frozen
class Helper:
    name: str
    code: str


class _WatchedOptions:
    """The options, as templates see them. `read` gets the word for each that is not the default."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.read: set[str] = set()

    def __getattr__(self, name: str) -> object:
        value = getattr(self._options, name)
        if value != getattr(Options(), name):
            self.read.add(_OPTION_WORDS.get(name, name))
        return value


def overloaded_name(overload: Overload) -> str:
    """In CUDA, OpenCL's own name wherever C++ cannot take it for another function."""
    name, parameters = overload.name, overload.parameters
    if any(
        isinstance(p, ImageType) and (p.kind != "2d" or p.access == "read_write")
        for p in parameters
    ):  # all images have one C++ type, so only one kind can have the name
        return f"cl_{name}{suffix(parameters)}"
    is_free = name in CUDA.functions or name in _NO_RIVALS or not is_taken_at_file_scope(name)
    return name if is_free else f"cl_{name}"


def lane_name(vector: Type, lane: int) -> str:
    """The member that holds a lane. A 3-component vector's padding is `w`."""
    assert isinstance(vector, Vector)
    return "xyzw"[lane] if vector.width <= 4 else f"s{lane:x}"


class Library:
    def __init__(
        self, dialect: Dialect, options: Options, variant: Specialization | None = None
    ) -> None:
        self.dialect = dialect
        self.helpers: list[Helper] = []  # each after those that it needs
        self.headers: list[str] = []
        self._known: dict[Hashable, str] = {}
        self._options = _WatchedOptions(options)
        self._depends: dict[Hashable, set[str]] = {}  # by the keys of `_known`, on these options
        self._is_shareable = dialect.overloads and not variant
        self._modules: dict[str, Any] = {}
        self._globals = {
            "spell": self.spell,
            "fn": self.fn,
            "use": self.use,
            "make": self.make,
            "include": self.include,
            "lanes": _lanes,
            "literal": self.literal,
            "t": types.NAMED,
            "vector": types.vector_of,
            "integer_like": types.integer_like,
            "pointer": Pointer,
            "inline": dialect.inline,
            "table": dialect.table,
            "target": dialect.name,
            "options": self._options,
            "constants": constants,
            "infinity": math.inf,
            "formats_known": [known[1:] for known in variant.facts.formats] if variant else [],
        }

    def code(self) -> str:
        """The includes and every helper asked for so far."""
        includes = "\n".join(f"#include <{header}>" for header in self.headers)
        return "\n\n".join(filter(None, [includes, *(helper.code for helper in self.helpers)]))

    def names(self) -> set[str]:
        """What the helpers declare at file scope."""
        names = {helper.name for helper in self.helpers}
        return names.union(*(re.findall(r"\bcl_\w+", helper.code) for helper in self.helpers))

    def include(self, header: str) -> str:
        if header not in self.headers:
            self.headers.append(header)
        return ""

    def spell(self, type_: Type) -> str:
        """A built-in type, or a pointer to one, without its own qualifiers."""
        match type_:
            case Scalar(name) if self.dialect.scalars[name].split()[-1] in _KEYWORDS:
                return self.dialect.scalars[name]
            case Scalar(name):
                return self.use("types.scalar", type_.element, name=self.dialect.scalars[name])
            case Vector():
                if native := self.dialect.vectors.get(type_.name):
                    return native
                plain = self.dialect.overloads and not is_taken_at_file_scope(type_.name)
                name = type_.name if plain else f"cl_{type_.name}"
                return self.use("types.vector_type", types.VECTORS[type_.name], name=name)
            case Pointer(target):
                const = "const " if target.const else ""
                return f"{const}{'volatile ' if target.volatile else ''}{self.spell(target)} *"
            case Atomic(value):
                return self.spell(value)
            case ImageType():
                return self.use("types.image")
            case Handle(name):
                return self.use("types.handle", name=f"cl_{name.removesuffix('_t')}")
        return "void"

    def literal(self, value: int | float, type_: Scalar) -> str:
        """An exact constant. NVRTC has no INFINITY and no NAN, and before 12.3 no such built-in."""
        if self.dialect.name == "cuda" and type_.floating and not math.isfinite(value):
            entry = "non_finite.nan" if math.isnan(value) else "non_finite.infinity"
            name = self.use(entry, types.DOUBLE if type_.bits == 64 else types.FLOAT)
            return f"-{name}" if math.copysign(1, value) < 0 else name
        return literals.number(value, type_)

    def make(self, vector: Numeric, *parts: Type) -> str:
        """What builds a vector from these parts, by default its lanes. Empty for a scalar."""
        if isinstance(vector, Scalar):
            return ""
        vector, spelt = types.VECTORS[vector.name], self.spell(vector)
        every_lane = (vector.element,) * vector.width
        parts = tuple(part.unqualified() for part in parts) or every_lane
        name = f"make_{spelt}"
        if parts == every_lane and vector.name in self.dialect.vectors:
            return name
        if parts != every_lane and not self.dialect.overloads:
            name += "_from" + suffix(parts)
        return self.use("vectors.construct", vector, parts, name=name)

    def make_named(self, type_: Numeric, *parts: Type) -> str:
        """A function template that takes the type, which may be a scalar, and then the parts."""
        parts = tuple(part.unqualified() for part in parts)
        return self.use("vectors.named", types.NAMED[type_.name], parts, name="cl_make")

    def use(self, entry: str, *parameters: Hashable, name: str = "") -> str:
        """Defines a helper, once, and returns its name: by default `cl_macro_parameters`."""
        file, _, macro = entry.partition(".")

        def define() -> str:
            plain = self._known[key] = name or f"cl_{macro}{suffix(parameters)}"
            code = self.render(file, macro, plain, *parameters)
            if code is None:
                raise LookupError(f"no template entry {entry}")
            if (own := self._with_options(plain)) != plain:
                code = self.render(file, macro, own, *parameters)
            return self._add(own, code)

        key = (entry, parameters, name)
        return self._once(key, define)

    def named(self, callee: str | helpers.Helper | helpers.Choice) -> str:
        """The name of what a pass has asked for."""
        if isinstance(callee, helpers.Helper):
            return self.use(callee.entry, *callee.parameters, name=callee.name)
        if isinstance(callee, helpers.Choice):
            file, _, macro = callee.entry.partition(".")
            return self.render(file, macro, *callee.parameters) or ""
        return callee

    def render(self, file: str, macro: str, *arguments: object) -> str | None:
        """The text of an entry, or None if there is no such entry."""
        text = None
        for folder in (self.dialect.name, "shared"):
            if entry := getattr(self._module(f"{folder}/{file}.j2"), macro, None):
                text = textwrap.dedent(entry(*arguments)).strip()
                if text:
                    break
        return text

    def fn(self, name: str, *parameters: Type) -> str:
        return self.function(exact_overload(name, *parameters))

    def function(self, overload: Overload) -> str:
        """What to call for a built-in, with arguments of exactly its parameters' types."""

        def define() -> str:
            body = self._body(overload)
            return self._define(overload, body) if ";" in body else body

        return self._once(("function", *_signature(overload)), define)

    def overloaded(self, overload: Overload) -> str:
        """The name that a built-in has in CUDA for all its types, so that generic code keeps it."""

        def define() -> str:
            callee, name = self.function(overload), self._name(overload)
            is_basic = isinstance(overload.gentype, Scalar) and overload.gentype != types.HALF
            if callee == name or (is_basic and name in CUDA.functions):
                return name
            given = ", ".join(overload.parameter_names)
            value = f"{callee}{given}" if callee.endswith(")") else f"{callee}({given})"
            return self._define(overload, f"return {value};")

        return self._once(("overloaded", *_signature(overload)), define)

    def _once(self, key: Hashable, define: Callable[[], str]) -> str:
        """Also notes the options that the helper depends on, for those that call it."""
        options = self._options
        if key not in self._known:
            outer, options.read = options.read, set()
            self._known[key] = define()
            self._depends[key], options.read = options.read, outer
        options.read.update(self._depends.get(key, ()))
        return self._known[key]

    def _define(self, overload: Overload, body: str) -> str:
        name = self._name(overload)
        return self._add(name, self.render("vectors", "builtin", name, overload, body))

    def _add(self, name: str, code: str | None) -> str:
        """In a CUDA file each has a guard, so that several files can be one translation unit."""
        if code and self._is_shareable and not _REPEATABLE.match(code):
            word = re.sub(r"^cl_|\W", "", name).upper()
            code = self.render("types", "guarded", f"{word}_{crc32(code.encode()):08X}", code)
        if code:
            self.helpers.append(Helper(name, code))
        return name

    def _with_options(self, name: str) -> str:
        """For the helper that is being defined."""
        words = [word for word in sorted(self._options.read) if f"_{word}" not in name]
        if words and self.dialect.overloads:
            return "_".join(["cl", *words, name.removeprefix("cl_")])
        return name

    def _body(self, overload: Overload) -> str:
        row, entry, gentype = overload.row, overload.entry, overload.gentype
        values = (overload.result, *overload.parameters)
        candidates = []
        if any(isinstance(value, Vector) for value in values):
            candidates.append((row.family, f"{entry}_vector"))
            if row.lanewise:
                candidates.append(("vectors", "lanewise"))
        candidates.append((row.family, f"{entry}_{gentype.element.name}"))
        if row.via_float and gentype.element == types.HALF:
            candidates.append(("vectors", "via_float"))
        for file, macro in [*candidates, (row.family, entry)]:
            if body := self.render(file, macro, overload, gentype):
                return body
        raise LookupError(f"no template entry {row.family}.{entry} for {overload}")

    def _name(self, overload: Overload) -> str:
        if self.dialect.overloads:
            return self._with_options(overloaded_name(overload))
        return f"cl_{overload.name}{suffix(overload.parameters)}"

    def _module(self, path: str) -> Any:
        if path not in self._modules:
            from .environment import find_template

            template = find_template(path)
            self._modules[path] = template and template.make_module(self._globals)
        return self._modules[path]


def _signature(overload: Overload) -> tuple[Hashable, ...]:
    """Overloads that differ only in address spaces and qualifiers are one function."""
    return overload.name, suffix(overload.parameters), len(overload.parameters)


def _lanes(type_: Numeric, value: str) -> list[str]:
    if isinstance(type_, Scalar):
        return [value]
    return [f"{value}.{lane_name(type_, lane)}" for lane in range(type_.width)]


def suffix(parameters: tuple[object, ...]) -> str:
    """Parameters as part of a name. A run of one type is written once."""
    words: list[str] = []
    for parameter in parameters:
        match parameter:
            case Scalar() | Vector() | Handle():
                word = parameter.name.removesuffix("_t")
            case Pointer(target):
                word = suffix((target,))[1:] + "p"
            case Atomic(value):
                word = value.name
            case ImageType(kind, access):
                word = f"{kind}_rw" if access == "read_write" else kind
            case Type():
                word = "void"
            case tuple():
                word = suffix(parameter)[1:]
            case _:
                word = str(parameter)
        words.append(word)
    if len(set(words)) == 1 and isinstance(parameters[0], Type):
        del words[1:]
    return "".join(f"_{word}" for word in words if word)
