from collections import Counter

import pytest

from cl2cuda.emit.expressions import Expressions
from cl2cuda.emit.printed import Printed
from fuzzing import judging
from fuzzing.inputs import generate
from fuzzing.judging import COMPILED, REFUSED, judge, reduce

VALID = "kernel void k(global int *p)\n{\np[0] = p[1];\np[p[0]] = 7;\n}\n"


@pytest.mark.parametrize(
    "seeds", [range(200), pytest.param(range(200, 2000), marks=pytest.mark.slow)], ids=str
)
def test_every_input_compiles_or_is_refused_with_a_position(seeds):
    outcomes = {seed: judge(*generate(seed)) for seed in seeds}
    assert {
        s: outcome for s, outcome in outcomes.items() if outcome not in (COMPILED, REFUSED)
    } == {}
    assert min(Counter(outcomes.values())[kind] for kind in (COMPILED, REFUSED)) > len(seeds) // 20


def test_a_seed_always_gives_the_same_input():
    assert generate(7) == generate(7) != generate(8)


def test_output_that_does_not_compile_is_caught_and_reduced(monkeypatch):
    def literal(self, node):
        return Printed("seven" if node.value == 7 else str(node.value))

    monkeypatch.setattr(Expressions, "literal", literal)
    assert judge(VALID, "").startswith("cc: ")
    assert "p[1]" not in reduce(VALID, "", attempts=8)


def test_a_traceback_is_caught(monkeypatch):
    monkeypatch.setattr(Expressions, "literal", lambda self, node: {}[node])
    assert judge(VALID, "").startswith("KeyError in <lambda>")


def test_a_hang_is_caught(monkeypatch):
    def spin(self, node):
        while True:
            pass

    monkeypatch.setattr(Expressions, "literal", spin)
    monkeypatch.setattr(judging, "CPU_SECONDS", 0.2)
    assert judge(VALID, "").startswith("TimeoutError")
