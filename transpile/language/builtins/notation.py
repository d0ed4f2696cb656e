"""The notation of the built-in table: takes prototypes, and gives rows and their overloads.

    gentype fmax(gentype x, sgentype y)    float2 fmax(float2, float), half3 fmax(half3, half), ...

A row is a prototype, as in the specification. It stands for one overload per element type and
width of its family, with these words replaced:

| Word | Stands for |
| --- | --- |
| `gentype`, `sgentype` | the type, and its element |
| `igentype`, `ugentype` | the signed and unsigned integer types of the same shape |
| `booltype` | `int` for a scalar; `igentype` for a vector, with -1 for true |
| `widetype` | the integer type with elements twice as large |
| `intn`, `floatn`, ... | that element at the row's width |
| `gentypem`, `ugentypem` | the same at a second width, of 2, 4, 8 or 16 |
| `desttype` | the type in the function's name |
| `atomictype` | `atomic_int` and its like |
| `image`, `imagecoord`, ... | see `_image_word` |

A pointer that names no address space points to the generic one, which here accepts all but
`__constant`, in every version; one to `const` accepts that too. In a name, `{n}` is the width,
`{type}` any type, `{sat}` an optional `_sat` and `{round}` an optional rounding mode.

Words in square brackets after a prototype name its `Operation` and its `Cost`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import product
from typing import Any, TypeVar

from .. import types
from ..classes import frozen, node
from ..types import Atomic, ImageType, Numeric, Pointer, Scalar, Space, Type, vector_of
from .traits import AtomicOperation, Collective, Cost, Operation, Query, Trait

ROUNDINGS = ("rte", "rtz", "rtp", "rtn")
_NAMED = types.NAMED | types.NAMED_SINCE_2_0
_DESTINATIONS: dict[str, Numeric] = {
    **{scalar.name: scalar for scalar in (*types.INTEGERS, *types.FLOATS)},
    **types.VECTORS,
}
_POINTER_SIZED: dict[str, Numeric] = {  # these have an `as_` function, and no `convert_`
    **dict.fromkeys(("size_t", "uintptr_t"), types.ULONG),
    **dict.fromkeys(("ptrdiff_t", "intptr_t"), types.LONG),
}
_PROTOTYPE = re.compile(r"(.*?[ *])([\w{}]+)\((.*)\)")
_TAGS: dict[str, tuple[str, Any]] = {
    **{operation.name: ("operation", operation) for operation in Operation},
    **{cost.name: ("cost", cost) for cost in Cost},
}
_T = TypeVar("_T")


@node
class Builtin:
    """One row of the table."""

    family: str  # names the template file
    prototype: str
    elements: tuple[Scalar, ...]
    widths: tuple[int, ...]
    traits: Trait = Trait.NONE
    operation: Operation = Operation.OTHER
    cost: Cost = Cost.CHEAP
    query: Query | None = None  # of a work-item function, whose parameter, if any, is the dimension
    atomic: AtomicOperation | None = None
    collective: Collective | None = None
    aligned: bool = False  # `p` is aligned to the whole vector, and 3 lanes take the room of 4
    lanewise: bool = False  # the vector forms apply the scalar form to each lane
    via_float: bool = False  # the `half` form is the `float` form, rounded
    version: int = 100  # the first -cl-std that has it
    extension: str = ""  # needed, unless it is core in the chosen version
    nonstandard: bool = False  # real compilers accept it; the specification does not
    entry: str = ""  # the template entry, where it is not the function's name
    images: tuple[ImageType, ...] = ()

    @property
    def uses_sub_groups(self) -> bool:
        """Whether what it does depends on the size of a sub-group."""
        if self.query:
            return "sub_group" in self.query.value
        return self.family in ("sub_group", "ballot_bits", "blocks")

    @property
    def pattern(self) -> str:
        return self.prototype.partition("(")[0].rpartition(" ")[2].lstrip("*")


@frozen
class Spelling:
    """One name that a row's pattern matches, and what the name says."""

    name: str
    width: int | None = None
    destination: Numeric | None = None
    saturate: bool = False
    rounding: str = ""


@frozen
class Overload:
    name: str
    result: Type
    parameters: tuple[Type, ...]
    parameter_names: tuple[str, ...] = field(compare=False)
    gentype: Numeric = field(compare=False)
    row: Builtin = field(compare=False, repr=False)
    saturate: bool = field(default=False, compare=False)
    rounding: str = field(default="", compare=False)
    variadic: bool = field(default=False, compare=False)

    @property
    def entry(self) -> str:
        """The name of its template entry: `vload` for `vload4`."""
        return self.row.entry or self.row.pattern.partition("{")[0].rstrip("_")

    @property
    def cost(self) -> Cost:
        """Its row's cost, with `SERIAL_IF_WIDE` decided."""
        element = self.gentype.element
        if self.row.cost != Cost.SERIAL_IF_WIDE:
            return self.row.cost
        if element.bits == 64:
            return Cost.SERIAL
        return Cost.HEAVY if element.floating else Cost.CHEAP

    def named(self, arguments: Sequence[_T]) -> dict[str, _T]:
        """The arguments of a call, by the names of their parameters."""
        return dict(zip(self.parameter_names, arguments, strict=False))

    def __str__(self) -> str:
        return f"{self.result} {self.name}({', '.join(map(str, self.parameters))})"


def spellings(row: Builtin) -> Iterator[Spelling]:
    pattern = row.pattern
    destinations = _DESTINATIONS if row.lanewise else _DESTINATIONS | _POINTER_SIZED
    for width, (word, destination), sat, rounding in product(
        row.widths if "{n}" in pattern else [None],
        destinations.items() if "{type}" in pattern else [("", None)],
        ["", "_sat"] if "{sat}" in pattern else [""],
        ["", *ROUNDINGS] if "{round}" in pattern else [""],
    ):
        if not (sat and destination and destination.element.floating):
            name = pattern.format(
                n=width if width != 1 else "",
                type=word,
                sat=sat,
                round=rounding and f"_{rounding}",
            )
            yield Spelling(name, width, destination, bool(sat), rounding)


def expand(row: Builtin, spelling: Spelling) -> Iterator[Overload]:
    """The overloads that a row gives one of its names."""
    match = _PROTOTYPE.fullmatch(row.prototype)
    assert match, row.prototype
    written = [text for text in match[3].split(", ") if text not in ("", "...")]
    split = [re.split(r"(\w+)$", text)[:2] for text in written]
    for element, width, second, image in product(
        row.elements,
        [spelling.width] if spelling.width else row.widths,
        (2, 4, 8, 16) if "gentypem" in row.prototype else [1],
        row.images or [None],
    ):
        binding = _Binding(vector_of(element, width), second, spelling.destination, image)
        if destination := spelling.destination:
            reinterprets = not row.lanewise
            if (
                binding.gentype.size != destination.size
                if reinterprets
                else width != destination.width
            ):
                continue
        yield Overload(
            spelling.name,
            binding.read(match[1]),
            tuple(binding.read(text) for text, _ in split),
            tuple(name for _, name in split),
            binding.gentype,
            row,
            spelling.saturate,
            spelling.rounding,
            variadic=match[3].endswith("..."),
        )


@frozen
class _Binding:
    gentype: Numeric
    second_width: int
    destination: Numeric | None
    image: ImageType | None

    def read(self, text: str) -> Type:
        *qualifiers, word = text.replace("*", " ").split()
        base = self._word(word)
        if "*" not in text:
            return base
        space = next((Space(q) for q in qualifiers if q in tuple(Space)), Space.GENERIC)
        const, volatile = "const" in qualifiers, "volatile" in qualifiers
        return Pointer(base.qualified(const=const, volatile=volatile, space=space))

    def _word(self, word: str) -> Type:
        gentype = self.gentype
        element, width = gentype.element, gentype.width
        match word:
            case "gentype":
                return gentype
            case "sgentype":
                return element
            case "igentype" | "ugentype":
                return types.integer_like(gentype, signed=word == "igentype")
            case "booltype":
                return types.INT if width == 1 else types.integer_like(gentype, signed=True)
            case "widetype":
                alike = (other for other in types.INTEGERS if other.signed == element.signed)
                return vector_of(next(t for t in alike if t.bits == 2 * element.bits), width)
            case "gentypem":
                return vector_of(element, self.second_width)
            case "ugentypem":
                return types.integer_like(vector_of(element, self.second_width), signed=False)
            case "atomictype":
                return Atomic(element)
            case "desttype" if self.destination:
                return self.destination
        if self.image and word.startswith("image"):
            return _image_word(word, self.image)
        if word.endswith("n") and word[:-1] in types.SCALARS:
            return vector_of(types.SCALARS[word[:-1]], width)
        return _NAMED[word]


def _image_word(word: str, image: ImageType) -> Type:
    """`image` itself, its integer `imagecoord` or float `imagecoordf`, or its `imagedim`."""
    width = {"1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 4, "3d": 4}[image.kind]
    return {
        "image": image,
        "imagecoord": vector_of(types.INT, width),
        "imagecoordf": vector_of(types.FLOAT, width),
        "imagedim": vector_of(types.INT, 4 if image.kind == "3d" else 2),
    }[word]


ALL_WIDTHS = (1, *types.WIDTHS)
NUMBERS = (*types.INTEGERS, *types.FLOATS)


def family(
    name: str,
    prototypes: str,
    elements: tuple[Scalar, ...] = (types.INT,),
    widths: tuple[int, ...] = (1,),
    **properties: Any,
) -> list[Builtin]:
    """Rows from one prototype a line. `f|g` in place of a name gives a row for each."""
    found = []
    for line in re.sub(r"\|\n\s*", "|", prototypes).strip().splitlines():
        line, _, tags = line.strip().removesuffix("]").partition(" [")
        own = properties | dict(_TAGS[tag] for tag in tags.split())
        head, _, parameters = line.partition("(")
        cut = max(head.rfind(" "), head.rfind("*")) + 1
        for pattern in head[cut:].split("|"):
            prototype = f"{head[:cut]}{pattern}({parameters}"
            found.append(Builtin(name, prototype, elements, widths, **own))
    return found
