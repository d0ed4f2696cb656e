"""The fuzzer's seeds are corners of the language, and check their own results."""

import pytest

from fuzzing.inputs import CORPUS, options_of
from support import run, zeros


@pytest.mark.parametrize("path", sorted(CORPUS.glob("*.cl")), ids=lambda path: path.stem)
def test_every_check_of_a_seed_holds(device, path):
    source = path.read_text(encoding="utf-8")
    failed_line = run(device, source, zeros(2), options=options_of(source))[0]
    assert failed_line == 0
