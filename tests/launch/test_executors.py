"""One table of launches for the plan's two executors, in Python and in C.

Each gives a line: the group size, the facts, the variant's facts and, on a GPU, the shared memory
and the grids of the first entry whose guards hold. The two lines must be the same, and must hold
what the table expects.
"""

import random
import struct
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache

import pytest

from cl2cuda import LaunchError, LocalMemory
from cl2cuda.launch import encoding, tuning
from cl2cuda.launch.arguments import Buffer
from cl2cuda.launch.facts import Facts
from cl2cuda.launch.grids import grids, shared_memory
from cl2cuda.launch.plan import Entry, Module
from cl2cuda.launch.sizes import Grouping, extent_of
from cl2cuda.launch.variants import facts_of, is_worth_a_variant, with_values, within_limits
from cl2cuda.launch.wire import Writer
from cl2cuda.toolchain.builder import Builder
from cl2cuda.toolchain.recipe import Recipe
from support import ROOT

H100, CPU = (132, 2048), (2, 0)
PLAIN = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
GROUPED = "kernel void k(global int *x) { x[get_local_id(0)] = 1; }"
REQUIRED = f"__attribute__((reqd_work_group_size(4, 2, 1))) {GROUPED}"
HINTED = f"__attribute__((work_group_size_hint(8, 8, 1))) {GROUPED}"
RICH = """
kernel void k(global int *bins, global const float *in, local char *small, local double4 *large,
              int n, image2d_t image, sampler_t sampler) {
    for (int i = 0; i < n; i++)
        atomic_add(bins, in[i] + small[i] + large[i].x + read_imagef(image, sampler, (int2)0).x);
}
"""
LONG = "kernel void k(global int *x) {" + "x[0] += x[1] * x[2];" * 2000 + "}"
RGBA, FLOAT, NEAREST = 0x10B5, 0x10DE, 0x10
GENERAL = (Entry("k", "k", takes_range=True),)


@dataclass(frozen=True)
class Case:
    source: str
    size: tuple
    local: tuple = None
    offset: tuple = None
    device: tuple = H100
    options: str = ""
    entries: tuple = GENERAL
    bins: tuple = (0x1000, 3000)  # address and bytes of the first buffer
    n: int = 5
    expects: list = field(default_factory=list)


def built(*facts):
    return tuple(Entry("k", "k", known) for known in facts)


FULL = [Facts(samplers=((6, bits),)) for bits in range(100, 108)]
SIZED = [Facts((side, 1, 1)) for side in (1, 2, 4, 8)]
BOUNDED = [Facts(constants=((4, bound),)) for bound in (1, 2)]
ONE_GRID = Facts(ranged=False)
CASES = [
    Case(PLAIN, (1 << 26,), expects=["local 256 1 1", "grid 262144 1 1 256 1 1"]),
    Case(PLAIN, (1_000_003,), expects=["grid 3906 1 1 256 1 1", "grid 1 1 1 67 1 1"]),
    Case(GROUPED, (1_000_003,), expects=["local 1 1 1"]),
    Case(PLAIN, (4096, 4096), expects=["local 32 8 1"]),
    Case(PLAIN, (1920, 1080), expects=["local 32 8 1"]),
    Case(GROUPED, (1920, 1080), device=CPU, expects=["local 240 1 1"]),
    Case(PLAIN, (2, 1 << 20), expects=["local 2 128 1"]),
    Case(PLAIN, (4096,), expects=["local 32 1 1"]),
    Case(HINTED, (64, 64), expects=["local 8 8 1"]),
    Case(REQUIRED, (8, 2), expects=["local 4 2 1"]),
    Case(REQUIRED, (8, 2), (8, 1), expects=["refused"]),
    Case(REQUIRED, (8,), expects=["refused"]),
    Case(PLAIN, (10,), (4,), expects=["refused"]),
    Case(PLAIN, (10,), (4,), options="-cl-std=CL2.0", expects=["grid 1 1 1 2 1 1"]),
    Case(PLAIN, (2048,), (2048,), expects=["refused"]),
    Case(PLAIN, (2048,), (2048,), device=CPU, expects=["local 2048 1 1"]),
    Case(PLAIN, (2**40, 2**40), expects=["refused"]),
    Case(PLAIN, (4,), offset=(2**64 - 2,), expects=["refused"]),
    Case(PLAIN, (1 << 20,), (1,), expects=["local 256 1 1"]),  # it cannot tell
    Case(PLAIN, (1 << 20,), (1,), options="-cl-opt-disable", expects=["local 1 1 1"]),
    Case(GROUPED, (1, 70_000), (1, 1), expects=["grid 1 65535 1", "grid 1 4465 1"]),
    Case(GROUPED, (2, 3, 256), (2, 3, 128), expects=["grid 1 1 2 2 384 1"]),
    Case(GROUPED, (64,), (32,), expects=["facts 0 32 1 1 1 0 0 0 2 0 0 0 4 0 0 0 5 0 0 0 10"]),
    Case(GROUPED, (64,), (32,), (2**31,), expects=["facts 0 32 1 1 4 0 0 0 5 0 0 0 10"]),
    Case(RICH, (1 << 22,), (256,), expects=["3 8 0 0 4 0 0 0", "6 0 4096 0", "8 6 16 0 9 4 5 0"]),
    Case(RICH, (1 << 22,), (256,), bins=(0x9000, 8), expects=["3 8 0 0 5 0 0 0 6 0 1024 0"]),
    Case(RICH, (1 << 22,), (256,), n=65, expects=["9 4 65 0 10 0 0 0 worth"]),
    Case(PLAIN, (64,), bins=(0x1004, 256), expects=["5 0 0 0 worth"]),
    Case(LONG, (1000,), expects=["worth 0"]),
    Case(LONG, (1 << 16,), expects=["worth 1"]),
    Case(LONG, (1000,), device=CPU, expects=["worth 1"]),
    Case(RICH, (64,), (32,), expects=["shared 96 0 32 grid"]),
    Case(
        RICH,
        (1 << 22,),
        (256,),
        entries=(Entry("k", "k", Facts(waves=4), True, bins=(0,)), *GENERAL),
        expects=["shared 3104 3008 3040 3000 grid 100 1 1 256 1 1"],
    ),
    Case(
        PLAIN,
        (1 << 22,),
        (256,),
        entries=(Entry("k", "k", ONE_GRID, True, 0, (64, 1, 1), (3, 1, 1)), *GENERAL),
        expects=["grid 5462 1 1 64 1 1"],
    ),
    Case(GROUPED, (64,), (32,), entries=built(*SIZED), expects=["variant 1 0 0 0"]),
    Case(RICH, (1 << 22,), (256,), entries=built(*BOUNDED, Facts()), expects=["8 6 16 0 shared"]),
    Case(
        GROUPED,
        (64,),
        (32,),
        entries=built(*FULL, ONE_GRID, Facts(ranged=False, small_ids=True), Facts((2, 1, 1))),
        expects=["variant 1 0 0 0 2 0 0 0 shared"],
    ),
]


def random_case(seed):
    pick = random.Random(seed).choice
    sides = [0, 1, 1, 2, 3, 7, 32, 64, 100, 128, 509, 1024, 1920, 70_000]
    count = pick([1, 2, 3])
    local = pick([None, None, tuple(pick([1, 1, 2, 5, 16, 32, 100]) for _ in range(count))])
    size = tuple(pick(sides) * pick([1, side, side]) for side in local or (1,) * count)
    return Case(
        pick([PLAIN, GROUPED, HINTED, RICH]),
        size,
        local,
        pick([None, None, tuple(pick([0, 3, 2**31]) for _ in size)]),
        pick([H100, CPU, (2, 128)]),
        pick(["", "-cl-std=CL2.0"]),
        built(*pick([[], FULL, SIZED, BOUNDED]), *pick([[], [ONE_GRID]])) + GENERAL,
        (pick([0x1000, 0x8FFF, 0x9040]), pick([1, 1025, 16384, 16385, 2**30 + 1])),
        pick([0, 1, 64, 65, 2**32 - 1]),
    )


@cache
def outline(source, options):
    return Builder(Recipe(source, options, None)).outline


def arguments_of(case):
    own = outline(case.source, case.options).kernels["k"].parameters
    if case.source != RICH:
        return [Buffer(own[0], *case.bins)]
    layout = struct.pack("=2Q5i4x", 16, 16, 1, 1, 1, RGBA, FLOAT)
    return [
        Buffer(own[0], *case.bins),
        Buffer(own[1], 0x9000, 64),
        LocalMemory(3),
        LocalMemory(64),
        struct.pack("=I", case.n),
        Buffer(own[5], 0x100, 16, (RGBA, FLOAT), layout),
        struct.pack("=I", NEAREST),
    ]


def in_python(case):
    kernel, arguments = outline(case.source, case.options).kernels["k"], arguments_of(case)
    device = Grouping.of_gpu(*case.device) if case.device[1] else Grouping.of_cpu(case.device[0])
    try:
        extent = extent_of(kernel, case.size, case.local, case.offset, device)
    except LaunchError:
        return " refused"
    if not all(extent.size):
        return ""
    facts = with_values(facts_of(kernel, extent, arguments, device), kernel, arguments)
    assert Facts.of(facts.guards) == facts
    variant = within_limits(facts, [entry.guards for entry in case.entries])
    words = ["local", *extent.local]
    words += ["facts", *(int(number) for guard in facts.guards for number in guard)]
    words += ["worth", int(is_worth_a_variant(kernel, extent, device))]
    words += ["variant", *(int(number) for guard in variant.guards for number in guard)]
    entry = next((entry for entry in case.entries if facts.implies(entry.guards)), None)
    if entry and device.resident_items:
        shared, offsets = shared_memory(kernel, entry, arguments)
        words += ["shared", shared, *offsets.values(), *(arguments[k].nbytes for k in entry.bins)]
        for blocks, threads, where in grids(
            replace(entry, takes_range=True), lambda _: 100, extent
        ):
            words += ["grid", *blocks, *threads, where.hex()]
    return "".join(f" {word}" for word in words)


def messages(case):
    launch = Writer()
    launch.words(*case.device)
    for sizes in (case.size, case.local, case.offset):
        launch.words(*launch.each(sizes or ()))
    for given in arguments_of(case):
        if isinstance(given, Buffer):
            launch.strings(struct.pack("=Q", given.address) + given.layout)
        else:
            launch.strings(given if isinstance(given, bytes) else struct.pack("=Q", given.nbytes))
        launch.words(getattr(given, "nbytes", 0))
    return (
        encoding.encode_outline(outline(case.source, case.options)),
        encoding.encode_module(Module(b"code", dict(enumerate(case.entries)))),
        bytes(launch.message),
    )


@pytest.fixture(scope="module")
def in_c(tmp_path_factory):
    program = tmp_path_factory.mktemp("executor") / "driver"
    flags = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=address,undefined"]
    source = ROOT / "tests/launch/executor_driver.c"
    subprocess.run(["cc", *flags, f"-I{ROOT / 'templates'}", source, "-o", program], check=True)

    def lines(launches):
        out = Writer()
        for launch in out.each(launches):
            out.strings(*launch)
        done = subprocess.run([program], input=out.message, capture_output=True, check=False)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode().splitlines()

    return lines


def test_both_give_what_the_table_expects(in_c):
    for case, line in zip(CASES, in_c([*map(messages, CASES)]), strict=True):
        assert line == in_python(case), case
        assert all(f" {expected}" in line for expected in case.expects), (case, line)


def test_both_agree_on_random_launches(in_c):
    cases = [case for case in map(random_case, range(3000)) if sorted(case.size)[-2:-1] < [2000]]
    for case, line in zip(cases, in_c([*map(messages, cases)]), strict=True):
        assert line == in_python(case), case


# Each runner's microseconds, repeated for as many laps as it takes. The first lap does not count.
HEATS = [
    ([[100], [80]], True, "winner 1 after 8"),
    ([[100], [98]], True, "winner 0 after 8"),
    ([[100], [90], [70], [200]], True, "winner 2 after 16"),
    ([[100], [900] + [80] * 12], True, "winner 1 after 8"),
    ([[100], [80, 80, 900] + [80] * 10], True, "winner 1 after 26"),  # one launch was disturbed
    ([[100], [50, 120]], True, "winner 0 after 26"),
    ([[10, 500], [9, 450]], False, "winner 1 after 26"),
    ([[10, 500], [500, 10]], False, "winner 0 after 26"),
    ([[19], [19]], True, "waits 0 rivals after 1048576"),
    ([[300], [300]], True, "waits 1 rivals after 4"),
]


def race_in_python(laps, alike):
    runners, length, winner = len(laps), 0, None
    while winner is None:
        length = tuning.heat_length(length, runners, alike)
        own = [laps[tuning.runner_of(k, runners)] for k in range(length)]
        times = [lap[k // runners % len(lap)] for k, lap in enumerate(own)]
        winner = tuning.verdict(times, runners)
    kernel = replace(outline(PLAIN, "").kernels["k"], costly=runners % 2)
    device, counts = Grouping(1, 1, 1, 1, alike), (1 << n for n in range(20))
    worth = (n for n in counts if tuning.is_worth_rivals(kernel, device, n, times[0] / 1e6))
    waits = tuning.awaits_successor(kernel, length * 50, times[0] / 1e6, length / 16)
    return f" winner {winner} after {length} waits {waits:d} rivals after {next(worth, 1 << 20)}"


def test_both_judge_a_heat_alike(in_c):
    pick, heats = random.Random(0), list(HEATS)
    for _ in range(500):
        means, noise = (
            pick.choices([50, 90, 97, 100], k=pick.randint(2, 4)),
            pick.choice([1, 9, 40]),
        )
        laps = [[mean + pick.randrange(noise) for _ in range(13)] for mean in means]
        heats.append((laps, pick.random() < 0.5, "winner"))
    requests = [Writer() for _ in heats]
    for out, (laps, alike, _) in zip(requests, heats, strict=True):
        out.words(len(laps), alike)
        out.words(*out.each([own[lap % len(own)] for lap in range(13) for own in laps]))
    lines = in_c([(b"", b"", bytes(out.message)) for out in requests])
    for (laps, alike, expected), line in zip(heats, lines, strict=True):
        assert line == race_in_python(laps, alike), laps
        assert expected in line, laps


def test_both_refuse_a_plan_that_is_cut_short_or_of_another_version(in_c):
    program, module, launch = messages(Case(RICH, (64,)))
    programs = [program[:end] for end in range(0, len(program), 40)]
    programs.append(program[:8] + b"\2" + program[9:])
    modules = [module[:end] for end in range(0, len(module), 8)]
    damaged = [(p, module, launch) for p in programs] + [(program, m, launch) for m in modules]
    assert set(in_c(damaged)) == {" damaged"}
    for decode, given in ((encoding.decode_outline, programs), (encoding.decode_module, modules)):
        for message in given:
            with pytest.raises(ValueError, match=r"cut short|version"):
                decode(message)


def test_a_plan_comes_back_from_its_bytes():
    source = f"""
        #warning careful
        typedef struct node {{ global struct node *next; float3 at[2]; union {{ char c; }}; }} node;
        typedef int wide __attribute__((aligned(16)));
        kernel void walk(global const volatile node *restrict all, node one, global wide *w) {{}}
        {RICH}
    """
    before = outline(source, "-cl-std=CL2.0")
    after = encoding.decode_outline(encoding.encode_outline(before))
    assert replace(after, kernels={}, types={}) == replace(before, kernels={}, types={})
    assert after.kernels["k"] == before.kernels["k"]
    own = after.kernels["walk"].parameters
    assert [str(p.type) for p in own] == [str(p.type) for p in before.kernels["walk"].parameters]
    record = after.types["node"].record
    assert own[1].type.record is record is record.fields[0].type.target.record
    assert [(f.name, f.offset) for f in record.fields] == [("next", 0), ("at", 16), ("", 48)]
    assert (record.size, own[2].type.target.alignment) == (64, 16)

    entry = Entry("k", "k_", Facts((1, 2, 3), waves=2), True, 16, (4, 1, 1), (2, 1, 1), (0, 3))
    module = Module(b"\0binary", {"k": entry})
    assert encoding.decode_module(encoding.encode_module(module)) == module
