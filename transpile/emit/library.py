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
| `formats_known` | whether the kernel sets its images' formats to constants |
"""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Hashable
from typing import Any

from ..language import constants, types
from ..language.builtins import Overload, exact_overload
from ..language.classes import frozen
from ..language.options import Options
from ..language.types import Atomic, Handle, ImageType, Numeric, Pointer, Scalar, Type, Vector
from ..launch.schedule import Specialization
from . import literals
from .dialect import Dialect
from .reserved import is_taken_at_file_scope, is_taken_everywhere

_KEYWORDS = frozenset({"bool", "char", "short", "int", "long", "float", "double"})


@frozen
class Helper:
    name: str
    code: str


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
            "options": options,
            "constants": constants,
            "infinity": math.inf,
            "formats_known": bool(variant and variant.facts.formats),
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
                plain = self.dialect.overloads and type_.width > 4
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

    def use(self, entry: str, *parameters: Hashable, name: str = "") -> str:
        """Defines a helper, once, and returns its name: by default `cl_macro_parameters`."""
        key = (entry, parameters, name)
        if key not in self._known:
            file, _, macro = entry.partition(".")
            name = self._known[key] = name or f"cl_{macro}{suffix(parameters)}"
            code = self.render(file, macro, name, *parameters)
            if code is None:
                raise LookupError(f"no template entry {entry}")
            if code:
                self.helpers.append(Helper(name, code))
        return self._known[key]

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
        key = (overload.name, suffix(overload.parameters), len(overload.parameters))
        if key not in self._known:
            body = self._body(overload)
            if ";" in body:
                name = self._name(overload)
                code = self.render("vectors", "builtin", name, overload, body)
                self.helpers.append(Helper(name, code or ""))
                body = name
            self._known[key] = body
        return self._known[key]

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
        """In CUDA, OpenCL's own name wherever C++ cannot take it for another function."""
        name, parameters = overload.name, overload.parameters
        promoted = any(isinstance(p, Scalar) and p.bits < 32 for p in parameters)
        vectors = any(isinstance(p, Vector) for p in parameters)
        rare_image = any(  # all images have one C++ type, so only one kind can have the name
            isinstance(p, ImageType) and (p.kind != "2d" or p.access == "read_write")
            for p in parameters
        )
        if not self.dialect.overloads or rare_image or (promoted and not vectors):
            return f"cl_{name}{suffix(parameters)}"
        taken = is_taken_everywhere(name) if vectors else is_taken_at_file_scope(name)
        return f"cl_{name}" if taken else name

    def _module(self, path: str) -> Any:
        if path not in self._modules:
            from .environment import find_template

            template = find_template(path)
            self._modules[path] = template and template.make_module(self._globals)
        return self._modules[path]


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
