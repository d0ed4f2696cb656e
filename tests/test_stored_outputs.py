"""The translations of the samples, and variants for the runtime, as last read and accepted.

After a change that is meant, run `python tests/test_stored_outputs.py`, and read the diff.
"""

import contextlib
from dataclasses import fields, replace
from functools import cache, partial

import pytest

from cl2cuda import translate
from cl2cuda.analysis.info import Info
from cl2cuda.emit.style import Style
from cl2cuda.language.constants import ADDRESSING, CHANNEL_ORDERS, CHANNEL_TYPES, FILTERS
from cl2cuda.launch.facts import FILLING_WAVES, MANY_WAVES, RESIDENT_WAVES, Facts
from cl2cuda.launch.schedule import Schedule, Specialization
from cl2cuda.outputs.program_files import SUFFIXES
from cl2cuda.translation import analyse, candidates, generate
from cl2cuda.verify.launch_file import read_launch_file
from support import ROOT, SAMPLES

STORED = ROOT / "tests" / "stored"

USUAL = Facts((256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True)
usual = partial(replace, USUAL)
VARIANTS = [
    ("scale", Facts()),
    ("scale", usual(small_ids=False, disjoint=False, short_buffers=False)),
    ("scale", usual(waves=MANY_WAVES)),
    ("filter", usual(local_size=(16, 16, 1), constants=((3, 5),), waves=FILLING_WAVES)),
    ("count", USUAL),
    ("count", usual(small_buffers=frozenset({0, 1}), small_bytes=1024, waves=RESIDENT_WAVES)),
    ("reverse", usual(local_size=(128, 1, 1), waves=MANY_WAVES)),
    ("total", usual(aligned=True, waves=FILLING_WAVES)),
    (
        "fetch",
        usual(
            formats=((1, CHANNEL_ORDERS["R"], CHANNEL_TYPES["FLOAT"]),),
            samplers=((2, ADDRESSING["CLAMP_TO_EDGE"] | FILTERS["NEAREST"]),),
        ),
    ),
]


@cache
def sample(name, target):
    with contextlib.chdir(ROOT):
        source = (SAMPLES / name).relative_to(ROOT)
        return translate(source, target, read_launch_file(source.with_suffix(".toml")).options).code


def described(value):
    """A dataclass without the fields that have their defaults."""
    given = {field: getattr(value, field.name) for field in fields(value)}
    shown = [f"{field.name}={one}" for field, one in given.items() if one != field.default]
    return f"{type(value).__name__}({', '.join(shown)})"


def choices(schedule):
    return {
        field.name for field in fields(schedule) if getattr(schedule, field.name) != field.default
    }


@cache
def chosen(target):
    """Each variant with its candidates, and those of them whose code is stored: the first, and any
    that is the first to make some kind of choice."""
    info, found = Info(analyse(STORED / "variants.cl")), []
    listed = [candidates(info, target, kernel, facts) for kernel, facts in VARIANTS]
    shown = {name for best, *_ in listed for name in choices(best)}
    for (kernel, facts), (best, *others) in zip(VARIANTS, listed, strict=True):
        stored = [best]
        for other in others:
            if choices(other) - shown:
                stored.append(other)
                shown |= choices(other)
        codes = {
            one: generate(info, target, Specialization(kernel, facts, one), Style()).code
            for one in stored
        }
        found.append((kernel, facts, [best, *others], codes))
    return found


def variants(target):
    """All in one text, without the paragraphs that it or a sample's file has already."""
    parts, seen = [], set()
    for source in SAMPLES.glob("*.cl"):
        seen.update(sample(source.name, target).strip().split("\n\n"))
    for kernel, facts, schedules, codes in chosen(target):
        lines = [f"==== {kernel}: {described(facts)}", *map(described, schedules)]
        parts.append("\n".join(f"// {line}" for line in lines))
        for schedule, code in codes.items():
            paragraphs = code.strip().split("\n\n")
            parts.append(f"// ---- {described(schedule)}")
            parts += [paragraph for paragraph in paragraphs if paragraph not in seen]
            seen.update(paragraphs)
    return "\n\n".join(parts) + "\n"


OUTPUTS = {f"variants{suffix}": partial(variants, target) for target, suffix in SUFFIXES.items()}
OUTPUTS |= {
    source.stem + suffix: partial(sample, source.name, target)
    for source in sorted(SAMPLES.glob("*.cl"))
    for target, suffix in SUFFIXES.items()
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_is_as_stored(name):
    advice = "if the change is meant, run: python tests/test_stored_outputs.py"
    assert OUTPUTS[name]() == (STORED / name).read_text("utf-8"), advice


def test_every_kind_of_choice_is_stored():
    stored = [one for target in SUFFIXES for *_, codes in chosen(target) for one in codes]
    assert set().union(*map(choices, stored)) == {field.name for field in fields(Schedule)}


if __name__ == "__main__":
    for name, make in OUTPUTS.items():
        (STORED / name).write_text(make(), "utf-8")
