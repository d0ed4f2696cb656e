"""Takes the printer's words, and gives them with macro uses in place of what those became.

    sqrtf(a + 1) * 16           ROOT(a + 1) * TILE

The preprocessor's steps are undone in reverse order. Before a use is undone its words are next to
one another and refer to it; after, they refer to what was there before it, whether it was put back
or stays expanded. Each step costs about what it cost the preprocessor.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import field
from itertools import pairwise, zip_longest

from ..emit.words import QUALIFIERS, Word
from ..language.classes import node
from ..language.source import Expansion, Macro, Token
from .bodies import Match, balanced, match_use
from .spacing import trivia

_DEEPEST = 1 << 30  # the depth of a word that no node holds: the last place for a line break

Accept = Callable[[Expansion, Match, bool], bool]
"""Whether to put a use back. It is also told if the match has all the words of the use."""


@node
class Unexpanded:
    words: list[Word] = field(default_factory=list)
    kept: set[Macro] = field(default_factory=set)  # a use of it was put back
    expanded: set[Macro] = field(default_factory=set)  # a use of it was not
    pasted: set[Macro] = field(default_factory=set)  # what it stands for became part of a token
    empty: list[Expansion] = field(default_factory=list)  # uses in the text that came to nothing


@node
class _Link(Word):
    previous: _Link | None = None
    next: _Link | None = None
    pasted: bool = False


def unexpand(
    words: list[Word], expansions: list[Expansion], names: Mapping[Macro, str], accept: Accept
) -> Unexpanded:
    """`names` has the macros that may be put back, and what the output calls them."""
    if not expansions:
        return Unexpanded(words)
    unexpander = _Unexpander(words, names, accept)
    for expansion in reversed(expansions):
        unexpander.step(expansion)
    link = unexpander.head.next
    while link and link.next:
        unexpander.result.words.append(link)
        link = link.next
    return unexpander.result


class _Unexpander:
    def __init__(self, words: list[Word], names: Mapping[Macro, str], accept: Accept) -> None:
        self.result = Unexpanded()
        self.head = _Link("")
        self._names, self._accept = names, accept
        self._members: dict[Expansion | None, list[_Link]] = defaultdict(list)
        self._vanished: dict[Expansion, list[Expansion]] = defaultdict(list)  # in its body
        links = [_Link(w.text, w.space, w.depth, w.token, w.exact, w.anchor) for w in words]
        self._insert(self.head, links, _Link(""))

    def step(self, expansion: Expansion) -> None:
        macro, members = expansion.macro, self._members.pop(expansion, [])
        vanished = self._vanished.pop(expansion, [])
        if not members:
            if self._vanish(
                expansion, [link for use in vanished[::-1] for link in self._links(use)]
            ):
                return
            self.result.expanded.add(macro)
        for inner in vanished:
            if not _stand_among(self._links(inner), members):
                self.result.expanded.add(inner.macro)
        tokens = {link.token for link in members}
        seen: set[_Link] = set()
        for member in members:
            if member in seen:
                continue
            around, start, end = _surroundings(member, expansion)
            run = around[start:end]
            seen.update(run)
            start, end = balanced(list(around), start, end)
            whole = len({link.token for link in run if link.token}) == len(tokens)
            match = match_use(expansion, list(around[start:end])) if macro in self._names else None
            if match and self._accept(expansion, match, whole):
                self._put_back(expansion, around[start:end], match)
            else:
                self._leave_expanded(expansion, run)

    def _vanish(self, expansion: Expansion, body: list[_Link]) -> bool:
        """Puts back a use that left no word, if its body was only uses that came to nothing."""
        macro, use = expansion.macro, expansion.use
        can_stand = len(body) == len(macro.body) and macro in self._names
        can_stand &= use.argument is None
        can_stand &= all(mark.expansion is use.expansion for mark in expansion.punctuation)
        if can_stand and body:
            match = match_use(expansion, list(body))
            can_stand = match is not None and self._accept(expansion, match, True)
        if can_stand and use.expansion:
            self._vanished[use.expansion].append(expansion)
            self.result.kept.add(macro)
        elif can_stand:
            self.result.empty.append(expansion)
        return can_stand

    def _links(self, expansion: Expansion) -> list[_Link]:
        """A use as it was written."""
        tokens = [expansion.use]
        for mark, argument in zip_longest(expansion.punctuation, expansion.arguments):
            tokens += [mark, *(argument or ())]
        links = list(map(_written, tokens))
        links[0].text = self._names[expansion.macro]
        return links

    def _put_back(self, expansion: Expansion, run: list[_Link], match: Match) -> None:
        macro, use = expansion.macro, expansion.use
        name, anchor = self._names[macro], next(link for link in run if link.token).anchor
        anchor = use if anchor and anchor.expansion is expansion else anchor
        links = [_Link(name, run[0].space, run[0].depth, use, name == use.text, anchor, run[0].gap)]
        parameters = iter(macro.parameters or ())
        for index, mark in enumerate(expansion.punctuation):
            links.append(_written(mark))
            if index < len(expansion.arguments):
                argument = self._argument(next(parameters), expansion.arguments[index], match)
                if argument:
                    argument[0].space, argument[0].gap = " " if index else "", None
                links += argument
        self.result.kept.add(macro)
        if any(link.pasted for link in run):
            self.result.pasted.add(macro)
            links[0].pasted = True
        assert run[0].previous and run[-1].next
        self._insert(run[0].previous, links, run[-1].next)

    @staticmethod
    def _argument(parameter: str, written: list[Token], match: Match) -> list[_Link]:
        if parameter not in match.arguments:
            links = [_written(token) for token in written]
        else:
            links = [link for link in match.arguments[parameter] if isinstance(link, _Link)]
            for link in links:
                link.token = link.anchor = link.token and link.token.argument
        for link in links if parameter in match.pasted else ():
            link.pasted = True
        return links

    def _leave_expanded(self, expansion: Expansion, run: list[_Link]) -> None:
        self.result.expanded.add(expansion.macro)
        _space_as_defined(expansion.macro, run)
        anchor, slot = run[0].anchor, None
        for link in run:
            if token := link.token:
                follows = link.anchor is token and token.slot == slot
                link.anchor = token.argument if follows else None
                link.token, slot = token.argument or expansion.use, token.slot
                link.exact &= token.argument is not None
                self._members[link.token.expansion].append(link)
        run[0].anchor = expansion.use if anchor and anchor.expansion is expansion else anchor

    def _insert(self, previous: _Link, links: list[_Link], following: _Link) -> None:
        for link in links:
            previous.next, link.previous, previous = link, previous, link
            if link.token and link.token.expansion:
                self._members[link.token.expansion].append(link)
        previous.next, following.previous = following, previous


def _stand_among(links: list[_Link], members: list[_Link]) -> bool:
    """Puts a use that came to nothing before the token that follows it in a macro's body."""
    assert links[-1].token
    slot = links[-1].token.slot + 1
    following = [m for m in members if m.token and m.token.slot == slot and m.exact]
    if len(following) != 1 or not (previous := (after := following[0]).previous):
        return False
    for one, other in pairwise([previous, *links, after]):
        one.next, other.previous = other, one
    links[0].space, after.space = after.space, "" if after.text in "(;" else " "
    members += links
    return True


def _space_as_defined(macro: Macro, run: list[_Link]) -> None:
    """Gives words the line breaks and comments of the `#define`, less its own indentation."""
    gaps = [re.sub(r"[ \t]*\n", "\n", trivia(token.leading)) for token in macro.body]
    margin = min(re.findall(r"\n[ \t]*+(?!\n)", ";".join(gaps)), key=len, default="\n")
    indent = ""
    for previous, link in pairwise(run):
        if link.gap and "\n" in link.gap:  # from a macro that this one uses
            link.gap = link.gap.replace("\n", "\n" + indent)
        if not (link.token and previous.token and previous.token.slot < link.token.slot):
            continue
        slot, first = link.token.slot, previous.token.slot + 1
        is_after_dropped = previous.exact and macro.body[first].text in QUALIFIERS
        gap = gaps[first if is_after_dropped else slot]
        if "\n" in gap:
            gap = gap.replace(margin, "\n")
            indent = re.findall(r"\n([ \t]*)", gap)[-1]
        if link.exact or "\n" in gap:
            link.gap = gap


def _written(token: Token) -> _Link:
    return _Link(token.text, " " if token.leading else "", _DEEPEST, token, True, token)


def _surroundings(member: _Link, expansion: Expansion) -> tuple[list[_Link], int, int]:
    """The use's words next to this one, among the additions around them, and where they are."""

    def belongs(link: _Link) -> bool:
        return bool(link.text) and (not link.token or link.token.expansion is expansion)

    while member.previous and belongs(member.previous):
        member = member.previous
    around = [member]
    while member.next and belongs(member.next):
        around.append(member := member.next)
    own = [index for index, link in enumerate(around) if link.token]
    return around, own[0], own[-1] + 1
