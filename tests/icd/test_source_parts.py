"""Telling the user's files, and the host's macros, in the text that an application built."""

from pathlib import Path

import pytest

from cl2cuda.icd.source_parts import program_text, search_folders, split
from command import SCALE, write

COMMON = "/* Helpers */\nint twice(int x) { return 2 * x; }  // exact\n"


def parts(text):
    found, macros = split(program_text(text), [Path.cwd()])
    return [part.path.name if part.path else part.text for part in found], macros


def test_leading_macros_are_the_host_s():
    text = f"#define T unsigned int\n\n#define OP(a, b) a + b\n#define FAST\n{SCALE}"
    assert parts(text) == ([SCALE], [("T", "unsigned int"), ("OP(a, b)", "a + b"), ("FAST", "")])


def test_macros_that_the_text_has_a_default_for_are_the_host_s():
    rest = f"#ifndef N\n#define N 1\n#endif\n{SCALE}"
    assert parts(f"{COMMON}#define M 2\n#define N 4\n{rest}") == (
        [COMMON, rest],
        [("M", "2"), ("N", "4")],
    )


@pytest.mark.parametrize(
    "text",
    [
        f"// The tile's side\n#define N 4\n{SCALE}",
        f"#define N 4  // the tile's side\n{SCALE}",
        f"#define N \\\n    4\n{SCALE}",
        f"{COMMON}#define N 4\n{SCALE}",
        f"int N;\n#define N 4\n#ifndef N\n#define N 1\n#endif\n{SCALE}",
        f"#if A\n#define N 4\n#endif\n#ifndef N\n#define N 1\n#endif\n{SCALE}",
    ],
)
def test_other_macros_stay(text):
    assert parts(text) == ([text], [])


@pytest.mark.parametrize(
    "stored",
    [COMMON, COMMON.replace("\n", "\r\n"), f'R"(\n{COMMON})"\n', f"\ufeff{COMMON}".strip()],
)
@pytest.mark.parametrize("built", [COMMON, "int twice(int x){return 2*x;}"])
def test_files_are_found_by_their_tokens(stored, built):
    write({"a/common.h": stored, "b/scale.opencl": f"#define OWN 1\n{SCALE}", ".git/x.cl": COMMON})
    found = parts(f"#define N 1\n{built}typedef int T;\n#define OWN 1\n{SCALE}")
    assert found[0][::2] == ["common.h", "scale.opencl"]
    assert (found[0][1].splitlines()[-1], found[1]) == ("typedef int T;", [("N", "1")])


def test_the_longest_file_wins():
    write({"part.cl": SCALE, "whole.cl": COMMON + SCALE})
    assert parts(COMMON + SCALE) == (["whole.cl"], [])


def test_the_line_that_pyopencl_adds_is_dropped():
    assert parts(f"{SCALE}\n\n__constant int pyopencl_defeat_cache_09af = 0;") == ([SCALE], [])


def test_files_are_looked_for_beside_what_the_command_names_and_in_the_work_tree(monkeypatch):
    write({"tree/.git": "", "tree/build/app": "", "other/k.cl": SCALE})
    root = Path.cwd()
    monkeypatch.chdir("tree/build")
    found = search_folders(["./app", "-n", "../../other/k.cl"])
    assert found == [root / "tree/build", root / "other", root / "tree"]


def test_macros_in_front_of_a_file_may_follow_comments_and_pragmas():
    write({"scale.cl": SCALE})
    lead = "// Made by the host\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    assert parts(f"{lead}#define N 4\n{SCALE}") == ([lead, "scale.cl"], [("N", "4")])
