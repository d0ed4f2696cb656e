import tomllib

import pytest

from command import SCALE, fail, read, succeed, workload_of, write
from support import SAMPLES

EVERY_KIND = """
typedef struct { float gain; int size; uchar mask[2]; union { int i; float f; } u; } Settings;
__attribute__((reqd_work_group_size(12, 2, 1)))
kernel void first(global const float4 *in, global float4 *out, local int *scratch, int width,
                  char count, Settings settings, constant Settings *more, float3 shift)
{
    out[get_global_id(1) * width + get_global_id(0)] = in[0];
}
kernel void second(global float4 *out, global int *in, image2d_t picture, sampler_t how)
{
    out[get_global_id(0)] = read_imagef(picture, how, (int2)(0)) * in[0];
}
"""


def test_a_draft_follows_the_signatures():
    write({"k.cl": EVERY_KIND})
    succeed("init k.cl")
    draft = tomllib.loads(read("k.toml"))
    first, second = draft["launch"]
    assert (first["global"], first["local"], second["global"]) == ([36, 32], [12, 2], [1024])
    assert first["args"]["width"] == 36 and first["args"]["scratch"] == {"count": 24}
    assert first["args"]["out"] == second["args"]["out"]
    assert first["args"]["in"] != second["args"]["in"]  # their types differ
    assert "random" in draft["buffers"]["in"]
    assert len(workload_of(EVERY_KIND, read("k.toml")).steps) == 2


def test_the_draft_of_an_array_of_structs_sets_each_of_them():
    source = """typedef struct { struct { int2 at; int gain[2]; } taps[2][3]; } Filter;
    kernel void k(global int *out, Filter f) { *out = f.taps[1][2].at.y + f.taps[0][1].gain[1]; }"""
    write({"k.cl": source})
    succeed("init k.cl")
    write({"k.toml": read("k.toml").replace("[1, 1]", "[3, 40]")})
    assert " 41 0 " in succeed("run k.toml --device cpu")


def test_a_draft_keeps_the_sources_and_the_options():
    write({"src/a.cl": "", "src/k.cl": SCALE, "runs/.keep": ""})
    succeed("init src/a.cl src/k.cl -o runs/k.toml -I inc -D", 'TEXT="a\n# b"')
    draft = tomllib.loads(read("runs/k.toml"))
    assert draft["sources"] == ["../src/a.cl", "../src/k.cl"]
    assert draft["options"] == ['-DTEXT="a\n# b"', "-I../inc"]


def test_a_program_with_no_kernel_has_no_draft():
    write({"k.cl": "int f(void) { return 1; }"})
    assert "has no kernel" in fail("init k.cl")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["zbuffer", "paths", "sharpen", "checksum"])
def test_the_draft_of_a_sample_runs_within_its_buffers(name):
    succeed("init -o k.toml", SAMPLES / f"{name}.cl")
    assert "outputs" in succeed("run k.toml --check")


def test_a_draft_is_tried_until_it_stays_within_its_buffers():
    source = """
    kernel void spread(global int *index) { index[5 * get_global_id(0)] = 1 << 20; }
    kernel void gather(global int *index, constant float *table, global float *out)
    {
        int i = get_global_id(0);
        out[i] = table[index[i - 1]];
    }
    kernel void hopeless(global int *p) { p[-1000000] = 1; }"""
    write({"k.cl": source})
    succeed("init k.cl")
    draft = tomllib.loads(read("k.toml"))
    spread, gather = draft["launch"]
    assert draft["buffers"][spread["args"]["index"]]["count"] == 8192
    assert gather["offset"] == [8] and gather["args"]["index"] != spread["args"]["index"]
    assert "# No guess ran; with these: out-of-bounds access at line 8." in read("k.toml")
    assert "outputs" in succeed("run k.toml --check")
