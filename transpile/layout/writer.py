"""Takes the words, the directives and the guards, and gives one text in the source's order.

The text has marks, from which paging.py makes a tree: each line's place, and the directives.
"""

from __future__ import annotations

import re

from ..language.preprocessed import Passage, PassageKind
from ..language.source import Macro, SourceFile, Token
from ..language.tree import Program
from .branches import Branches, dropped, is_extension_pragma, is_settable, original
from .guards import Guards
from .headers import Headers
from .macros import Definition, Kept, Macros
from .placement import place_words
from .spacing import INNER, as_written, continued, unchecked

LINE_MARK = re.compile("\x01(\\d+)\x02")  # with an index into `Writer.tokens`
DIRECTIVE_MARK = re.compile("\x03(\\d+)\x04(.*)\x05")  # with the index of its passage
MARKS = re.compile("\x01\\d+\x02|\x03\\d+\x04|\x05")
# A function's head, whose further parameters hang on lines of at least 9 spaces: past any indent.
_HANGING = re.compile(
    rf'(?m)^((?:\x01\d+\x02)?(?:extern "C"|static __device__|\[\[)[^(\n{INNER}]*\()(\S[^)\n]*+)'
    r"((?:\n {9}[^)\n]*+)++\).*)"
)


class Writer:
    def __init__(self, program: Program, macros: Macros, headers: Headers) -> None:
        self._source, self._macros, self._headers = program.source, macros, headers
        self._ended = {passage: macro for macro, passage in macros.ends.items()}
        self.tokens: list[Token] = []  # the first of each place
        self._places: dict[tuple[SourceFile, int], int] = {}
        self._directives: dict[Passage, tuple[int, int]] = {}  # its index, and its place
        for index, passage in enumerate(self._source.passages):
            tokens = passage.tokens
            if passage.kind is PassageKind.TEXT:
                start = len(self.tokens)
                self._places |= {(t.file, t.offset): k for k, t in enumerate(tokens, start)}
                self.tokens += tokens
            else:
                if passage.kind is PassageKind.PRAGMA:
                    self._places[tokens[2].file, tokens[2].offset] = len(self.tokens)
                self._directives[passage] = index, len(self.tokens)
                self.tokens.append(tokens[0])

    def write(self, kept: Kept, branches: Branches, guards: Guards) -> str:
        fillers = {}
        joined = self._source.mains[:-1]
        marked = {passage for found in branches.kept for passage in found.directives}
        for passage, (index, place) in self._directives.items():
            text = branches.texts.get(passage) or self._directive(passage, kept)
            if passage in self._headers.cut:
                text = f"\x03{index}\x04\x05"
                if passage.kind is not PassageKind.SPENT:
                    text = f"{text}\n" if passage.kind is PassageKind.INCLUDE else f"\n{text}"
            elif passage in marked or passage.kind in (PassageKind.DEFINE, PassageKind.UNDEF):
                text = f"\x03{index}\x04{text}\x05"
            if passage.kind is PassageKind.END_OF_FILE and passage.tokens[0].file in joined:
                text += "\n"
            before = branches.errors.get(passage, "").splitlines()
            asserted = [unchecked(line.replace("\n", INNER)) for line in guards.lines[passage]]
            if passage in self._headers.exits:
                text = "\n".join([text, *asserted])
            else:
                before += asserted
            indent = re.split(r"[^ \t]", passage.tokens[0].leading)[-1]
            fillers[place] = "".join(f"{line}\n{indent}" for line in before) + text
        for use in kept.unexpanded.empty:
            if definition := kept.definitions.get(use.macro):
                for token in (*use.punctuation, *(t for part in use.arguments for t in part)):
                    fillers[self._place(token)] = as_written([token], self._macros.renamed)
                fillers[self._place(use.use)] = definition.name
        words = kept.unexpanded.words
        places = [self._place(word.anchor) if word.anchor else -1 for word in words]
        leadings = [token.leading for token in self.tokens] + [""]
        code = place_words(
            words, places, leadings, fillers, lambda token: f"\x01{max(self._place(token), 0)}\x02"
        )
        return self._realigned(code.strip("\n"))

    def _realigned(self, code: str) -> str:
        """Moves hanging parameters under their parenthesis, if all their lines changed anyway."""
        files = {passage.tokens[0].file for passage in self._source.passages}
        written = {line for file in files for line in file.text.split("\n")}

        def realign(match: re.Match[str]) -> str:
            head, first, rest = match.groups()
            lines = rest.split("\n")[1:]
            if any(LINE_MARK.sub("", line) in written for line in lines):
                return match[0]
            indent = "\n" + " " * len(LINE_MARK.sub("", head))
            return head + first + "".join(indent + line.lstrip(" ") for line in lines)

        return _HANGING.sub(realign, code)

    def _place(self, token: Token) -> int:
        site = token.site
        return self._places.get((site.file, site.offset), -1)

    def _directive(self, passage: Passage, kept: Kept) -> str:
        tokens, ended = passage.tokens, self._ended.get(passage)
        old = kept.in_place(ended) if ended else None
        if passage in self._headers.texts:
            return self._headers.texts[passage]
        match passage.kind:
            case PassageKind.END_OF_FILE:
                return "\n"
            case PassageKind.SKIPPED:
                return (
                    continued(as_written(tokens)) if tokens[0].text == "#" else as_written(tokens)
                )
            case PassageKind.DEFINE:
                assert passage.macro
                new = kept.in_place(passage.macro)
                text = define(passage.macro, new, tokens) if new else original(passage)
                differs = old and not (new and new.match.body == old.match.body)
                return f"#undef {old.name}{INNER}{text}" if old and differs else text
            case PassageKind.UNDEF:
                name = tokens[2].text
                if self._macros.renamed.get(name, is_settable(name)):
                    return continued(as_written(tokens[:3], self._macros.renamed))
                return original(passage)
            case PassageKind.PRAGMA if not is_extension_pragma(passage):
                return original(passage)
        is_warning = len(tokens) > 1 and tokens[1].text == "warning"
        return original(passage) if is_warning else dropped(passage)


def define(macro: Macro, definition: Definition, written: list[Token] | None = None) -> str:
    match = definition.match
    if written:
        names = dict(zip(macro.parameters or (), match.body.parameters, strict=True))
        names[macro.name.text] = definition.name
        head = as_written(written[: len(written) - len(macro.body)], names)
    else:
        head = f"#define {definition.signature(macro)}"
    leadings = [token.leading for token in macro.body] + [""]
    body = place_words(match.words, match.slots, leadings, {}).rstrip("\n")
    return continued(head + body if body[:1] in ("", " ", "\t") else f"{head} {body}")
