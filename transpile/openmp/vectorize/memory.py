"""Takes a load or a store in lanes, and writes it so that the C compiler sees how addresses lie.

An address with a stride becomes a scalar pointer indexed by the lane. One that is only likely to
have a stride is checked as the code runs. Any other is a gather or a scatter from one base.

A compiler may reorder the accesses of one `omp simd` loop, so a loop ends between a store and any
later access that may touch the same memory.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from ...analysis.variables import root_variable
from ...language import tree
from ...language.classes import frozen
from ...language.types import INT, LONG, UCHAR, VOID, Array, Pointer, Space, Type
from ...language.walk import map_children
from ...lower.rewrites import converted, is_packed
from ..lower import nodes, places
from ..lower.components import zero
from ..lower.nodes import Body, Branch, Set, assign, binary, element, number, read
from ..lower.places import Address
from .costs import INTERLEAVED, WORD_BYTES, WORDS
from .fusion import Kind, LoopBuilder, Member
from .records import Record
from .strides import Strides

_AHEAD_BYTES = 128  # two cache lines
_AHEAD_OF_PAUSES = 2048  # bytes; nearer lines would not arrive in time


@frozen
class _Access:
    """A load into a variable, or a store of one, in the lanes of a mask."""

    variable: tree.Variable
    mask: tree.Variable | None
    stores: bool

    def add(
        self, builder: LoopBuilder, place: tree.Expr, kind: Kind, member: Member | None = None
    ) -> None:
        own, mask = self.variable, self.mask
        plain = Set(place, read(own)) if self.stores else assign(own, place)
        if self.stores and (kind == Kind.SERIAL or (mask and kind == Kind.APART)):
            builder.one_by_one(plain, mask, member)
        elif mask:
            idle: Body = [] if self.stores else [assign(own, zero(own.type))]
            builder.add(Branch(read(mask), [plain], idle), kind, member)
        else:
            builder.add(plain, kind, member)


class Roots:
    """Which objects pointers point into. None stands for any."""

    def __init__(self, body: Body, separate: Mapping[tree.Variable, Hashable]) -> None:
        """Pointers that have different values in `separate` never point into the same object."""
        self._known: dict[tree.Variable, Hashable] = dict(separate)
        flows = [
            (target, statement.value)
            for statement in nodes.statements(body)
            if isinstance(statement, Set) and isinstance(statement.target.type, Pointer)
            if (target := nodes.named(statement.target))
        ]
        before = None
        while before != self._known:
            before = dict(self._known)
            for target, value in flows:
                root = self.of(places.pointing(value))
                self._known[target] = root if self._known.get(target, root) == root else None

    def of(self, address: Address) -> Hashable:
        if isinstance(address.base, tree.AddressOf):
            return root_variable(address.base.operand)
        pointer = nodes.named(address.base)
        return self._known.get(pointer) if pointer else None


@frozen
class _Store:
    root: Hashable
    record: Hashable = None


class Memory:
    def __init__(
        self,
        strides: Strides,
        likely: Strides,
        builder: LoopBuilder,
        roots: Roots,
        *,
        large_targets: bool,
        short_rows: bool,
        pausing: bool,
    ) -> None:
        """`pausing` lanes load in bursts, between which the processor fetches nothing ahead."""
        self._large_targets, self._pausing = large_targets, pausing
        self.jumping = short_rows  # consecutive accesses of one statement may lie far apart
        self._strides, self._likely, self._builder, self._roots = strides, likely, builder, roots
        self._stores: list[_Store] = []  # of the open loop
        self._starts: dict[Hashable, tree.Variable] = {}
        self._flushes = 0
        self.scattered = False  # some access is neither contiguous nor the same for all lanes

    def origin(self, expr: tree.Expr) -> tree.Expr:
        """The value in the first lane of an expression that has a stride."""
        strides = self._strides
        if strides.of(expr) == 0:
            return expr
        if isinstance(expr.type, Pointer) and not isinstance(expr, tree.Name | tree.Conditional):
            address = places.pointing(expr)
            return _as(self._start(address, address.offset, short=False), expr.type.target)
        if variable := nodes.named(expr):
            known = self._builder.origins.get(variable)
            return known or read(self._builder.origin_of(variable))
        return map_children(expr, self.origin)

    def before_load(self, place: tree.Expr) -> None:
        self._order(self._whole(places.address_of(place)))

    def after(self, statement: tree.Stmt) -> None:
        """Notes what a statement that runs lane by lane may write."""
        self._refresh()
        for inner in nodes.statements([statement]):
            call = nodes.call_of(inner)
            if isinstance(call, nodes.Update):
                self._stores.append(self._whole(places.pointing(call.arguments[0])))
            elif isinstance(inner, nodes.Clear) or (call and nodes.acts(call)):
                self._stores.append(_Store(None))
            if isinstance(inner, Set) and not self._strides.live.target(inner):
                self._stores.append(self._whole(places.address_of(inner.target)))

    def prefetch(self, statement: tree.Stmt) -> None:
        """An atomic waits for its own cache miss, so the lanes first ask for all their lines."""
        call = nodes.call_of(statement)
        if isinstance(call, nodes.Update) and call.manner != "local" and self._large_targets:
            hint = nodes.Helper("lanes.prefetch", (), call.arguments[:1], type=VOID)
            self._builder.add(nodes.Do(hint), Kind.APART)

    def load(self, place: tree.Expr, mask: tree.Variable | None) -> tree.Expr:
        self.before_load(place)
        loaded = self._builder.fresh("loaded", place.type)
        self._access(place, _Access(loaded, mask, stores=False))
        return read(loaded)

    def store(self, place: tree.Expr, value: tree.Expr, mask: tree.Variable | None) -> None:
        self._access(place, _Access(self._builder.varying("stored", value), mask, stores=True))

    def suits(self, record: Record, mask: tree.Variable | None) -> bool:
        """The C compiler does as well by itself on records that lie side by side."""
        place, strides = record.first, self._strides
        stride, base = strides.of_place(place), places.address_of(place).base
        if stride == 0 or strides.of(base) is None or not strides.is_short(place.type):
            return False
        size = WORDS * WORD_BYTES
        return bool(mask) or stride not in (size, 2 * size)

    def move(self, record: Record, words: list[tree.Variable], mask: tree.Variable | None) -> None:
        builder, address = self._builder, places.address_of(record.first, wraps=True)
        start, index = self._start_and_index(address, record.first.type)
        assert isinstance(start.type, Pointer)
        lanes = map(builder.pointer, [index, *([mask] if mask else []), *words])
        of = "scatter" if record.stores else "gather", bool(mask), start.type.target.size
        call = nodes.helper(
            "lanes.records", VOID, read(start), *lanes, number(builder.width), of=of
        )
        builder.control(nodes.Do(call))
        self.scattered |= self._likely.of_place(record.first) is None

    def _read_ahead(self, start: tree.Variable, type_: Type, stride: int) -> None:
        least = _AHEAD_BYTES if self.jumping else _AHEAD_OF_PAUSES if self._pausing else 0
        if least and type_.space == Space.GLOBAL and 0 < stride <= WORDS * WORD_BYTES:
            span = stride * self._builder.width
            ahead = number(max(span, least)), number(span)
            self._builder.hint(nodes.helper("lanes.read_ahead", VOID, read(start), *ahead))

    def _whole(self, address: Address) -> _Store:
        return _Store(self._roots.of(address))

    def _refresh(self) -> None:
        if self._flushes != self._builder.flushes:
            self._flushes = self._builder.flushes
            self._stores.clear()
            self._starts.clear()

    def _order(self, access: _Store) -> None:
        """Ends the open loop, if it has a store that must come before this access."""
        self._refresh()
        for store in self._stores:
            overlaps = store.root is None or access.root is None or store.root == access.root
            if overlaps and (access.record is None or access.record != store.record):
                self._builder.flush()
                self._refresh()
                return

    def _access(self, place: tree.Expr, access: _Access) -> None:
        builder, type_, stores = self._builder, place.type, access.stores
        stride, size = self._strides.of_place(place), type_.size
        address = places.address_of(place, wraps=self._strides.is_short(type_))
        aligned = not is_packed(place) and not (stride or 0) % size and not address.offset % size
        key = places.key((address.base, address.terms))
        own = self._whole(address)
        if stride and aligned:
            own = _Store(own.root, (key, size, address.offset // abs(stride), access.mask))
        if stores:
            self._order(own)
        self._refresh()
        # A vector that is put together in memory cannot be read until all earlier stores are done.
        gathers = not stores and size >= WORD_BYTES and abs(stride or 0) > size * max(INTERLEAVED)
        if not aligned or stride == 0 or self._strides.of(address.base) is None:
            self.scattered |= stride != 0
            access.add(builder, place, Kind.SERIAL)
        elif stride and not gathers:
            if key not in self._starts:
                start = self._start(address, 0, short=self._strides.is_short(type_))
                self._starts[key] = builder.shared("start", start.type)
                builder.scalar(assign(self._starts[key], start))
                builder.depend_on(start)
                self._read_ahead(self._starts[key], type_, stride)
            step, first = stride // size, address.offset // size
            record = key, size, stores
            member = Member(record, first, step, stores, bool(access.mask)) if step != 1 else None
            own_place = self._lane(read(self._starts[key]), type_, step, first)
            access.add(builder, own_place, Kind.VECTOR if step == 1 else Kind.APART, member)
        else:
            self._indexed(place, address, access)
        if stores:
            self._refresh()
            self._stores.append(own)

    def _lane(self, start: tree.Expr, type_: Type, step: int, first: int = 0) -> tree.Expr:
        index = converted(read(self._builder.lane), LONG)
        index = index if step == 1 else binary(index, "*", step)
        return element(_as(start, type_), binary(index, "+", first) if first else index)

    def _start(self, address: Address, offset: int, *, short: bool) -> tree.Expr:
        """Where the first lane's address points, as a pointer to bytes."""
        assert isinstance(address.base.type, Pointer)
        target = address.base.type.target
        start = _as(self.origin(address.base), UCHAR.qualified(space=target.space))
        for index, scale in address.terms:
            if short or self._strides.of(index):
                index = converted(self.origin(index), INT)
            start = binary(start, "+", binary(converted(index, LONG), "*", scale))
        return binary(start, "+", offset) if offset else start

    def _start_and_index(
        self, address: Address, type_: Type
    ) -> tuple[tree.Variable, tree.Variable]:
        """One pointer, to elements or else to bytes, and each lane's index from there."""
        builder = self._builder
        word = INT if self._strides.is_short(type_) else LONG
        base_stride = self._strides.of(address.base) or 0
        terms = (
            [*address.terms, (read(builder.lane), base_stride)] if base_stride else address.terms
        )
        sizes = [address.offset, *(scale for _, scale in terms)]
        unit = UCHAR.qualified(space=type_.space) if any(n % type_.size for n in sizes) else type_
        total = number(address.offset // unit.size, word)
        for term, scale in terms:
            total = binary(total, "+", binary(converted(term, word), "*", scale // unit.size))
        start = builder.shared("start", Pointer(unit))
        builder.scalar(assign(start, _as(self.origin(address.base), unit)))
        hidden = builder.opaque(number(0, word))  # for the reason in lower/subscripts.py
        return start, builder.varying("index", binary(total, "^", hidden))

    def _indexed(self, place: tree.Expr, address: Address, access: _Access) -> None:
        builder, type_, stores = self._builder, place.type, access.stores
        start, index = self._start_and_index(address, type_)
        word = index.type.unqualified()
        assert isinstance(start.type, Pointer)
        kind = Kind.SERIAL if stores else Kind.VECTOR if type_.size >= 4 else Kind.APART
        anywhere = tree.Deref(_as(binary(read(start), "+", read(index)), type_), type=type_)
        likely = self._likely.of_place(place)
        if not (likely == type_.size or (likely == 0 and not (access.mask or stores))):
            self.scattered = True
            access.add(builder, anywhere, kind)
            return
        step, first_index = 1 if likely else 0, element(builder.array(index), number(0))
        builder.flush()
        expected = builder.shared("expected", word)
        builder.scalar(assign(expected, first_index))
        onward = binary(read(builder.lane), "*", type_.size // start.type.target.size)
        own = binary(read(index), "-", onward) if step else read(index)
        astray = binary(own, "^" if word == INT else "!=", read(expected))
        evenly = nodes.negation(builder.any(builder.varying("astray", astray)))
        with builder.apart() as quick:
            first = builder.shared("first", start.type)
            builder.scalar(assign(first, binary(read(start), "+", read(expected))))
            self._read_ahead(first, type_, likely)
            access.add(builder, self._lane(read(first), type_, step), Kind.VECTOR)
        with builder.apart() as slow:
            access.add(builder, anywhere, kind)
        builder.control(Branch(evenly, quick, slow))


def _as(pointer: tree.Expr, target: Type) -> tree.Expr:
    own = target.element if isinstance(target, Array) and not target.length else target
    return tree.Cast(pointer, implicit=False, type=Pointer(own))
