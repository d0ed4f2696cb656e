"""Forms that need care on the CPU, optimised, plain and checked."""

import numpy as np
import pytest

import cl2cuda
from support import zeros

pytestmark = pytest.mark.filterwarnings("ignore::cl2cuda.BuildWarning")

COUNT = 64
IDS = np.arange(COUNT)


@pytest.fixture(params=[{}, {"options": "-cl-opt-disable"}, {"check": True}], ids=str)
def build(request):
    def built(body, before=""):
        source = f"""{before}
            kernel void k(global long *out, int n) {{ int x = get_global_id(0); {body} }}"""
        kernel = cl2cuda.build(source, device="cpu", **request.param).k

        def launch(n=3):
            kernel(COUNT, 32, out := zeros(COUNT, np.int64), n)
            return out.tolist()

        return launch

    return built


def test_mutual_recursion_with_large_variables_and_ids(build):
    functions = """int odd(int n);
        int even(int n) { int kept[2000]; kept[n] = n; return n ? odd(n - 1) + kept[n] : 0; }
        int odd(int n) { return n ? even(n - 1) + get_global_id(0) : 0; }"""
    launch = build("barrier(CLK_LOCAL_MEM_FENCE); out[x] = even(2 * n);", functions)
    assert launch() == (6 + 4 + 2 + 3 * IDS).tolist()


def test_recursion_that_is_too_deep_fails_and_leaves_the_kernel_usable(build):
    function = "uint mix(uint n) { return n ? mix(n - 1) / 2 + n : 0; }"
    launch = build("out[x] = mix(n);", function)
    with pytest.raises(cl2cuda.LaunchError, match="recurs"):
        launch(100_000_000)
    assert launch(1000) == [1998] * COUNT


@pytest.mark.parametrize("inside", ["barrier(0);", "*p += p[n];", "while (!*p) {}"])
def test_work_items_cannot_meet_in_a_recursion(inside):
    source = f"""kernel void k(local int *p);
        void down(volatile local int *p, int n) {{ {inside} if (n) down(p, n - 1); }}
        kernel void k(local int *p) {{ down(p, 3); }}"""
    with pytest.raises(cl2cuda.CompileError, match=r":2:14: error: recursive function 'down'"):
        cl2cuda.translate(source, "c")


def test_long_long_has_128_bits(build):
    launch = build("""
        unsigned long long wide = (x + 1) * 0x9E3779B97F4A7C15ULL, pair[2] = {wide, -wide};
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < n; k++) wide += wide << 20;
        out[x] = (wide / (x + 3) >> 64) + (pair[x % 2] >> 100) + (long long)-x / n;""")
    wides = [(x + 1) * 0x9E3779B97F4A7C15 for x in range(COUNT)]
    assert launch() == [
        (w * (2**20 + 1) ** 3 % 2**128 // (x + 3) >> 64) + x % 2 * (-w % 2**128 >> 100) - x // 3
        for x, w in enumerate(wides)
    ]


def test_a_flexible_array_member(build):
    launch = build(
        """global list *all = (global list *)out;
        list head = *(global const list *)(out + x);
        if (x) all->items[x - 1] = x + head.count; else all->count = sizeof(list);""",
        "typedef struct { long count; long items[]; } list;",
    )
    assert launch() == [8, *range(1, COUNT)]


def test_const_members_and_gnu_vectors(build):
    launch = build(
        """node own = {&own, {x, n}, {x, 2}}, copies[2] = {own, own};
        barrier(CLK_LOCAL_MEM_FENCE);
        out[x] = own.self->limits[n - 2] + copies[x % 2].limits[0] + (own.v * own.v)[0];""",
        """typedef int pair __attribute__((vector_size(8)));
        typedef struct n { struct n *const self; const int limits[2]; const pair v; } node;""",
    )
    assert launch() == (3 + IDS + IDS * IDS).tolist()


def test_const_members_of_a_struct_that_stays_in_memory(build):
    launch = build(
        """record own = {x, "ab", {n}};
        out[x] = own.id + own.name[n - 2] + own.bits.word;""",
        "typedef struct { const int id; const char name[3]; union { int word; } bits; } record;",
    )
    assert launch() == (IDS + ord("b") + 3).tolist()


def test_what_no_kernel_reaches_need_not_be_defined(build):
    launch = build("out[x] = n;", "int far(int); int unused(int x) { return far(x); }")
    assert launch() == [3] * COUNT
