"""Measures how much of a source its CUDA keeps, and checks with `cpp` that layout changed nothing.

    python tests/readability.py [--options=TEXT] FILE...
    python tests/readability.py --ported [--compile] OUT...

A file is translated in its own folder, so relative -I folders are found beside it. OUT is a folder
that `cl2cuda port` wrote, from the folder where that ran. `--compile` gives each configuration in
it to NVRTC, which evaluates the guards too.
"""

import argparse
import contextlib
import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

from cl2cuda.frontend.preprocess.files import as_text
from cl2cuda.language import tree
from cl2cuda.language.source import BUILT_IN, printable
from cl2cuda.layout import restoring
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc

_PIECE = re.compile(
    r"""(/\*.*?\*/|//[^\n]*)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\.?\d(?:[eEpP][+-]|[\w.])*"""
    r"|[\w$]+|<<=|>>=|\+\+|--|&&|\|\||<<|>>|->|[-+*/%&|^<>=!]=|\S",
    re.DOTALL,
)
_GUARD = re.compile(
    r'^\s*static_assert\(.*translate again"\);$|^typedef char cl_files_for_one.*', re.MULTILINE
)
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
        return restoring.unrestored(items, program, replace(style, line_directives=False))

    with mock.patch.object(restoring, "restore", plainly):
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


def translated_lines(code):
    """The lines that are not blank, and not in a branch that starts with our `#error`."""
    depth = 0
    for line in filter(str.strip, code.split("\n")):
        word = "".join(re.findall(r"^\s*#\s*(if|el|endif)", line))
        if '#error "This case' in line and not depth:
            depth = 1
        elif depth:
            depth += (word == "if") - (word == "endif" or (word == "el" and depth == 1))
        if not depth:
            yield line


def tree_figures(out):
    """For a ported tree, less cl2cuda's own headers: each figure as a part and a whole."""
    part, whole = Counter(), Counter()
    for file in json.loads((out / "report.json").read_text("utf-8"))["files"]:
        if not file["output"] or Path(file["output"]).name.startswith("cl2cuda_"):
            continue
        code = Path(file["output"]).read_text("utf-8")
        part["lines"] += code.count("\n")
        source = (
            printable(as_text(Path(file["sources"][-1]).read_bytes())) if file["sources"] else ""
        )
        lines = Counter(filter(str.strip, source.split("\n")))
        written = Counter(filter(str.strip, code.split("\n")))
        skipped = (lines & (written - Counter(translated_lines(code)))).total()
        found = comments(source)
        whole["lines"] += source.count("\n")
        whole["comments kept"] += found.total()
        part["comments kept"] += sum(min(n, code.count(text)) for text, n in found.items())
        whole["lines unchanged"] += lines.total()
        part["lines unchanged"] += (lines & written).total()
        whole["of translated lines, unchanged"] += lines.total() - skipped
        part["of translated lines, unchanged"] += (lines & written).total() - skipped
    return {what: (part[what], whole[what]) for what in whole}


def configurations(out):
    """Each one's name, and a text that compiles it. CUDA's headers would not bear `-DT=float`."""
    manifest = json.loads((out / ".cl2cuda-manifest-cuda.json").read_text("utf-8"))
    outputs = dict.fromkeys(each["output"] for each in manifest["configurations"])
    plain = [{"output": name, "defines": []} for name in outputs]
    for each in [*plain, *manifest["configurations"]]:
        defines = (f"#define {flag[2:].replace('=', ' ', 1)}" for flag in each["defines"])
        lines = ['#include "cl2cuda_helpers.cuh"', *defines, f'#include "{each["output"]}"', ""]
        yield " ".join([each["output"], *each["defines"]]), "\n".join(lines)


def faults(out, compiling):
    """For each configuration, what stops it: an `#error` or, if `compiling`, anything."""
    for name, text in configurations(out):
        if compiling:
            try:
                compile_with_nvrtc(text, f"-I{out}", "-w", "--fdevice-syntax-only")
            except AssertionError as error:
                yield f"{name}: {error}"
                continue
        command = ["cpp", "-xc++", "-D__CUDACC_RTC__", "-M", "-MG", f"-I{out}"]
        yield subprocess.run(command, input=text, capture_output=True, text=True).stderr


def show_tree(out, compiling):
    print(out)
    for what, (some, every) in tree_figures(out).items():
        print(f"  {what}: {some} for {every} ({some / max(every, 1):.1%})")
    found = list(faults(out, compiling))
    print(f"  configurations that are stopped: {sum(map(bool, found))} of {len(found)}")
    print("".join(found), end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--options", default="")
    parser.add_argument("--ported", action="store_true")
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    if arguments.ported:
        for out in arguments.files:
            show_tree(out, arguments.compile)
        return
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
