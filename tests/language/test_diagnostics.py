"""How diagnostics read, and that their page is complete."""

import pickle

import pytest

import cl2cuda
from cl2cuda.language.diagnostics import did_you_mean


def refusal(source, options=""):
    with pytest.raises(cl2cuda.CompileError) as caught:
        cl2cuda.translate(source, options=options, filename="k.cl")
    return caught.value


def test_an_argument_is_reported_where_it_was_written():
    (error,) = refusal("#define ID(x) x\nconstant int a = ID(\n  oops);").diagnostics
    assert (error.line, error.column, error.notes) == (3, 3, ())


@pytest.mark.parametrize(
    ("before", "caret"),
    [("\t \t", "\t \t^"), ("/*缩放*/", " " * 8 + "^"), ("/*e\u0301*/", "     ^")],
)
def test_the_caret_stands_under_its_token_on_a_terminal(before, caret):
    assert str(refusal(f"{before}@")).splitlines()[1:] == [f"{before}@", caret]


def test_a_long_line_is_shown_around_the_caret():
    _, line, caret = str(refusal(f"/*{'a' * 5000}*/ @ /*{'b' * 5000}*/")).splitlines()
    assert len(line) < 200
    assert line[caret.index("^")] == "@"


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(refusal('#error "\x1b[2J"'))


def test_a_long_trail_keeps_its_ends():
    chain = "".join(f"#define M{k + 1} M{k}\n" for k in range(30))
    (error,) = refusal(f"#define M0 oops\n{chain}constant int a = M30;").diagnostics
    assert [note.line for note in error.notes] == [31, 30, 29, 28, 4, 3, 2, 1]


def test_several_errors_are_reported_up_to_a_limit():
    source = "kernel void k() {\n" + "".join(f"bad{k} = 1;\n" for k in range(99)) + "}"
    *errors, last = refusal(source).diagnostics
    assert [error.line for error in errors] == list(range(2, 52))
    assert (last.severity, last.message) == ("note", "stopping after 50 errors")


def test_line_directives_rename_places_and_keep_the_source_line():
    assert str(refusal('#line 70 "gen.py"\n @')).startswith("gen.py:70:2: error: ")
    assert str(refusal('#line 70 "gen.py"\n @')).endswith("\n @\n ^")


def test_an_error_survives_pickling():
    error = refusal("@")
    assert pickle.loads(pickle.dumps(error)).diagnostics == error.diagnostics


def test_only_a_near_name_is_offered():
    assert did_you_mean("get_globl_id", ["get_local_id", "get_global_id"]).endswith("global_id'?")
    assert did_you_mean("banana", ["get_local_id"]) == ""
