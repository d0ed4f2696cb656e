"""The fuzzer's seeds are corners of the language, and check their own results."""

import pytest

from fuzzing.inputs import CORPUS, options_of
from fuzzing.judging import COMPILED, judge
from support import run, zeros

SEEDS = sorted(CORPUS.glob("*.cl"))


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.stem)
def test_every_check_of_a_seed_holds(device, path):
    source = path.read_text(encoding="utf-8")
    failed_line = run(device, source, zeros(2), options=options_of(source))[0]
    assert failed_line == 0


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.stem)
def test_a_seed_compiles_for_both_targets(path):
    source = path.read_text(encoding="utf-8")
    assert judge(source, options_of(source)) == COMPILED
