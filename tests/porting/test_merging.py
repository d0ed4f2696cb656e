"""A second `port` carries the user's edits into the new translation."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cl2cuda.porting import tree
from command import cl2cuda, fail, listing, read, write

SOURCE = """#include "common.h"

kernel void first(global int *x)
{
    x[0] = 100;
}

kernel void second(global int *x)
{
    x[0] = 200;
}
"""
COMMON = "int low(void) { return 300; }\n\n// Between them.\n\nint high(void) { return 400; }\n"


@pytest.fixture(autouse=True)
def _ported(empty_folder):
    write({"src/a.cl": SOURCE, "src/common.h": COMMON})
    assert port() == (0, {})


def port(options=""):
    """The exit status, and the status of each output that holds edits."""
    done = cl2cuda(f"port src -o out --json -j 1 {options}")
    found = {file["output"]: file["status"] for file in json.loads(done.out)["files"]}
    kept = ("edited", "merged", "conflict")
    return done.status, {name[4:]: status for name, status in found.items() if status in kept}


def change(name, old, new):
    content = Path(name).read_bytes()
    assert old.encode() in content
    write({name: content.replace(old.encode(), new.encode("latin-1"))})


def test_an_edit_is_kept_and_then_merged_again_and_again():
    change("out/a.cu", "100", "101")
    assert port() == (0, {"a.cu": "edited"})
    for old, new in ("200", "202"), ("202", "200"):
        change("src/a.cl", old, new)
        assert port() == (0, {"a.cu": "merged"})
        assert port() == (0, {"a.cu": "edited"})
        code = read("out/a.cu")
        assert "= 101;" in code and f"= {new};" in code and code.count("Checksum") == 1
    assert len(listing("out/.cl2cuda-base")) == 3
    assert port("--force") == (0, {}) and "= 100;" in read("out/a.cu")


def test_an_edit_of_a_shared_header_is_merged():
    change("out/common.cuh", "300", "301")
    change("src/common.h", "400", "402")
    assert port() == (0, {"common.cuh": "merged"})
    assert "return 301;" in read("out/common.cuh") and "return 402;" in read("out/common.cuh")


def test_markers_stand_only_where_both_changed_until_they_are_resolved():
    change("out/a.cu", "100", "101")
    change("src/a.cl", "100", "102")
    change("src/a.cl", "200", "202")
    assert port() == port() == (1, {"a.cu": "conflict"})
    marked = read("out/a.cu")
    both = (
        "<<<<<<< your edits\n    x[0] = 101;\n=======\n    x[0] = 102;\n>>>>>>> new translation\n"
    )
    assert both in marked and marked.count("<<<<<<<") == 1 and "= 202;" in marked
    line = marked.splitlines().index("<<<<<<< your edits") + 1
    assert f"out/a.cu:{line}" in fail("port src -o out --quiet")

    change("src/a.cl", "202", "204")
    assert port() == (1, {"a.cu": "conflict"}) and read("out/a.cu") == marked
    change("out/a.cu", both, "    x[0] = 103;\n")
    assert port() == (0, {"a.cu": "merged"})
    assert "= 103;" in read("out/a.cu") and "= 204;" in read("out/a.cu")


SAVED = {
    "CRLF": lambda code: code.replace(b"\n", b"\r\n"),
    "BOM": lambda code: b"\xef\xbb\xbf" + code,
    "no last newline": lambda code: code.rstrip(),
    "no checksum": lambda code: code[: code.index(b"// Checksum")].rstrip(),
    "lines below the checksum": lambda code: code + b"// the end",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_an_editor_saved_it(form):
    change("out/a.cu", "100;", "101;  // d\xe9j\xe0")
    write({"out/a.cu": SAVED[form](Path("out/a.cu").read_bytes())})
    change("src/a.cl", "200", "202")
    assert port() == (0, {"a.cu": "merged"})
    code = Path("out/a.cu").read_bytes()
    assert b"101;  // d\xe9j\xe0" in code and b"= 202;" in code and code.count(b"Checksum") == 1
    assert code.count(b"\r\n") == (code.count(b"\n") if form == "CRLF" else 0)
    assert code.startswith(b"\xef\xbb\xbf") == (form == "BOM")
    assert (b"// the end\n" in code) == (form == "lines below the checksum")


def test_the_base_survives_a_commit_and_a_clone_that_changes_line_ends():
    change("out/a.cu", "100", "101")
    for words in "init -q out", "-C out add .", "-C out commit -qm x", "clone -q out clone":
        settings = "-c user.name=a -c user.email=a@b -c core.autocrlf=true -c core.safecrlf=false"
        subprocess.run(["git", *settings.split(), *words.split()], check=True)
    shutil.rmtree("out")
    Path("clone").rename("out")
    change("src/a.cl", "200", "202")
    assert port() == (0, {"a.cu": "merged"})


@pytest.mark.parametrize("fault", ["missing base", "damaged base", "no git"])
def test_edits_that_cannot_be_merged_stay_as_they_are(fault, monkeypatch):
    change("out/a.cu", "100", "101")
    edited = read("out/a.cu")
    if fault == "no git":
        monkeypatch.setenv("PATH", "")
    for base in Path("out/.cl2cuda-base").iterdir() if fault != "no git" else ():
        base.unlink() if fault == "missing base" else base.write_text(edited)
    change("src/a.cl", "200", "202")
    assert port() == port() == (1, {"a.cu": "conflict"}) and read("out/a.cu") == edited
    assert "--force" in fail("port src -o out --quiet")


def test_a_base_comes_back_while_the_translation_is_unchanged():
    change("out/a.cu", "100", "101")
    shutil.rmtree("out/.cl2cuda-base")
    assert port() == (0, {"a.cu": "edited"})
    change("src/a.cl", "200", "202")
    assert port() == (0, {"a.cu": "merged"})


@pytest.mark.slow
def test_a_run_that_stops_after_any_file_loses_nothing(monkeypatch):
    change("out/a.cu", "100", "101")
    shutil.copytree("out", "before")
    replace, left = Path.replace, 0

    def stopping(draft, place):
        nonlocal left
        if (left := left - 1) == -1:
            raise OSError(5, "stopped")
        return replace(draft, place)

    monkeypatch.setattr(Path, "replace", stopping)
    for count in range(6):
        shutil.rmtree("out")
        shutil.copytree("before", "out")
        write({"src/a.cl": SOURCE.replace("200", "202")})
        left = count
        assert "stopped" in fail("port src -o out")
        write({"src/a.cl": SOURCE})
        assert port()[0] == 0 and read("out/a.cu") == read("before/a.cu")


def test_an_output_that_is_no_longer_made_stays_and_can_be_merged_later():
    change("out/a.cu", "100", "101")
    Path("src/a.cl").rename("src/b.cl")
    assert json.loads(cl2cuda("port src -o out --json").out)["left_over"] == ["out/a.cu"]
    write({"src/a.cl": SOURCE.replace("200", "202")})
    assert port() == (0, {"a.cu": "merged"})


def test_the_helpers_of_a_file_that_stays_behind_are_kept_as_long_as_it_is():
    write({"src/b.cl": "kernel void b(global float4 *x) { x->x = dot(x[0], x[1]); }"})
    port()
    write({"src/b.cl": "broken"})
    assert port()[0] == 1 and "float dot(" in read("out/cl2cuda_helpers.cuh")
    Path("out/b.cu").unlink()
    assert port()[0] == 1 and "float dot(" not in read("out/cl2cuda_helpers.cuh")


def test_an_edit_that_is_saved_during_a_port_is_not_lost(monkeypatch):
    change("src/a.cl", "200", "202")
    monkeypatch.setattr(tree, "as_html", lambda *_: change("out/a.cu", "100", "101") or "")
    assert "out/a.cu was saved while" in fail("port src -o out")
    assert "= 101;" in read("out/a.cu")


def test_a_file_names_its_base_without_the_record():
    change("out/a.cu", "100", "101")
    change("src/a.cl", "200", "202")
    Path("out/.cl2cuda-written.json").unlink()
    assert "also drops your edits" in fail("port src -o out")
    for report in Path("out").glob("report.*"):
        report.unlink()
    assert port() == (0, {"a.cu": "merged"})


def test_edits_to_a_header_that_is_now_written_in_place_get_a_warning():
    write(
        {
            "src/n.h": "#define N 1\n",
            "src/b.cl": '#include "n.h"\nkernel void b(global int *x) { *x = N; }',
        }
    )
    assert port() == (0, {})
    change("out/n.cuh", "N 1", "N 2")
    change("src/b.cl", "kernel", '#undef N\n#include "n.h"\nkernel')
    assert "out/n.cuh is no longer made, so your edits" in cl2cuda("port src -o out --quiet").err
