"""Compares the preprocessor with `cpp`, on hard cases and on generated input.

python tests/frontend/test_preprocessor_oracle.py COUNT
"""

import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from cl2cuda import CompileError
from cl2cuda.frontend.preprocess.lexer import lex
from cl2cuda.frontend.preprocess.preprocessor import preprocess
from cl2cuda.language.diagnostics import Reporter
from cl2cuda.language.options import Options
from cl2cuda.language.source import SourceFile

pytestmark = pytest.mark.skipif(not shutil.which("cpp"), reason="cpp is not installed")


def ours(source):
    """The tokens, or None if the source is refused."""
    reporter = Reporter(Options())
    try:
        tokens = preprocess(source, "k.cl", Options(), reporter, opencl=False).tokens
        reporter.raise_errors()
    except CompileError:
        return None
    return [token.text for token in tokens]


def theirs(source):
    command = ["cpp", "-P", "-undef", "-nostdinc", "-w", "-std=gnu99", "-trigraphs"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    if done.returncode:
        return None
    passages = lex(SourceFile("", done.stdout), Reporter(Options()))
    return [token.text for passage in passages for token in passage]


HARD = {
    "no second expansion": "#define a b a\n#define b a b\n#define f(x) x f(x)\na b f(f(a))",
    "painted in an argument": "#define id(x) x\n#define r id(r) r\nid(r) id(id)(1)",
    "arguments after the body": "#define g f\n#define f(x) x g\ng(1)(2)(3)\n(4)",
    "open call": "#define f(x) [x]\n#define open f(1\nopen + 2) f f (3) f",
    "late parenthesis": "#define f(x) 1\n#define L (\n#define e(x) x\nf L 2) e(f L 2))",
    "strings": '#define s(x) #x\n#define t(x) s(x)\ns( a  +\nb/**/c "\\n" \'"\' ) t(s(1)) s()',
    "spaces of nothing": "#define s(x) #x\n#define t(x) s(x)\n#define e\nt(a e+e b e)",
    "empty pastes": "#define c(a,b,d) [a##b##d]\nc(,,) c(1,,) c(,2,) c(,,3) c(1,,3) c(a b,c d,e f)",
    "pasted names": "#define c(a,b) a##b\n#define AB 1\n#define A 2\nc(A,B) c(c,)(A,) c(1e,+)",
    "hash from a paste": "#define h # ## #\n#define s(x) #x\n#define t(x) s(x)\nt(a h b)",
    "variadics": "#define v(a,...) a:__VA_ARGS__:#__VA_ARGS__\nv(1) v(1,) v(1, 2,(3,4) ,5)",
    "commas": "#define v(a,r...) f(a,##r)\n#define w(...) g(0,##__VA_ARGS__)\nv(1) v(1,) w() w(2)",
    "optional": "#define v(a,...) a __VA_OPT__(, [__VA_ARGS__])\n#define e\nv(1) v(1,e) v(1,2)",
    "directives in arguments": "#define f(a,b) a b\nf(1,\n#if 0\n2\n#else\n3\n#endif\n)",
    "line of a use": "#define f(x) x __LINE__\nf(\n__LINE__\n)",
    "pushed": '#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA',
    "defined from a macro": "#define D defined(X)\n#define X 0\n#if D\nyes\n#endif",
    "unsigned": "#if -1 > 0u && (1 ? -1 : 0u) > 0 && -7 / 2 == -3 && -7 % 2 == -1\nyes\n#endif",
    "characters": "#if 'a' == 97 && '\\377' < 0 && '\\n' == 10 && 'ab' == 24930\nyes\n#endif",
}  # fmt: skip


@pytest.mark.parametrize("source", HARD.values(), ids=HARD)
def test_a_hard_case(source):
    assert ours(source) == theirs(source) is not None


class Generator:
    """Writes macros that call, paste and quote one another, under random conditions."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.arity = {
            name: self.random.choice([None, None, 0, 1, 1, 2, "..."]) for name in "ABCDEF"
        }

    def program(self):
        lines = [self.definition(name) for name in self.arity]
        for _ in range(6):
            lines += self.passage(2)
        return "\n".join(lines) + "\n"

    def passage(self, depth):
        choice, name = self.random.random(), self.random.choice(list(self.arity))
        if choice < 0.3 and depth:
            opener = self.random.choice([f"#if {self.condition(4)}"] * 4 + [f"#ifndef {name}"])
            lines = [opener, *self.passage(depth - 1), f"#elif {self.condition(3)}", "1"]
            return [*lines, "#else", *self.passage(depth - 1), "#endif"]
        if choice < 0.4:
            return [f"#undef {name}", self.definition(name)]
        return [f"; {self.text(3, ())} ;"]

    def definition(self, name):
        arity = self.arity[name]
        names = ("x", "__VA_ARGS__") if arity == "..." else ("x", "y")[: arity or 0]
        head = "" if arity is None else f"({', '.join(names).replace('__VA_ARGS__', '...')})"
        return f"#define {name}{head} {self.text(1, names)}".replace("\n", "\\\n")

    def text(self, depth, parameters):
        pick = self.random.choice
        gaps = [" ", " ", " ", "", "  ", "/**/", " \n "]
        count = pick([0, 1, 1, 2, 2, 3])
        return "".join(pick(gaps) + self.piece(depth, parameters) for _ in range(count))

    def piece(self, depth, parameters):
        pick, choice = self.random.choice, self.random.random()
        name = pick(list(self.arity))
        if choice < 0.35 and depth:
            count = self.arity[name]
            count = pick([1, 2, 3]) if count == "..." else 1 if count is None else count
            return f" {name}({','.join(self.text(depth - 1, parameters) for _ in range(count))})"
        if choice < 0.45 and parameters:
            return f" #{pick(parameters)} "
        if choice < 0.5 and parameters:
            return f" {pick(['a', *parameters])} ## {pick(['1', *parameters])} "
        return pick([f" {p} " for p in parameters] * 4 + [f" {name} ", "a", "1", "+", "-", '"\\""'])

    def condition(self, depth):
        pick, choice = self.random.choice, self.random.random()
        if not depth or choice < 0.15:
            edges = ["0x7fffffffffffffff", "0xffffffffffffffff", "4294967296", "'a'", "010L"]
            return pick(["0", "1", "2", "3u", "63", "other", "defined A", "defined(G)", *edges])
        first, second, third = (self.condition(depth - 1) for _ in range(3))
        if choice < 0.3:
            return f"{pick('-~!+')} {first}"
        if choice < 0.4:
            return f"({first} ? {second} : {third})"
        if choice < 0.55:
            return f"(({first}) {pick(['<<', '>>', '/', '%'])} {pick(['1', '3', '31u', '63'])})"
        text = f"{first} {pick(OPERATORS)} {second}"
        return pick([text, f"({text})"])


OPERATORS = ["+", "-", "*", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||"]


def compare(seeds):
    """How many programs both accept and both refuse; and the seeds where they differ."""
    counts, differing = Counter(), []
    for seed in seeds:
        source = Generator(seed).program()
        if (tokens := ours(source)) != theirs(source):
            differing.append(seed)
        counts["refused" if tokens is None else "accepted"] += 1
    return counts, differing


@pytest.mark.parametrize(
    "seeds", [range(100), pytest.param(range(100, 1000), marks=pytest.mark.slow)], ids=str
)
def test_generated_input(seeds):
    counts, differing = compare(seeds)
    assert differing == []
    assert counts["accepted"] > len(seeds) / 2


if __name__ == "__main__":
    print(*compare(range(int(sys.argv[1]))))
