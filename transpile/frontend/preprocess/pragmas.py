"""What the pragmas say at each place in a program.

One pass over the tokens notes the index of every change; the checker then asks about an index, and
a binary search answers. An extension's state holds from its pragma to the next. A floating-point
pragma holds to the end of the braces that it stands in.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import replace

from ...language.diagnostics import Reporter, did_you_mean
from ...language.errors import CompileError
from ...language.extensions import EXTENSIONS, find_extension
from ...language.source import SourceFile, Token, TokenKind
from ...language.tree import DEFAULT_MODE, FloatMode
from .conditions import ConditionError, evaluate
from .lexer import lex

_BEHAVIOURS = ("enable", "disable", "require")
_OPENCL_PRAGMAS = ("EXTENSION", "FP_CONTRACT", "SELECT_ROUNDING_MODE")
# These are compiled only for a program that has a pragma.
_ROUNDING = r"OPENCL SELECT_ROUNDING_MODE (rt[ezpn])"
_CONTRACT = (
    r"(?:OPENCL|STDC) FP_CONTRACT (?i:(on|off|default))"
    r"|clang fp .*?\bcontract ?\( ?(on|off|fast) ?\).*"
)
_CHANGES_MEANING = (
    r"clang fp .*\beval_method ?\( ?(double|extended)|STDC FENV_ROUND FE_(UP|DOWN|TOWARD|\w+ZERO)"
    r"|(options )?align ?= ?(packed|mac68k)|redefine_extname|weak \w+ ?="
    r"|clang attribute .*\b_*(overloadable|aligned|packed|mode|address_space|enable_if)_*\b"
)
_UNDOES_FAST_MATH = (
    r"float_control ?\( ?precise ?, ?on|clang fp .*\b(reassociate|reciprocal) ?\( ?off"
)
_UNROLL = r"(?:GCC )?unroll\b(.*)|clang loop .*?\bunroll(?:_count)? (\( (?:[^()]|\([^()]*\))* \)).*"
_PACK = r"\((?:(push|pop)(?:,([^\W\d]\w*))?(?:,(16|[01248]))?|(16|[01248])?)\)"
_HARMLESS = (
    r"((GCC|clang) (diagnostic|system_header)|clang loop|warning|message|(end)?region|mark|ivdep"
    r"|nv_diag\w+|diag_\w+)\b"
)


class ModeTracker:
    """Follows the floating-point pragmas through tokens that it is shown in order."""

    def __init__(self) -> None:
        self.mode = DEFAULT_MODE
        self._outer: list[FloatMode] = []

    def see(self, token: Token) -> None:
        if token.kind is TokenKind.PRAGMA:
            if rounding := re.fullmatch(_ROUNDING, token.text):
                self.mode = replace(self.mode, rounding=rounding[1])
            elif contract := re.fullmatch(_CONTRACT, token.text):
                setting = (contract[1] or contract[2]).lower().replace("fast", "default")
                self.mode = replace(self.mode, contract=setting)
        elif token.text == "{":
            self._outer.append(self.mode)
        elif token.text == "}" and self._outer:
            self.mode = self._outer.pop()


class Pragmas:
    def __init__(self, tokens: list[Token], reporter: Reporter, first: int = 0) -> None:
        self.extensions: set[str] = set()  # those that are enabled anywhere, or used
        self._tokens = tokens
        self._options = reporter.options
        self._reporter = reporter
        self._switches: dict[str, list[tuple[int, bool]]] = {name: [] for name in EXTENSIONS}
        self._modes, self._mode_starts = [DEFAULT_MODE], [-1]
        self._unrolls: dict[int, int] = {}
        self._packs = [(-1, 0)]  # from which index on, and how tightly; 0 is not at all
        self._pushed_packs: list[tuple[str, int]] = []  # each with its label
        self._reported: set[tuple[str, int]] = set()
        tracker = ModeTracker()
        for index, token in enumerate(tokens[first:], first):
            if token.kind is TokenKind.PRAGMA:
                self._read(token, index)
            elif token.text not in "{}":
                continue
            tracker.see(token)
            if tracker.mode is not self._modes[-1]:
                self._modes.append(tracker.mode)
                self._mode_starts.append(index)

    def use(self, extension: str, index: int, what: str) -> None:
        """Notes that `what`, at a token, belongs to an extension, and reports if it may not."""
        self.extensions.add(extension)
        if self.enabled(extension, index):
            return
        at, disabled = self._tokens[index], self._last_switch(extension, index)
        # Once for the missing pragma, and once after each `disable`.
        if (key := (extension, disabled[0] if disabled else -1)) in self._reported:
            return
        self._reported.add(key)
        line = f"#pragma OPENCL EXTENSION {extension} : enable"
        if disabled:
            notes = [(self._tokens[disabled[0]], "it was disabled here")]
            self._reporter.error(at, f"{what} needs {extension}, which is disabled", notes)
        elif self._options.strict:
            self._reporter.error(at, f"{what} needs {extension}; add '{line}'")
        else:
            message = f"{what} needs {extension}; add '{line}'"
            self._reporter.warning("extension-not-enabled", at, message)

    def enabled(self, extension: str, index: int) -> bool:
        """Whether it is core in this version, needs no pragma, or has been enabled by one."""
        known = EXTENSIONS[extension]
        is_core = known.core_since and known.core_since <= self._options.feature_version
        if is_core or not known.needs_pragma:
            return True
        switch = self._last_switch(extension, index)
        return switch is not None and switch[1]

    def mode(self, index: int) -> FloatMode:
        return self._modes[bisect_right(self._mode_starts, index) - 1]

    def unroll(self, index: int) -> int | None:
        """The hint for the loop whose keyword is at the index: 0 asks for all the way."""
        return self._unrolls.get(index)

    def pack(self, index: int) -> int | None:
        """The most that `#pragma pack` lets the members of a struct at the index be aligned to."""
        return self._packs[bisect_right(self._packs, (index, 0)) - 1][1] or None

    def _last_switch(self, extension: str, index: int) -> tuple[int, bool] | None:
        switches = self._switches[extension]
        before = bisect_right(switches, (index, True))
        return switches[before - 1] if before else None

    def _read(self, token: Token, index: int) -> None:
        text = token.text
        match re.findall(r"\w+|\S", text):
            case ["OPENCL", "EXTENSION", name, ":", behaviour, *extra] if behaviour in _BEHAVIOURS:
                self._switch(token, index, name, behaviour)
                if extra:
                    self._reporter.warning("extra-tokens", token, "extra text after the pragma")
            case ["OPENCL", "EXTENSION", *_]:
                self._malformed(token, "OPENCL EXTENSION name : enable|disable|require")
            case ["OPENCL", "SELECT_ROUNDING_MODE", *_]:
                self.use("cl_khr_select_fprounding_mode", index, "SELECT_ROUNDING_MODE")
                if not re.fullmatch(_ROUNDING, text):
                    self._reporter.error(token, "the rounding mode must be rte, rtz, rtp or rtn")
            case _ if re.match(_CHANGES_MEANING, text):
                self._reporter.error(token, f"'#pragma {text}' is not supported")
            case _ if re.match(_UNDOES_FAST_MATH, text) and self._options.unsafe_math:
                self._reporter.error(token, "unsafe math cannot be switched off by a pragma")
            case _ if re.fullmatch(_CONTRACT, text):
                pass
            case ["OPENCL" | "STDC" as family, "FP_CONTRACT", *_]:
                self._malformed(token, f"{family} FP_CONTRACT ON|OFF|DEFAULT")
            case ["pack", *words]:
                self._pack(token, index, "".join(words))
            case ["nounroll"]:
                self._hint(token, index, "1")
            case _ if unroll := re.fullmatch(_UNROLL, text):
                self._hint(token, index, unroll[1] or unroll[2] or "")
            case _ if re.match(_HARMLESS, text):
                pass
            case ["OPENCL", word, *_]:
                self._unknown(token, did_you_mean(word, _OPENCL_PRAGMAS))
            case words:
                self._unknown(token, did_you_mean("".join(words[:1]), ("OPENCL", "unroll", "once")))

    def _unknown(self, token: Token, hint: str) -> None:
        message = f"unknown pragma '{token.text}' is ignored{hint}"
        self._reporter.warning("unknown-pragma", token, message)

    def _malformed(self, token: Token, form: str) -> None:
        if self._options.strict:
            self._reporter.error(token, f"expected '#pragma {form}'")
        else:
            self._reporter.warning("ignored-pragma", token, f"ignored: expected '#pragma {form}'")

    def _switch(self, token: Token, index: int, name: str, behaviour: str) -> None:
        on = behaviour != "disable"
        if extension := find_extension(name):
            self._switches[extension.name].append((index, on))
            if on:
                self.extensions.add(extension.name)
            if on and name.startswith("cl_intel_subgroups"):  # which has the same basic functions
                self._switches["cl_khr_subgroups"].append((index, on))
        elif name == "all" and not on:
            for switches in self._switches.values():
                switches.append((index, False))
        else:
            message = f"extension '{name}' is not supported{did_you_mean(name, EXTENSIONS)}"
            if name == "all":
                message = f"'all' can only be disabled; {behaviour} each extension by its name"
            if behaviour == "require" or (on and self._options.strict):
                self._reporter.error(token, message)
            else:
                self._reporter.warning("unknown-extension", token, message)

    def _pack(self, token: Token, index: int, text: str) -> None:
        if not (parts := re.fullmatch(_PACK, text)):
            self._malformed(token, "pack([push|pop,] [1|2|4|8|16])")
            return
        action, label, size = parts[1], parts[2] or "", parts[3] or parts[4]
        pushed, bytes_ = self._pushed_packs, self._packs[-1][1]
        if action == "push":
            pushed.append((label, bytes_))
        elif action == "pop":
            found = [k for k, (name, _) in enumerate(pushed) if label in ("", name)]
            if found:
                bytes_ = pushed[found[-1]][1]
                del pushed[found[-1] :]
            else:
                self._reporter.warning("ignored-pragma", token, "there is no pack to pop")
        self._packs.append((index, int(size) if size else bytes_ if action else 0))

    def _hint(self, token: Token, index: int, amount: str) -> None:
        while self._tokens[index].kind is TokenKind.PRAGMA:
            index += 1
        times = self._unroll_count(amount)
        if self._tokens[index].text not in ("for", "while", "do", "__attribute__"):
            self._reporter.warning("ignored-pragma", token, "ignored: no loop follows the pragma")
        elif times is None:
            message = (
                "ignored: the unroll count must be made of numbers and macros, and be positive"
            )
            self._reporter.warning("ignored-pragma", token, message)
        else:
            self._unrolls[index] = times

    def _unroll_count(self, amount: str) -> int | None:
        named = {"": 0, "( full )": 0, "( enable )": 0, "( disable )": 1}
        if amount.strip() in named:
            return named[amount.strip()]
        try:
            tokens = lex(SourceFile("", amount), Reporter(self._options))[0]
            if any(token.kind is TokenKind.IDENTIFIER for token in tokens):
                return None
            times = evaluate(tokens, tokens[0])
        except (CompileError, ConditionError):
            return None
        return max(times, 1) if 0 <= times < 1 << 31 else None
