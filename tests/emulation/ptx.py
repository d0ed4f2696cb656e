"""Rewrites the inline PTX of our own templates as C++. Any other faults when it is reached.

asm("mov.u32 %0, %%laneid;" : "=r"(lane));    ->    { (lane) = __machine::emulated_lane(); }
"""

import re

UNKNOWN_PTX = "the emulator does not know this PTX"

_MEANINGS = {
    r"": "",
    r"mov\.u32 %0, %%laneid;": "{0} = __machine::emulated_lane();",
    r"mov\.[bsu]\d+ %0, %1;": "{0} = {1};",
    r"ld\.relaxed\.\w+\.b\d+ %0, \[%1\];": "{0} = *(volatile decltype(+{0}) *){1};",
}
_STRING = r'"(?:[^"\\]|\\.)*"'
_STATEMENT = re.compile(rf'\basm(?: volatile)?\s*\(((?:\s*{_STRING})+)((?:{_STRING}|[^";])*)\);')


def replace(code):
    return _STATEMENT.sub(_meaning, code)


def _meaning(statement):
    text = "".join(piece[1:-1] for piece in re.findall(_STRING, statement[1]))
    operands = re.findall(r'"[=+]?\w"\s*(\(.*?\))\s*(?=[:,]\s*["":]|$)', statement[2])
    lines = "\n" * statement[0].count("\n")
    for pattern, meaning in _MEANINGS.items():
        if re.fullmatch(pattern, text):
            return f"{{ {meaning.format(*operands)} }}{lines}"
    return f'__machine::emulated_fault(715, "{UNKNOWN_PTX}");{lines}'
