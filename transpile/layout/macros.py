"""Takes the printer's words, and gives the macros that the output defines: names and bodies.

Each use is matched as a body (bodies.py), and the uses of a macro vote. The author's own body wins
a tie. A use that has another body than the winner stays expanded.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import field

from ..emit.reserved import is_plain, is_taken_at_file_scope, is_taken_everywhere
from ..emit.words import QUALIFIERS, Word
from ..language import tree
from ..language.classes import node
from ..language.preprocessed import Passage, PassageKind
from ..language.source import BUILT_IN, Expansion, Macro, TokenKind
from ..language.types import NAMED, NAMED_SINCE_2_0
from .bodies import Body, Match, is_faithful
from .unexpand import Unexpanded, unexpand

_VOTES = 3  # a macro's body can change with what was decided for the macros that it uses

# The C library has these with OpenCL's value and type on every platform, but NVRTC has few of them.
_STANDARD = re.compile(
    r"(FLT|DBL)_\w+|(INT|UINT|U?SHRT|SCHAR|UCHAR)_M(IN|AX)|CHAR_BIT|M_\w+(?<!_[FH])"
    r"|INFINITY|NAN|HUGE_VALF?|MAXFLOAT|NULL"
)
_COUNTERPARTS = {
    "LONG_MAX": "LLONG_MAX",
    "LONG_MIN": "LLONG_MIN",
    "ULONG_MAX": "ULLONG_MAX",
    "CHAR_MAX": "SCHAR_MAX",
    "CHAR_MIN": "SCHAR_MIN",
}
# What `__global__`, `__forceinline__` and the like expand to.
_ATTRIBUTES = {"global", "device", "host", "shared", "constant", "aligned", "launch_bounds"}
_ATTRIBUTES |= {"always_inline", "noinline"}
_OPENCL_WORDS = frozenset(
    {*NAMED, *NAMED_SINCE_2_0, *QUALIFIERS, "__attribute__", "_Pragma", "vec_step", "typeof", "abs"}
    | {p + word for word in ("kernel", "local", "constant", "restrict") for p in ("", "__")}
) - {"void", "bool", "short", "int", "float", "double", "size_t", "uchar", "ushort", "uint"}
_SWIZZLE = re.compile(r"[xyzw]{2,4}|[sS][0-9a-fA-F]+|lo|hi|even|odd")


@node
class Definition:
    name: str
    match: Match
    standard: bool = False  # the C library may have defined it already
    early: bool = False  # it is OpenCL's, and so defined before all the code

    def head(self, macro: Macro, rest: str) -> str:
        """The name and the parameters, with `rest` for `__VA_ARGS__`."""
        names = (rest if name == "__VA_ARGS__" else name for name in self.match.body.parameters)
        return self.name if macro.parameters is None else f"{self.name}({', '.join(names)})"

    def signature(self, macro: Macro) -> str:
        """What follows `#define`, up to the body."""
        head = self.head(macro, "...")
        return f"{head[:-1]}...)" if macro.variadic and not head.endswith("...)") else head


@node
class Kept:
    definitions: dict[Macro, Definition] = field(default_factory=dict)
    unexpanded: Unexpanded = field(default_factory=Unexpanded)

    def in_place(self, macro: Macro) -> Definition | None:
        """Its definition, if the output has it from the same point on as the source does."""
        found = self.definitions.get(macro)
        return found if found and not found.early else None


class Macros:
    """The macros of one program."""

    def __init__(
        self,
        program: tree.Program,
        words: list[Word],
        taken: Collection[str],
    ) -> None:
        source = program.source
        self.own = [*source.given, *(p.macro for p in source.passages if p.macro)]
        self.by_name: dict[str, list[Macro]] = defaultdict(list)
        for macro in self.own:
            self.by_name[macro.name.text].append(macro)
        self.ends = _ends(source.given, source.passages)
        self.taken = taken
        self.texts = {word.text for word in words}
        self._program, self._words = program, words
        self.renamed = self._choose_names()
        self.passed = [macro for macro in source.given if self._can_be_passed(macro)]
        """The options that the CUDA compiler can be given as they are."""
        self._portable: dict[Macro, bool] = {}

    def verbatim(self, macro: Macro) -> Definition:
        body = Body(macro.parameters or (), tuple(token.text for token in macro.body))
        return Definition(macro.name.text, self._as_written(macro, body))

    def is_verbatim(self, macro: Macro, kept: Kept) -> bool:
        """Whether the output defines it just as the source does."""
        found, written = kept.definitions.get(macro), self.verbatim(macro)
        return bool(found and (found.name, found.match.body) == (written.name, written.match.body))

    def _can_be_passed(self, macro: Macro) -> bool:
        name = macro.name.text
        is_internal = name.startswith("__") and self.renamed[name] != name
        is_text = all(t.kind is not TokenKind.OTHER and t.text.isascii() for t in macro.body)
        return is_text and is_plain(name) and not (is_internal or is_taken_everywhere(name))

    def keep(self, refused: Collection[str]) -> Kept:
        """Puts back all that can be, except the macros of these names."""
        expansions = self._program.source.expansions
        names = {
            macro: name
            for macro in dict.fromkeys([*self.own, *(use.macro for use in expansions)])
            if macro.name.text not in refused and (name := self._name(macro))
        }
        self._portable.clear()
        votes: dict[Macro, Counter[Body]] = defaultdict(Counter)
        matches: dict[tuple[Macro, Body], Match] = {}
        elected: dict[Macro, Body] | None = None

        def accept(use: Expansion, match: Match, whole: bool) -> bool:
            macro, body = use.macro, match.body
            if (macro, body) not in matches:
                if body != self._written(macro) and not (whole and is_faithful(macro, match)):
                    return False
                matches[macro, body] = match
            votes[macro][body] += 1
            return elected is None or elected.get(macro) == body

        for vote in range(_VOTES + 1):
            votes.clear()
            unexpanded = unexpand(self._words, expansions, names, accept)
            winners = {
                macro: body
                for macro in names
                if (body := self._elect(macro, votes[macro], refused))
            }
            unanimous = all(list(votes[m]) in ([], [winners.get(m)]) for m in names)
            if vote == _VOTES or winners == elected or (elected is None and unanimous):
                break
            elected = winners
        kept = Kept(unexpanded=unexpanded)
        for macro, body in (winners if elected is None else elected).items():
            is_early = macro.name.file.name == BUILT_IN
            if macro in unexpanded.kept or (body == self._written(macro) and not is_early):
                match = matches.get((macro, body))
                if not match or body == self._written(macro):
                    match = self._as_written(macro, body)
                standard = is_early and _is_standard(names[macro])
                kept.definitions[macro] = Definition(names[macro], match, standard, is_early)
        return kept

    def _elect(self, macro: Macro, votes: Counter[Body], refused: Collection[str]) -> Body | None:
        written, is_portable = self._written(macro), self._is_portable(macro, refused)
        if macro.name.file.name == BUILT_IN:
            if _is_standard(macro.name.text) and macro.name.text.startswith(("M_", "DBL_")):
                return written if written in votes else None  # not as a `float`
            if macro.name.text == "NULL":  # C++ has no `void *` in it
                return next((body for body in votes if body.texts == ("nullptr",)), None)
        if votes:
            return max(votes, key=lambda body: (votes[body], body == written))
        return written if is_portable or macro in self.passed else None

    def _written(self, macro: Macro) -> Body:
        parameters = macro.parameters or ()
        texts = (token.text for token in macro.body)
        renamed = (t if t in parameters else self.renamed.get(t) or t for t in texts)
        return Body(parameters, tuple(renamed))

    def _as_written(self, macro: Macro, body: Body) -> Match:
        words = [
            Word(t, " " if at.leading else "", token=at, exact=True)
            for t, at in zip(body.texts, macro.body, strict=True)
        ]
        return Match(body, words, list(range(len(words))), {}, set())

    def _is_portable(self, macro: Macro, refused: Collection[str]) -> bool:
        """Whether a body that no use vouches for would mean the same, or else fail to compile."""
        if macro not in self._portable:
            self._portable[macro] = True  # while it is being asked about
            self._portable[macro] = all(
                self._is_portable_token(macro, slot, refused) for slot in range(len(macro.body))
            )
        return self._portable[macro]

    def _is_portable_token(self, macro: Macro, slot: int, refused: Collection[str]) -> bool:
        token = macro.body[slot]
        text = token.text
        if token.kind is TokenKind.NUMBER:
            return not re.search(r"[lLhH][uU]?$", text)
        if token.kind is not TokenKind.IDENTIFIER:
            return token.kind is not TokenKind.OTHER and text.isascii() and text.isprintable()
        if text in (macro.parameters or ()):
            return True
        if text in self.by_name:
            is_kept = text not in refused and self.renamed[text]
            return bool(is_kept) and self._is_portable(self.by_name[text][0], refused)
        if slot and macro.body[slot - 1].text == "." and _SWIZZLE.fullmatch(text):
            return False
        is_opencl = text in _OPENCL_WORDS or text in _COUNTERPARTS or text.startswith("get_")
        return is_plain(text) and not is_opencl and text != "__VA_ARGS__"

    def _name(self, macro: Macro) -> str:
        name = macro.name.text
        if macro.name.file.name != BUILT_IN:
            return self.renamed[name]
        name = _COUNTERPARTS.get(name, name)
        is_free = _is_standard(name) or not (is_taken_everywhere(name) or name in self.taken)
        is_constant = macro.parameters is None and not macro.computed and name[0].isupper()
        return name if is_free and is_constant and name not in self.by_name else ""

    def _choose_names(self) -> dict[str, str]:
        """What the output calls each of the author's macros; nothing, if it is better expanded."""
        if not self.own:
            return {}
        generated = {word.text for word in self._words if not word.exact} | _ATTRIBUTES
        generated.update(self.taken)
        in_use = self.texts | generated | self.by_name.keys()
        pushed = {
            token.text[1:-1]
            for passage in self._program.source.passages
            if [token.text for token in passage.tokens[1:3]] == ["pragma", "push_macro"]
            for token in passage.tokens[4:5]
        }
        names = {}
        for name, macros in self.by_name.items():
            new = name
            # A name like `__CUDA_ARCH__` may be the compiler's; `__COMMON_H__` has no body.
            is_internal = name.startswith("__") and (name.islower() or macros[0].body)
            if is_taken_everywhere(name) or name in generated or is_internal:
                while is_taken_everywhere(new) or new in in_use:
                    new += "_"
                in_use.add(new)
            imitates_cuda = name.islower() and name.startswith("__")
            imitates_cuda |= not name[0].isupper() and is_taken_at_file_scope(name)
            parameters = [word for macro in macros for word in macro.parameters or ()]
            is_unfit = name in pushed or not all(map(is_plain, [name, *parameters]))
            names[name] = "" if is_unfit or (new != name and imitates_cuda) else new
        return names


def _is_standard(name: str) -> bool:
    return bool(_STANDARD.fullmatch(name)) or name in _COUNTERPARTS.values()


def _ends(given: list[Macro], passages: list[Passage]) -> dict[Macro, Passage]:
    """The `#undef` or `#define` that ends each macro that does not last."""
    current = {macro.name.text: macro for macro in given}
    ends = {}
    for passage in passages:
        if passage.kind in (PassageKind.DEFINE, PassageKind.UNDEF):
            name = passage.tokens[2].text
            if name in current:
                ends[current.pop(name)] = passage
            if passage.macro:
                current[name] = passage.macro
    return ends
