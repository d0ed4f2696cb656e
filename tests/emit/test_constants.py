"""The last pass of each target gives constants the form that its compiler takes for one."""

import pytest

from cl2cuda import translate

SOURCE = """
typedef struct { int a, b; } S;
enum { N = 2 };
constant int table[N + 1] = {N + 1, 1 << 33};
constant float2 pair = (float2)(N);
constant S first = {4, 5};
constant S copy = first;
constant int *constant last = &table[N - 1];
constant int *constant listed = (constant int[]){6, 7};
kernel void k(global int *out) {
    switch (*out) { case N + 1: *out = *last + *listed + pair.x + copy.a; }
}
"""


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("cuda", ["table[N + 1] = {N + 1, 1 << (33 & 31)};", "&table[1];", "case N + 1:"]),
        ("c", ["table[3] = {3, 2};", "&table[1];"]),
    ],
)
def test_only_cuda_keeps_a_constant_as_written(target, expected):
    code = translate(SOURCE, target).code
    for text in [*expected, "pair = {2.0f, 2.0f};", "copy = {4, 5};", "literal[2] = {6, 7};"]:
        assert text in code


@pytest.mark.parametrize("target", ["cuda", "c"])
def test_the_pass_is_dumped(target, tmp_path, monkeypatch):
    monkeypatch.setenv("CL2CUDA_DUMP", str(tmp_path))
    translate(SOURCE, target)
    assert max(tmp_path.iterdir()).name.endswith(".fold_constants.txt")
