"""Takes a run of statements, and gives those at its start that load or store four words in a row.

    a = p[i].x; b = p[i].y; c = p[i].z; d = p[i].w;    ->    Record(p[i].x, [a, b, c, d])

Each lane then moves its 16 bytes at once, and shuffles sort the words: see `lanes.records`.
"""

from __future__ import annotations

from collections.abc import Collection

from ...analysis.variables import root_variable
from ...language import tree
from ...language.classes import frozen
from ...language.types import Scalar
from ..lower import nodes, places
from ..lower.nodes import Body, Set
from .costs import WORD_BYTES, WORDS, is_in_record, runs_alone
from .liveness import is_load


@frozen
class Record:
    first: tree.Expr  # the place of its first word
    statements: list[Set]
    stores: bool


def record_at(body: Body, registers: Collection[tree.Variable]) -> Record | None:
    """A load may leave out a word of a vector, all of which is sure to be there."""
    statements: list[Set] = []
    addresses: list[places.Address] = []
    stores = isinstance(body[0], Set) and nodes.named(body[0].target) not in registers
    for statement in body[:WORDS]:
        place = _word(statement, registers, stores=stores)
        if not (place and isinstance(statement, Set)):
            break
        address = places.address_of(place, wraps=True)
        if addresses and not _follows(address, addresses[-1]):
            break
        if (
            statements
            and statement.value.type.unqualified() != statements[0].value.type.unqualified()
        ):
            break
        statements.append(statement)
        addresses.append(address)
    if len(statements) < WORDS - (not stores):
        return None
    first = statements[0].target if stores else statements[0].value
    in_vector = isinstance(first, tree.Swizzle) and first.lanes[0] % WORDS == 0
    if len(statements) < WORDS and not (in_vector and is_in_record(first)):
        return None
    if any(nodes.named(s.target) in nodes.mentioned(first) for s in statements if not stores):
        return None
    return Record(first, statements, stores)


def _word(
    statement: tree.Stmt, registers: Collection[tree.Variable], *, stores: bool
) -> tree.Expr | None:
    if not isinstance(statement, Set):
        return None
    place = statement.target if stores else statement.value
    if not (isinstance(place.type, Scalar) and place.type.size == WORD_BYTES and is_load(place)):
        return None
    into_register = nodes.named(statement.target) in registers
    plain = into_register != stores and root_variable(place) not in registers
    return place if plain and not runs_alone(statement) else None


def _follows(address: places.Address, last: places.Address) -> bool:
    return address.offset == last.offset + WORD_BYTES and (
        places.key((address.base, address.terms)) == places.key((last.base, last.terms))
    )
