"""The translations of the samples, as they were last read and accepted.

After a change that is meant, run `python tests/test_stored_outputs.py`, and read the diff.
"""

import contextlib
from pathlib import Path

import pytest

from cl2cuda import translate
from cl2cuda.outputs.program_files import SUFFIXES
from cl2cuda.verify.launch_file import read_launch_file
from support import ROOT, SAMPLES

STORED = ROOT / "tests" / "stored"
OUTPUTS = {
    source.stem + suffix: (source.relative_to(ROOT), target)
    for source in sorted(SAMPLES.glob("*.cl"))
    for target, suffix in SUFFIXES.items()
}


def translation(source: Path, target):
    with contextlib.chdir(ROOT):
        return translate(source, target, read_launch_file(source.with_suffix(".toml")).options).code


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_sample_translates_as_stored(name):
    advice = "if the change is meant, run: python tests/test_stored_outputs.py"
    assert translation(*OUTPUTS[name]) == (STORED / name).read_text("utf-8"), advice


if __name__ == "__main__":
    STORED.mkdir(exist_ok=True)
    for name, request in OUTPUTS.items():
        (STORED / name).write_text(translation(*request), "utf-8")
