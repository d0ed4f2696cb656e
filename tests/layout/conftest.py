import shutil

import pytest
import readability

from cl2cuda.translation import analyse, generate


@pytest.fixture
def cpp():
    if not shutil.which("cpp"):
        pytest.skip("cpp is not installed")


@pytest.fixture
def restored(cpp):
    """Translates, has `cpp` confirm that layout changed no token, and gives the author's part."""

    def translate(source, options="-w"):
        program = analyse(source, options, "k.cl")
        code = generate(program, "cuda").code
        assert readability.has_same_tokens(program, code)
        return readability.authors_part(code)

    return translate
