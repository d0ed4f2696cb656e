"""The tables of docs/features.md. Run this file to write them again."""

import re
from pathlib import Path

from cl2cuda.language import builtins
from cl2cuda.language.extensions import EXTENSIONS, FEATURES

PAGE = Path(__file__).parents[2] / "docs" / "features.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TITLES = {
    "work_item": "Work-item",
    "math": "Math",
    "fast_math": "Fast math",
    "integer": "Integer",
    "common": "Common",
    "geometric": "Geometric",
    "relational": "Relational",
    "conversions": "Conversions",
    "shuffle": "Shuffles",
    "vector_data": "Loads and stores",
    "sync": "Barriers and fences",
    "async_copies": "Async copies",
    "atomics": "Atomics",
    "c11_atomics": "C11 atomics",
    "images": "Images",
    "work_group": "Work-group",
    "sub_group": "Sub-group",
    "ballot_bits": "Ballot bits",
    "address_spaces": "Address spaces",
    "printf": "Output",
}
PLACEHOLDERS = {"{n}": "N", "{type}": "TYPE", "{sat}": "[_sat]", "{round}": "[_MODE]"}


def _code(names):
    return " ".join(f"`{name}`" for name in names)


def _version(number):
    return f"{number / 100:.1f}"


def functions():
    groups = {}  # by family and by what a program needs to call them
    for row in builtins.rows():
        if not row.nonstandard:
            name = re.sub(r"\{\w+\}", lambda match: PLACEHOLDERS[match[0]], row.pattern)
            # The extensions of `atom_*` differ by type and space; their own table tells them apart.
            needs = "atom" if name.startswith("atom_") else row.extension or row.version
            groups.setdefault((row.family, needs), set()).add(name)
    yield from ("| Family | Needs | Functions |", "| --- | --- | --- |")
    for (family, needs), names in sorted(groups.items(), key=lambda g: [*TITLES].index(g[0][0])):
        if isinstance(needs, int):
            needs = _version(needs) if needs > 100 else ""
        else:
            needs = "`cl_khr_*_atomics`" if needs == "atom" else f"`{needs}`"
        yield f"| {TITLES[family]} | {needs} | {_code(sorted(names))} |"


def extensions():
    yield from ("| Extension | Gives | Pragma |", "| --- | --- | --- |")
    for extension in EXTENSIONS.values():
        pragma = f"before {_version(extension.core_since)}" if extension.core_since else "yes"
        if not (extension.needs_pragma and extension.has_macro):
            pragma = "no"
        yield f"| `{extension.name}` | {extension.summary} | {pragma} |"


def macros():
    return [f"- `{name}`" for name in FEATURES]


def current():
    tables = {table.__name__: table for table in (functions, extensions, macros)}
    return GENERATED.sub(
        lambda match: match[1] + "\n".join(tables[match[2]]()) + "\n" + match[3],
        PAGE.read_text(encoding="utf-8"),
    )


def test_the_page_is_current():
    text = PAGE.read_text(encoding="utf-8")
    assert len(GENERATED.findall(text)) == 3
    assert text == current(), "run python tests/builtins/test_features_page.py"


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8")
