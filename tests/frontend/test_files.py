"""Files as people save them, and their text inside ours."""

import codecs
import shutil

import pytest
import readability

import cl2cuda
from support import compile_with, compile_with_nvrtc

SOURCE = """// Scales. NOTE
#define SCALE(x) \\
\t((x) * 2)
#ifdef OTHER
#error other
#endif
kernel void k(global int *p) /* two
lines */
{
\tp[0] = SCALE(p[1]);
}
"""


@pytest.fixture
def translate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(content, name="k.cl", target="cuda"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return cl2cuda.translate(tmp_path / name, target).code

    return saved


SAVED = {
    "CRLF": SOURCE.replace("\n", "\r\n").encode(),
    "CR": SOURCE.replace("\n", "\r").encode(),
    "BOM": codecs.BOM_UTF8 + SOURCE.encode(),
    "no last newline": SOURCE.encode()[:-1],
    "space after a backslash": SOURCE.replace("\\\n", "\\ \t\n").encode(),
    "closing NUL": SOURCE.encode() + b"\0",
    "continued in a word": SOURCE.replace("kernel", "ker\\\nnel").encode(),
}


@pytest.mark.parametrize("target", ["cuda", "c"])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_translation_is_the_same(translate, content, target):
    assert translate(content, target=target) == translate(SOURCE.encode(), target=target)


@pytest.mark.parametrize(("note", "encoding"), [("Größe ±", "latin-1"), ("缩放 倍", "utf-8")])
def test_a_comment_keeps_its_letters(translate, note, encoding):
    code = translate(SOURCE.replace("NOTE", note).encode(encoding))
    assert code == translate(SOURCE.encode()).replace("NOTE", note)


def test_a_comment_in_an_unknown_encoding_changes_no_code(translate):
    code = translate(SOURCE.replace("NOTE", "缩放").encode("gbk"))
    assert readability.tokens(code) == readability.tokens(translate(SOURCE.encode()))
    assert ".entry k" in compile_with_nvrtc(code)


def test_a_string_keeps_its_bytes(translate):
    assert r'"\344\303\244"' in translate(b'kernel void k() { printf("\xe4\xc3\xa4"); }')


def test_paths_with_spaces_and_accents(translate):
    translate(b"#define N 41", "mes données/é h.h")
    source = '#include "é h.h"\nkernel void k(int n) { n = N; }'
    assert "#define N 41\n" in translate(source.encode(), "mes données/ça va.cl")


def test_a_header_with_crlf_and_a_bom(translate):
    translate(codecs.BOM_UTF8 + b"#define N \\\r\n 41\r\n", "a.h")
    assert "#define N \\\n 41\n" in translate(b'#include "a.h"\nkernel void k(int n) { n = N; }')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SOURCE.encode("utf-16"), "it is UTF-16 or UTF-32 text; save it as UTF-8"),
        (SOURCE.encode("utf-16-le"), "binary file or UTF-16"),
        (b"\x7fELF\x02\x01\0\0\0\x03", "binary file"),
    ],
)
def test_what_is_not_text_gets_a_message_with_the_cause(translate, content, cause):
    with pytest.raises(cl2cuda.CompileError, match=f"a.h:1:1: error: .*{cause}"):
        translate(content, "a.h")
    with pytest.raises(cl2cuda.CompileError, match=f"k.cl:2:10: error: .*a.h.*{cause}"):
        translate(b'\n#include "a.h"')


@pytest.mark.parametrize(("name", "cause"), [(".", "it is a folder"), ("gone.cl", "no such file")])
def test_what_is_not_a_file_gets_a_message_with_the_cause(tmp_path, name, cause):
    with pytest.raises(cl2cuda.CompileError, match=cause):
        cl2cuda.translate(tmp_path / name)


AWKWARD = ["*/ leak /*", "a\nleak", "a\rleak", "a\\", "a??/", "a\\\f", '" leak "', "a\u2028leak"]
KERNEL = "kernel void k(global int *p) { p[0] = 1234; }"


def assert_only_the_kernel(source, **arguments):
    if not shutil.which("cpp"):
        pytest.skip("cpp is not installed")
    for target in ("cuda", "c"):
        code = cl2cuda.translate(source, target, **arguments).code
        flags = ["-trigraphs", "-Wno-trigraphs"]
        wanted = readability.preprocessed(cl2cuda.translate(KERNEL, target).code, *flags)
        assert readability.preprocessed(code, *flags) == wanted
    return cl2cuda.translate(source, **arguments).code


@pytest.mark.parametrize("line_directives", [False, True])
@pytest.mark.parametrize("text", AWKWARD)
def test_a_file_name_stays_text(text, line_directives):
    assert_only_the_kernel(KERNEL, filename=text, line_directives=line_directives)


@pytest.mark.parametrize(
    "text", [*AWKWARD[1:], "*/ leak", "a // b", "'", "#if 0", 'R"(', "\x01\x06"]
)
def test_an_option_stays_text(text):
    assert_only_the_kernel(KERNEL, options=[f"-DA={text}", f"-DB=__global {text}"])


@pytest.mark.parametrize(
    "before",
    [
        "// a \\\u2028\n",
        "// a ??/\u2028\n",
        "// a \\\n leak\n",
        "// a \\\\\n\n",
        "/* a *\\\f\n/\n",
        "/* a *\\\u2028\n/ leak */\n",
        "/* a *\\\n/\n",
        "/* \x01 1,2\x02 \x03\x04\x06\x07\x0e\x10\x11\x1a */\n",
        "#define G __global /* a\n leak */\n",
        "#define G __global /* a\n leak */ x \\\n leak\n",
        "#define G __global // a\n",
        "#pragma OPENCL FP_CONTRACT ON /* a\n leak */\n",
        "#warning it's \\\n leak\n",
        "#if 0\nR\"(\n1'0 \\\u2028\n#endif\n",
        "#ifdef __APPLE__ /* a\n leak */\n#define A\n#endif /* b\n leak */\n",
        "#if 1\n#define A\n#endif junk /* b\n leak */\n",
    ],
)
def test_a_comment_or_dead_text_stays_text(before):
    code = assert_only_the_kernel(before + KERNEL, options="-w")
    assert code.endswith("k(int *p) { p[0] = 1234; }\n")


@pytest.mark.slow
def test_such_text_compiles_with_nvcc_without_a_warning():
    source = f"// 缩放 \\\u2028\n#if 0\nit's R\"(\n#endif\n{KERNEL}"
    code = cl2cuda.translate(source, options=["-DA=a\\"], filename="a\\").code
    assert compile_with(["nvcc"], code, ".cu") == ""


def test_a_backslash_in_an_include_is_named_as_the_cause():
    with pytest.raises(cl2cuda.CompileError, match="write '/' between folders"):
        cl2cuda.translate('#include "kernels\\common.h"')
