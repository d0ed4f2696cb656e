import re

import pytest

import cl2cuda
from support import ROOT

BLOCKS = dict(
    re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.M | re.S)
)


def test_the_cuda_shown_is_what_the_kernel_becomes():
    assert BLOCKS["cuda"] in cl2cuda.translate(BLOCKS["c"]).code


def test_the_python_example(tmp_path, monkeypatch, device):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CL2CUDA_DEVICE", device)
    (tmp_path / "kernel.cl").write_text(BLOCKS["c"])
    exec(BLOCKS["python"], names := {})
    assert names["cells"][[2, 7, 8]].tolist() == [90, 30, 2**62]


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
