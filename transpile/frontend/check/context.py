"""What the checker knows at a point of the program: scopes, the current function, the pragmas."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field
from typing import NoReturn

from ...language import tree
from ...language.builtins import Overload
from ...language.classes import node
from ...language.diagnostics import Reporter
from ...language.limits import MAX_DEPTH
from ...language.preprocessed import Preprocessed
from ...language.source import Token, TokenKind
from ...language.types import Record, Space, Type
from ..parse.vocabulary import predefined_types
from ..preprocess.pragmas import Pragmas
from ..preprocess.predefined import predefined

Entry = tree.Variable | tree.Typedef | tree.Enumerator | list[tree.Function] | Type
"""What an ordinary name can mean. A bare type is a predefined one."""

Place = int | tree.Node
"""Where a diagnostic stands: a token's index, or the first token of a node."""


class RejectedError(Exception):
    """Unwinds to the statement or declarator. The error has been reported."""


@node
class Scope:
    names: dict[str, Entry | None] = field(default_factory=dict)  # None after a faulty declaration
    tags: dict[str, Type] = field(default_factory=dict)
    places: dict[str, int] = field(default_factory=dict)


@node
class OpenSwitch:
    type: Type | None  # None if its value is faulty
    cases: list[tuple[int, int, int]] = field(default_factory=list)  # first, last and place
    default: int | None = None


@node
class Body:
    """The function that is being checked. A region is the statement expressions around a place."""

    function: tree.Function
    labels: dict[str, tree.Label] = field(default_factory=dict)
    placed: dict[str, tuple[int, tuple[int, ...]]] = field(default_factory=dict)
    jumps: list[tuple[str, int, tuple[int, ...]]] = field(default_factory=list)
    region: tuple[int, ...] = ()
    switch: OpenSwitch | None = None
    nesting: int = 0  # branches and loops
    can_break: bool = False
    can_continue: bool = False


class Context:
    def __init__(
        self,
        source: Preprocessed,
        reporter: Reporter,
        defined_later: Callable[[], set[str]],
        *,
        generic: bool,
    ) -> None:
        """`generic` says whether there is a generic address space."""
        self.source = source
        self.tokens = tokens = source.tokens
        self.options = options = reporter.options
        self.reporter = reporter
        self.defined_later = defined_later  # the names of functions with a body further on
        self.pragmas = Pragmas(tokens, reporter, source.first)
        self.generic = generic
        self.default_space = Space.GENERIC if generic else Space.PRIVATE
        self.scopes = [Scope(dict(predefined_types(options))), Scope()]
        self.body: Body | None = None
        self.depth = 0
        self.rejections = 0
        self.unevaluated = 0  # how many `sizeof`s and the like are open
        self.doubtful: set[str] = set()  # names that an earlier error may have kept undeclared
        self.hoisted: list[tree.Declaration] = []  # to stand before the current statement
        self.linked: dict[str, tree.Variable | list[tree.Function]] = {}
        self.link_places: dict[str, int] = {}  # of the variables among those
        self.undefined: set[tree.Variable] = set()  # only `extern` so far
        # What each function, or else the file scope, calls or takes as `extern`; and where first.
        self.uses: dict[tree.Function | None, dict[tree.Function | tree.Variable, int]] = {}
        self.items: list[tree.Declaration | tree.FunctionDefinition] = []  # the program so far
        self.helpers: dict[str, tree.Function] = {}  # added for clang's built-ins, by their text
        self.declared_types: dict[tree.Variable, Type] = {}  # where `flexible.py` changed one
        self.folded: list[tree.Expr] = []
        self.open_records: set[Record] = set()
        self.const_records: set[Record] = set()  # with a `const` member at any depth
        self.resolved: dict[tuple[object, ...], list[Overload]] = {}
        self.implied_items = 0  # what designators have repeated or skipped
        # Before 1.2 a literal is a `float`, unless the program asks for `double` in either way.
        self.assumes_double = (
            options.version < 120
            and not options.strict
            and any(token.text.rstrip("123468") == "double" for token in tokens[source.first :])
        )

    # Diagnostics

    def token(self, at: Place) -> Token:
        return self.tokens[at if isinstance(at, int) else start(at)]

    def error(self, at: Place, message: str, notes: Sequence[tuple[Place, str]] = ()) -> None:
        placed = [(self.token(place), note) for place, note in notes]
        self.reporter.error(self.token(at), message, placed)

    def fail(self, at: Place, message: str, notes: Sequence[tuple[Place, str]] = ()) -> NoReturn:
        self.error(at, message, notes)
        raise RejectedError

    def warn(self, name: str, at: Place, message: str) -> None:
        self.reporter.warning(name, self.token(at), message)

    def tolerate(self, at: Place, message: str) -> None:
        """For what the specification forbids and some compilers accept, with one plain meaning."""
        if self.options.strict:
            self.error(at, message)
        else:
            self.warn("nonstandard", at, message)

    def descend(self, at: int) -> None:
        """Counts one more level of the tree. The caller takes it off `depth` again."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            message = f"this expression chains more than {MAX_DEPTH:,} operators"
            self.reporter.fatal(self.tokens[at], message)

    def recovering(self) -> _Recovery:
        """Goes on after the `with` if what is inside it is rejected."""
        return _Recovery(self)

    def reject_if_faulty(self, rejections_before: int) -> None:
        if self.rejections > rejections_before:
            raise RejectedError

    # Tokens

    def next_token(self, index: int) -> int:
        """The first token from `index` on that the parser saw."""
        while (token := self.tokens[index]).kind is TokenKind.PRAGMA or (
            token.text == "__extension__"
        ):
            index += 1
        return index

    # Names

    @property
    def block_depth(self) -> int:
        """How many scopes are open inside that of the predefined types and that of the file."""
        return len(self.scopes) - 2

    @property
    def at_file_scope(self) -> bool:
        return self.block_depth == 0

    def find(self, name: str) -> Entry | None:
        """What the name means here. Rejects, in silence, one whose declaration was faulty."""
        for scope in reversed(self.scopes):
            if name in scope.names:
                if (entry := scope.names[name]) is None:
                    raise RejectedError
                return entry
        return None

    def note_use(self, symbol: tree.Function | tree.Variable, at: int) -> None:
        if not self.unevaluated:
            user = self.body.function if self.body else None
            self.uses.setdefault(user, {}).setdefault(symbol, at)

    def declare(self, name: str, entry: Entry, at: int) -> None:
        scope = self.scopes[-1]
        earlier = scope.names.get(name)
        if earlier is not None and earlier is not entry:
            self.redeclared(name, at, f"'{name}' is already declared in this scope")
        scope.names[name] = entry
        scope.places.setdefault(name, at)

    def redeclared(self, name: str, at: int, message: str) -> NoReturn:
        places = [scope.places[name] for scope in self.scopes if name in scope.places]
        self.fail(at, message, [(place, "it was declared here") for place in places[-1:]])

    def visible(self, *, types: bool) -> Iterable[str]:
        """The names in scope of types, or of everything else."""
        for scope in self.scopes:
            for name, entry in scope.names.items():
                if isinstance(entry, tree.Typedef | Type) == types:
                    yield name

    def macro_names(self) -> list[str]:
        macros = [*self.source.given, *(passage.macro for passage in self.source.passages)]
        return [*predefined(self.options), *(macro.name.text for macro in macros if macro)]


class _Recovery:
    """A class, since every statement enters one and `contextmanager` is slow."""

    def __init__(self, cx: Context) -> None:
        self.cx, self.before = cx, (cx.depth, cx.unevaluated, len(cx.scopes))

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if kind is RejectedError:
            cx = self.cx
            cx.depth, cx.unevaluated, scopes = self.before
            cx.rejections += 1
            del cx.scopes[scopes:]
        return kind is RejectedError


def start(node: tree.Node) -> int:
    assert node.span
    return node.span[0]


def end(node: tree.Node) -> int:
    assert node.span
    return node.span[1]
