import json
import os
import shutil
from pathlib import Path

import pytest

from cl2cuda.porting.findings import FileFindings, Status
from cl2cuda.porting.report import side_by_side
from command import BROKEN, cl2cuda, read, succeed, write

MARKUP = "</pre><img src=x><script>document.title = 'changed'</script>"
PROGRAM = f"""#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
// {MARKUP}
kernel void lowest(global long *out, local int *spare)
{{
    local long tile[8];
    tile[get_local_id(0)] = spare[0];
    atom_min(out, tile[0]);
}}

kernel void xor(global int *x) {{ *x = 1; }}
"""


@pytest.fixture
def printed():
    write({"src/<b>.cl": PROGRAM, "src/bad.cl": BROKEN, "src/main.c": "\n\nclFinish(q);"})
    return cl2cuda("port src -o out -j 1").out


def test_the_json_has_the_findings_of_each_file_and_kernel(printed):
    report = json.loads(read("out/report.json"))
    good, bad, _helpers = report["files"]
    lowest, xor = good["kernels"]
    assert (report["version"], good["status"], bad["status"]) == (1, "review", "failed")
    assert good["extensions"] == ["cl_khr_int64_extended_atomics"]
    assert (lowest["line"], lowest["local_bytes"], lowest["local_arguments"]) == (3, 64, ["spare"])
    assert [(atomic["name"], atomic["line"]) for atomic in lowest["atomics"]] == [("atom_min", 7)]
    assert "atomicMin" in lowest["atomics"][0]["mapping"]
    assert lowest["launch"] == "lowest<<<grid, block, bytes>>>(out, spare_offset)"
    assert "spare" in lowest["advice"][0]
    assert (lowest["status"], xor["status"]) == ("translated", "review")
    assert xor["symbol"] != "xor" and xor["symbol"] in xor["attention"][0]
    assert [(found["line"], found["column"]) for found in bad["diagnostics"]] == [(2, 12)]
    assert [(call["line"], call["name"]) for call in report["host_calls"]] == [(3, "clFinish")]


def test_the_terminal_has_them_too(printed):
    for text in "src/bad.cl: failed", "64 bytes + argument spare", "line 7: atom_min -> ":
        assert text in printed
    assert "clFinish  cudaStreamSynchronize" in printed and "at src/main.c:3" in printed


def test_the_findings_for_c_name_the_kernels_that_it_leaves_out():
    write({"k.cl": PROGRAM + 'kernel void ptx(void) { asm("trap;"); }'})
    lowest, _, ptx = json.loads(succeed("check k.cl --target c --json"))["files"][0]["kernels"]
    sizes = "work_dim, global_size, local_size, global_offset"
    assert lowest["launch"] == f"lowest({sizes}, out, spare_bytes)"
    assert [atomic["line"] for atomic in lowest["atomics"]] == [7]
    assert ptx["launch"] == "" and "left out" in ptx["attention"][0]


@pytest.mark.parametrize("repeats", [2, 10_000])
def test_every_line_is_shown_beside_the_one_that_it_became(repeats):
    old = ["// top", *["x += 1L;", "y++;"] * repeats, "// end"]
    new = ["helper"] * 20 + [line.replace("L", "LL") for line in old]
    write({"k.cl": "\n".join(old)})
    helpers, *rest = side_by_side(FileFindings(["k.cl"], Status.TRANSLATED, code="\n".join(new)))
    assert helpers.folded and len(helpers.rows) == 20
    rows = [(left.number, right.number, part.same) for part in rest for left, right in part.rows]
    assert rows == [(n, n + 20, "L" not in line) for n, line in enumerate(old, 1)]


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "window-size=1200,800", f"user-data-dir={tmp_path / 'profile'}"]
    flags += ["disable-background-networking", "disable-component-update", "disable-sync"]
    flags += ["disable-gpu", "disable-quic", "no-first-run"] + ["no-sandbox"] * (os.geteuid() == 0)
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.mark.slow
def test_the_page_in_a_browser(printed, browser):
    browser.get(Path("out/report.html").absolute().as_uri())
    assert browser.title == "src: OpenCL to CUDA"
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert browser.find_elements("css selector", "img, script") == []

    browser.find_element("link text", "<b>.cl").click()
    section = browser.find_element("css selector", "section:target")
    left, right = section.find_elements("xpath", ".//pre[contains(., '<script>')]")
    assert left.text == right.text == f"// {MARKUP}"
    assert left.rect["y"] == right.rect["y"] and left.rect["x"] < right.rect["x"]
    assert "atomicMin" in section.text

    browser.find_element("link text", "bad.cl").click()
    section = browser.find_element("css selector", "section:target")
    assert "bad.cl:2:12: error" in section.text
    assert [mark.text for mark in section.find_elements("css selector", ".mark")] == ["2"]
