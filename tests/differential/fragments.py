"""Pieces of a random kernel: integer types, places that hold them, and text with holes.

A fragment's own text makes it well defined whatever fills its holes: it masks its indices and keeps
its divisors from zero. So the reducer may put any expression in place of another of the same type.
"""

from dataclasses import dataclass, field, replace

WIDTHS = (2, 3, 4, 8, 16)


@dataclass(frozen=True)
class Int:
    """An integer type, or a vector of one."""

    bits: int
    signed: bool
    width: int = 1

    def __str__(self):
        if self.bits == 128:
            return "long long" if self.signed else "unsigned long long"
        word = {8: "char", 16: "short", 32: "int", 64: "long"}[self.bits]
        return f"{'' if self.signed else 'u'}{word}{self.width if self.width > 1 else ''}"

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def element(self):
        return self.but(width=1)

    @property
    def promoted(self):
        """Whether arithmetic on it happens in `int`."""
        return self.width == 1 and self.bits < 32

    @property
    def wraps(self):
        return not self.signed and not self.promoted


SCALARS = [Int(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)]
INT, UINT, LONG, ULONG = SCALARS[4:]


@dataclass(eq=False)
class Code:
    parts: list  # text and other fragments
    type: Int | None = None  # of an expression
    optional: bool = False  # a statement or a definition that the reducer may try to remove

    def __str__(self):
        return "".join(map(str, self.parts))

    def walk(self):
        yield self
        for part in self.parts:
            if isinstance(part, Code):
                yield from part.walk()


def fill(template, *holes, type=None, optional=False):
    """A fragment with each `$` of the template replaced in turn."""
    first, *rest = template.split("$")
    parts = [part for pair in zip(holes, rest, strict=True) for part in pair]
    return Code([first, *parts], type, optional)


def line(template, *holes):
    return fill(template + "\n", *holes, optional=True)


@dataclass(frozen=True)
class Place:
    """An lvalue or a value that is in scope. Each `$` in its text is any `uint`."""

    text: str
    type: Int
    writable: bool = True
    private: bool = True  # a private pointer to it may be taken
    uniform: bool = False  # never written, and the same throughout the group


@dataclass(frozen=True)
class Record:
    name: str
    members: tuple  # places, whose text follows the record's and a dot
    layout: tuple  # the types of the initialiser: an Int, or a tuple of the same

    def places(self, prefix):
        return [replace(member, text=prefix + member.text) for member in self.members]


@dataclass(frozen=True)
class Function:
    name: str
    result: Int
    parameters: tuple


@dataclass
class Scope:
    places: list = field(default_factory=list)
    records: list = field(default_factory=list)  # pairs of an lvalue and its Record
    exits: tuple = ()  # the jumps that may be taken here. `$` is a value of type `result`
    result: Int = ULONG
    in_kernel: bool = False
    together: bool = False  # the whole group gets here, so a barrier may
    agreed: bool = False  # every value must be the same throughout the group

    def inner(self, **changes):
        return replace(self, places=[*self.places], records=[*self.records], **changes)

    def uniform(self):
        return Scope([place for place in self.places if place.uniform], agreed=True)
