"""The input of each seed: a program from the grammar, or a sample that is cut down and damaged."""

import re
from functools import cache
from pathlib import Path
from random import Random

from . import grammar

CORPUS = Path(__file__).parent / "corpus"
SAMPLES = Path(__file__).parents[2] / "samples"

TOKEN = re.compile(r"""\s+|//.*|"(?:[^"\\\n]|\\.)*"|'\\?.'|[\w.]+|<<=?|>>=?|[-+*/&|^<>=!]=?|.""")
KINDRED = [
    text.split()
    for text in (
        "int uint char uchar short long ulong float double half bool void size_t int4 float3",
        "global local constant private __global __local const volatile restrict static extern",
        "+ - * / % << >> & | ^ < > <= == != && || , = += <<= /=",
        "0 1 2 3 4 -1 255 0u 1L 0.0f 1.5 2147483648 0xffffffffffffffff 1e999 'x' NULL",
        "struct union enum typedef",
        "if while switch sizeof return break continue goto case default else for do",
        "( ) [ ] { } ; : ? ... -> ++ ~ !",
    )
]
DAMAGE = [
    *("\n#define ", "\n#if ", "\n#else\n", "\n#endif\n", "\n#undef ", "\n#pragma ", "\n#line "),
    *("\n#include ", "\n#ifdef ", "\n#pragma unroll\n", '_Pragma("unroll")', "defined", "##", "#"),
    *("\\\n", "/*", "*/", "//", '"', "'", "\\", "\r", "\t", "\0", "é", "\udcff", "??/", "<%", "$"),
    *("__VA_ARGS__", "__LINE__", "__attribute__((", "__attribute__((packed))", "__extension__ "),
]
OPTIONS = ["", "", "", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CL1.0", "-cl-opt-disable"]


def options_of(source):
    """A seed's first line may give its options, as a comment."""
    return source.partition("\n")[0][3:] if source.startswith("// -") else ""


@cache
def originals():
    paths = [*sorted(CORPUS.glob("*.cl")), *sorted(SAMPLES.glob("*.cl"))]
    return [path.read_text(encoding="utf-8") for path in paths]


def generate(seed):
    """The source and its options."""
    random = Random(seed)
    options = random.choice(OPTIONS)
    if random.random() < 0.6:
        source = grammar.program(random)
        if random.random() < 0.85:
            return source, options
    else:
        source = random.choice(originals())
        options = options_of(source) or options
        source = "".join(line for line in source.splitlines(True) if keeps(random, line))
    tokens = TOKEN.findall(source)
    for _ in range(random.choice((1, 1, 2, 4))):
        mutate(random, tokens)
    return "".join(tokens), options


def keeps(random, line):
    """Most comments and checks go: a small input is quick, and its fault is plain."""
    return not line.lstrip().startswith(("CHECK(", "//")) or random.random() < 0.25


def mutate(random, tokens):
    solid = [index for index, token in enumerate(tokens) if token.strip()]
    if not solid:
        return
    at, other = random.choice(solid), random.choice(solid)
    match random.randrange(10):
        case 0 | 1 | 2 if kin := [words for words in KINDRED if tokens[at] in words]:
            tokens[at] = random.choice(kin[0])
        case 0 | 1 | 2:
            tokens[at] = tokens[other]
        case 3:
            tokens.insert(at, f" {random.choice(random.choice(KINDRED))} ")
        case 4:
            del tokens[at : at + random.choice((1, 1, 2, 8))]
        case 5:
            tokens[at:at] = tokens[other : other + random.randrange(1, 20)]
        case 6:
            tokens[at] = f"({grammar.expand(random, 'constant', 2)})"
        case 7 | 8:
            tokens.insert(at, random.choice(DAMAGE))
        case _:
            tokens[at:] = [tokens[at][: random.randrange(3)]]
