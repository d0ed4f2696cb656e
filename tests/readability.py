"""Measures how much of a source its CUDA keeps, and checks with `cpp` that layout changed nothing.

    python tests/readability.py [--options=TEXT] FILE...

A file is translated in its own folder, so relative -I folders are found beside it.
"""

import argparse
import contextlib
import re
import subprocess
from collections import Counter
from pathlib import Path
from unittest import mock

from cl2cuda import layout
from cl2cuda.language import tree
from cl2cuda.language.source import BUILT_IN, printable
from cl2cuda.layout.page import unarranged
from cl2cuda.translation import analyse, generate

_PIECE = re.compile(
    r"""(/\*.*?\*/|//[^\n]*)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\.?\d(?:[eEpP][+-]|[\w.])*"""
    r"|[\w$]+|<<=|>>=|\+\+|--|&&|\|\||<<|>>|->|[-+*/%&|^<>=!]=|\S",
    re.DOTALL,
)
_GUARD = re.compile(r'^\s*static_assert\(.*translate again"\);$', re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|.)*", re.MULTILINE)


def tokens(text):
    return [match[0] for match in _PIECE.finditer(text) if not match[1]]


def comments(text):
    return Counter(match[1].strip() for match in _PIECE.finditer(text) if match[1])


def preprocessed(code, *flags, folder=None):
    """The tokens that `cpp` makes of CUDA, without system headers and guards."""
    code = _GUARD.sub("", re.sub(r"(?m)^#include <.*", "", code))
    command = ["cpp", "-xc++", "-P", "-undef", "-nostdinc"]
    command += [
        f"-DCL_{name}(...)=@" for name in ("SAME_TYPE", "SAME_TYPE_64", "UNCHANGED", "CHECKED")
    ]
    done = subprocess.run(
        [*command, *flags], input=code, capture_output=True, encoding="utf-8", cwd=folder
    )
    assert done.returncode == 0 and not done.stderr, done.stderr
    return tokens(done.stdout.replace("@;", ""))


def plain_code(program, style=None):
    """The CUDA file as it would be with nothing restored."""

    def plainly(items, program, style, taken):
        return layout.Restored(unarranged(layout.plain(items, program, line_directives=False)))

    with mock.patch.object(layout, "restore", plainly):
        return generate(program, "cuda", style=style).code


def has_same_tokens(program, code):
    return preprocessed(code) == preprocessed(plain_code(program))


def authors_part(code):
    """What follows the opening comment and the helpers."""
    return re.split(r"(?m)^// ---- .* -{8,}\n\n", code.partition("\n\n")[2], maxsplit=2)[-1]


def figures(program, code):
    """Of the main file's comments, constants and function lines: how many are kept, and in all."""
    main = program.source.mains[0]
    text = printable(main.text)
    code = re.sub(r"(?ms)^// ---- (\S+) ----$.*?^// ---- end of \1 ----", "", code)
    code = _GUARD.sub("", authors_part(code).partition("// The translation holds only")[0])
    code = re.sub(r"(?m)^\s*CL_(SAME_TYPE|SAME_TYPE_64|UNCHANGED)\(.*", "", code)

    constants = Counter(
        use.use.text
        for use in program.source.expansions
        if use.use.file is main and not use.use.expansion
        if use.macro.parameters is None and use.macro.name.file.name != BUILT_IN
    )
    translated = re.sub(r'(?ms)#error "This case.*?^\s*#\s*e(?:lse|lif|ndif)', "", code)
    names = Counter(tokens(_DIRECTIVE.sub("", translated)))

    source_lines, lines = text.split("\n"), Counter()
    for item in program.items:
        if isinstance(item, tree.FunctionDefinition):
            first, last = program.tokens[item.span[0]].site, program.tokens[item.span[1] - 1].site
            if first.file is main:
                start, end = (text.count("\n", 0, token.offset) for token in (first, last))
                lines.update(line for line in source_lines[start : end + 1] if line.strip())

    found = {
        "comments": (comments(text), comments(code)),
        "uses of constants": (constants, names),
        "function lines": (lines, Counter(code.split("\n"))),
    }
    return {what: ((was & now).total(), was.total()) for what, (was, now) in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--options", default="")
    arguments = parser.parse_args()
    kept, total, same = Counter(), Counter(), 0
    for path in arguments.files:
        with contextlib.chdir(path.parent):
            program = analyse(Path(path.name), arguments.options)
            code = generate(program, "cuda").code
        same += has_same_tokens(program, code)
        for what, (some, every) in figures(program, code).items():
            kept[what] += some
            total[what] += every
    print(f"same tokens: {same} of {len(arguments.files)} files")
    for what, every in total.items():
        print(f"{what}: {kept[what]} of {every} ({kept[what] / max(every, 1):.1%})")


if __name__ == "__main__":
    main()
