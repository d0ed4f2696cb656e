"""The manual's tables say what the source says. Run this file to write the generated ones again."""

import json
import re

import pytest
from accuracy.functions import FUNCTIONS, ROUNDED, TYPES

import cl2cuda
from cl2cuda.language import builtins, limits
from cl2cuda.language.extensions import EXTENSIONS
from cl2cuda.language.warnings import WARNINGS
from support import ROOT

FEATURES = ROOT / "docs/features.md"
DIAGNOSTICS = (ROOT / "docs/diagnostics.md").read_text("utf-8")
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
EXAMPLES = dict(re.findall(r"(?m)^\| `([a-z-]+)` \| `(.*?)` \|", DIAGNOSTICS))
PLACEHOLDERS = {"{n}": "N", "{type}": "TYPE", "{sat}": "[_sat]", "{round}": "[_MODE]"}
STEMS = re.compile(
    r"(half|native|atom|dot|atomic_fetch|\w*group_(?:non_uniform|clustered|reduce|scan|ballot|block))_.*"
)


def functions():
    """By family. Names that differ only after a stem, or by `_explicit`, are one entry."""
    families = {}
    for row in builtins.rows():
        if not row.nonstandard:
            name = re.sub(r"\{\w+\}", lambda match: PLACEHOLDERS.get(match[0], "*"), row.pattern)
            name = STEMS.sub(r"\1_*", name).removesuffix("_explicit")
            families.setdefault(row.family.replace("_", " ").capitalize(), set()).add(f"`{name}`")
    yield from ("| Family | Functions |", "| --- | --- |")
    yield from (f"| {name} | {' '.join(sorted(families[name]))} |" for name in sorted(families))


def extensions():
    groups = {}
    for extension in EXTENSIONS.values():
        pragma = f"Before {extension.core_since / 100}" if extension.core_since else "Needed"
        if not (extension.needs_pragma and extension.has_macro):
            pragma = "None"
        groups.setdefault(pragma, []).append(f"`{extension.name}`")
    yield from ("| Pragma | Extensions |", "| --- | --- |")
    yield from (f"| {pragma} | {', '.join(groups[pragma])} |" for pragma in sorted(groups))


def accuracy():
    yield f"| Device | {' | '.join(f'`{name}`' for name in TYPES)} |"
    yield "| --- " * (len(TYPES) + 1) + "|"
    for path in sorted(ROOT.glob("tests/accuracy/results/*.json")):
        result = json.loads(path.read_bytes())
        cells = [result["hardware"]]
        for type_name in TYPES:
            share, name = max(
                (error / bound, name)
                for name, error in result["errors"][type_name].items()
                if (bound := FUNCTIONS[name].bound_for(type_name) or 0) > ROUNDED
            )
            cells.append(f"{share:.2f} (`{name}`)")
        yield f"| {' | '.join(cells)} |"


def current():
    tables = {table.__name__: table for table in (functions, extensions, accuracy)}
    return GENERATED.sub(
        lambda match: "\n".join([match[1].rstrip(), *tables[match[2]](), match[3]]),
        FEATURES.read_text("utf-8"),
    )


def test_the_generated_tables_are_current():
    text = FEATURES.read_text("utf-8")
    assert len(GENERATED.findall(text)) == 3
    assert text == current(), "run PYTHONPATH=tests python tests/manual/test_tables.py"


def test_every_limit_is_stated():
    values = {f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX_")}
    assert set(re.findall(r"(?m)\| ([\d,]+) \|$", DIAGNOSTICS)) == values


def test_every_warning_is_explained():
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|", DIAGNOSTICS) == sorted(WARNINGS)


@pytest.mark.parametrize(("name", "example"), EXAMPLES.items())
def test_a_warning_appears_for_its_example_and_can_be_switched_off(name, example):
    options, body = (example, "") if example.startswith("-") else ("", example)
    head = "kernel void k(global int *p, global long *q, volatile local int *t, int i)"
    source = f"#define N 1\n{head} {{\n{body}\n;\n}}"

    def found(more=""):
        return cl2cuda.translate(source, options=f"{options} {more}").diagnostics

    (warning,) = found()
    assert (warning.severity, warning.name) == ("warning", name)
    assert str(warning).splitlines()[0].endswith(f" [-W{name}]")
    assert found("-w") == found(f"-Wno-{name}") == found(f"-Werror -Wno-{name}") == []
    with pytest.raises(cl2cuda.CompileError) as caught:
        found("-Werror")
    assert [diagnostic.severity for diagnostic in caught.value.diagnostics] == ["error"]


if __name__ == "__main__":
    FEATURES.write_text(current(), encoding="utf-8")
