"""White space, comments and spelling."""

import pytest
import readability

import cl2cuda
from cl2cuda.layout import restoring
from cl2cuda.translation import analyse, generate
from support import SAMPLES

KERNEL = 'extern "C" __global__ void'


def test_code_that_needs_no_change_is_unchanged(restored):
    body = """k( int n )
{
\t/* Two
\t   lines. */
  int   a=0x1F,b = 017 ;	// trailing


  float c = 1.e-3F +
            .5f;   
  if(a) b++; else { b--; }
  switch (n) {
      case 'a': break;
      default : ;
  }
  enum { RED, GREEN = 4, };
  do a /= 2; while (a>b && c);
}
// The end.
"""  # noqa: W291
    assert restored(f"kernel void {body}") == f"{KERNEL} {body}"


@pytest.mark.parametrize(
    ("line", "becomes"),
    [
        ("__global  const float * p=f;", "const float * p=f;"),
        ("const __global float *restrict p = f;", "const float *p = f;"),
        ("f[0] = abs( n ) ;", "f[0] = cl_abs( n ) ;"),
        ("int i = get_local_id( 0 ) ;", "int i = threadIdx.x ;"),
        ("barrier(CLK_LOCAL_MEM_FENCE);  // wait", "__syncthreads();  // wait"),
        ("barrier(/* why */ CLK_LOCAL_MEM_FENCE);", "__syncthreads()/* why */ ;"),
        ("v[0] = (float4)(1,2,  3,4);", "v[0] = make_float4(1,2,  3,4);"),
        ("v[0].xy = v[1].s32;", "cl_set_xy(v[0], cl_swizzle_wz(v[1]));"),
        ("v[0] = v[1]>0 ? v[2]:v[3];", "v[0] = cl_choose(v[1]>0, v[2], v[3]);"),
        ("n = n<<n;", "n = n<<(n & 31);"),
        ("ulong u=1UL;", "unsigned long long u=1ULL;"),
        ("n = 1 + 2*get_local_id(1);", "n = 1 + 2*threadIdx.y;"),
        ("int a __attribute__((unused)) = 3;", "int a = 3;"),
        ("n = n-  -n + - -n;", "n = n-  -n + - -n;"),
        ("n = f<:0:>;", "n = f[0];"),
    ],
)
def test_a_changed_line_keeps_its_spacing(restored, line, becomes):
    code = restored(f"kernel void k(global float *f, global float4 *v, int n) {{\n   {line}\n}}")
    assert code.splitlines()[1] == f"   {becomes}"


def test_a_line_that_is_dropped_leaves_no_gap_but_its_comment(restored):
    code = restored(
        "// one\n\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\n"
        "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable // two\n#endif\n"
        "kernel\n__attribute__((vec_type_hint(float)))\nvoid k() {}\n"
    )
    assert code == '// one\n\n// two\nextern "C" __global__\nvoid k() {}\n'


def test_added_lines_take_the_indentation_and_leave_comments_with_their_code(restored):
    code = restored(
        "// Sums.\nkernel void k(local int *t)\n{  // opens\n"
        "\t// Clear.\n\tt[0] = 0;\n\t__attribute__((opencl_unroll_hint(2)))\n"
        "\tfor (int i = 0; i < 4; i++)\n\t\tt[i]++;\n}\n"
    )
    lines = code.splitlines()
    assert lines[0] == "// Sums."
    assert lines[1].startswith("// For each __local argument")
    assert lines[-8:] == [
        "{  // opens",
        "\tint *t = (int *)(cl_local_memory + t_offset);",
        "\t// Clear.",
        "\tt[0] = 0;",
        "\t#pragma unroll 2",
        "\tfor (int i = 0; i < 4; i++)",
        "\t\tt[i]++;",
        "}",
    ]


@pytest.mark.parametrize(("last", "indent"), [("global int *q", 29), ("int n", 14)])
def test_hanging_parameters_follow_their_parenthesis_if_they_change(restored, last, indent):
    code = restored(f"kernel void k(global int *p,\n              {last}) {{}}")
    assert code.splitlines()[1] == " " * indent + last.removeprefix("global ") + ") {}"


def test_an_unroll_pragma_stays_where_it_was(restored):
    body = "k(int n) {\n#pragma unroll // all\n  for (int i = 0; i < 4; i++) n++;\n}\n"
    assert restored(f"kernel void {body}") == f"{KERNEL} {body}"


def test_comments_in_code_that_moves_are_written_once(restored):
    source = """
    struct outer { /* 1 */ struct inner { /* 2 */ int a; } /* 3 */ b; int c; };
    kernel void k(global float4 *v) {
        struct outer o = { /* 4 */ .c = 1, /* 5 */ .b = { 2 } /* 6 */ };
        v[0] = v[1] > 0 /* 7 */ ? v[2] // 8
                                : v[3]; /* 9 */
    }"""
    assert readability.comments(restored(source)) == readability.comments(source)


def test_a_header_is_set_apart_and_named_without_its_folder(restored, tmp_path):
    (tmp_path / "twice.h").write_text("#pragma once\n// Doubles.\nint twice(int a) { return 2*a; }")
    code = restored(
        '#include "twice.h"\n#include <twice.h>\nkernel void k() { twice(1); }', f"-I {tmp_path}"
    )
    assert code == (
        "// ---- twice.h ----\n// Doubles.\n"
        "static __device__ int twice(int a) { return 2*a; }\n"
        f"// ---- end of twice.h ----\n{KERNEL} k() {{ twice(1); }}\n"
    )


def test_line_directives_lead_the_compiler_to_the_source_line(cpp, tmp_path):
    (tmp_path / "h.h").write_text("\n\nconstant int at_3 = 0;\n")
    source = """#include "h.h"
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define LONG(x) \\
        (x + 1)
    #ifdef OTHER
    int other;
    #endif
    kernel void k(local int *t) {
        int at_9 = LONG(1);  /* a comment
        of two lines */ int at_10;
        t[0] = 1;
        /* and
           another */ int at_13;
    #line 100
        int at_100;
    }"""
    code = cl2cuda.translate(source, filename=str(tmp_path / "k.cl"), line_directives=True).code
    assert str(tmp_path) not in code
    names = ["at_3", "at_9", "at_10", "at_13", "at_100"]
    found = readability.preprocessed(code, *(f"-D{n}=@ __FILE__ __LINE__" for n in names))
    places = [tuple(found[k + 1 : k + 3]) for k, token in enumerate(found) if token == "@"]
    assert places == [('"h.h"', "3"), *(('"k.cl"', line) for line in ("9", "10", "13", "100"))]


@pytest.mark.parametrize("path", sorted(SAMPLES.rglob("*.cl")), ids=lambda path: path.stem)
def test_the_samples_keep_their_tokens_and_comments(cpp, path):
    program = analyse(path)
    code = generate(program, "cuda").code
    assert readability.has_same_tokens(program, code)
    kept, total = readability.figures(program, code)["comments"]
    assert kept == total


def test_a_page_that_fails_its_check_is_not_used(restored, monkeypatch):
    write = restoring.Writer.write
    monkeypatch.setattr(
        restoring.Writer, "write", lambda *a, **k: write(*a, **k).replace("1+2", "1-2")
    )
    assert "n = 1 + 2;" in restored("kernel void k(int n) { n=1+2; }")
    (warning,) = cl2cuda.translate("kernel void k(int n) { n=1+2; }").diagnostics
    assert (warning.name, warning.line) == ("lost-layout", 1)
    assert "none of the source's comments" in warning.message


def test_giving_up_on_macros_is_reported(monkeypatch):
    source = "#define N 2\nkernel void k(int n) { n=1+N; }"
    assert not cl2cuda.translate(source).diagnostics
    write = restoring.Writer.write
    monkeypatch.setattr(
        restoring.Writer, "write", lambda *a, **k: write(*a, **k).replace("1+N", "1-N")
    )
    unit = cl2cuda.translate(source)
    assert "n=1+2;" in unit.code
    assert "has every macro expanded" in unit.diagnostics[0].message
    assert not cl2cuda.translate(source, options="-Wno-lost-layout").diagnostics


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_of_raw_strings_is_a_program(restored, tmp_path, ending):
    text = '// Licence.\nR"(\n// )\nkernel void k() {\n)" R"x( printf("(a)"); )x"\nR"(})";\n// End.'
    (tmp_path / "k.opencl").write_bytes(text.replace("\n", ending).encode())
    code = restored(tmp_path / "k.opencl")
    assert code.startswith("// Licence.\n\n// )\n") and code.endswith("}\n// End.\n")
    assert 'printf("(a)");' in code


def test_a_fault_in_a_raw_string_keeps_its_place():
    with pytest.raises(cl2cuda.CompileError) as raised:
        cl2cuda.translate('\nR"cl(kernel void k() { x; })cl"')
    assert (raised.value.diagnostics[0].line, raised.value.diagnostics[0].column) == (2, 24)


def test_joined_files_each_keep_their_layout(restored, tmp_path):
    (tmp_path / "a.cl").write_text("typedef int T; // no last newline")
    (tmp_path / "b.cl").write_text("kernel void k(T n) {}  // second")
    code = restored([tmp_path / "a.cl", tmp_path / "b.cl"])
    assert "typedef int T; // no last newline\n// ---- end of a.cl ----\nextern" in code
