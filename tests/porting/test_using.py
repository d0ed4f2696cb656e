"""`--use OUT` runs the ported files as they now stand, on either target."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import cl2cuda
from cl2cuda.runtime.modules import Modules
from cl2cuda.toolchain import nvcc, ported
from cl2cuda.toolchain.builder import Builder
from cl2cuda.toolchain.nvrtc import Nvrtc
from cl2cuda.toolchain.recipe import Recipe
from command import cl2cuda as command
from command import read, succeed, write
from support import compile_with_nvrtc

COMMON = "int step_of(void) { return 100; }\n"
SOURCE = """#include "common.h"

kernel void add(global int *out, global int *in, float by)
{
    size_t i = get_global_id(0);
    out[i] = in[i] + step_of() + 7 * (int)by + EXTRA;
}
"""
GIVEN = np.arange(8, dtype=np.int32)


class Tree:
    """SOURCE, ported for one device, and an application that has its own copy of the text."""

    def __init__(self, device, uses=None):
        self.device, self.uses = device, uses
        self.target = "c" if device == "cpu" else "cuda"
        self.file = "out/add.c" if device == "cpu" else "out/add.cu"
        write({"src/add.cl": SOURCE, "src/common.h": COMMON, "app/common.h": COMMON})
        assert self.port() == 0

    def port(self):
        options = f"--target {self.target} -cl-std=CL2.0 -D EXTRA=0 --also -DEXTRA=1000"
        return command(f"port src -o out -j 1 {options}").status

    def edit(self, old, new, name=None):
        text = read(name or self.file)
        assert old in text
        write({name or self.file: text.replace(old, new)})

    def run(self, options="-D EXTRA=0", source=SOURCE, size=8, local=None, offset=None):
        """What it adds to each element, and the input afterwards."""
        out, given = GIVEN.copy(), GIVEN.copy()
        program = cl2cuda.build(source, f"-I app {options}", self.device)
        program.add(size, local, out, given, 1.0, global_offset=offset)
        self.input = given.tolist()
        return (out - GIVEN).tolist()


@pytest.fixture
def tree(device):
    tree = Tree(device)
    with ported.using(Path("out")) as tree.uses:
        yield tree


@pytest.fixture
def cpu_tree():
    tree = Tree("cpu")
    with ported.using(Path("out")) as tree.uses:
        yield tree


def test_each_edit_counts_at_once_in_every_configuration(tree):
    assert tree.run() == [107] * 8
    tree.edit("7 *", "8 *")
    assert (tree.run(), tree.run("-DEXTRA=1000 -cl-mad-enable")) == ([108] * 8, [1108] * 8)
    assert tree.run("-D EXTRA=0 -cl-std=CL2.0", size=5, local=4, offset=2) == [0, 0, *[108] * 5, 0]
    assert tree.uses() == [("add", str(Path(tree.file).absolute()), "")]


def test_an_edit_of_a_header_counts_too(tree):
    write({"mine/own.h": "#define OWN 9\n"})
    tree.edit("7 *", "OWN *")
    write({tree.file: '#include "../mine/own.h"\n' + read(tree.file)})
    assert tree.run() == [109] * 8
    tree.edit("9", "5", "mine/own.h")
    tree.edit("return 100", "return 200", "out/common.cuh" if tree.target == "cuda" else None)
    assert tree.run() == [205] * 8


def test_a_header_that_a_macro_names_is_never_stale(cpu_tree):
    cpu_tree.edit("7 *", "OWN *")
    write({"out/add.c": '#define NAME "own.h"\n#include NAME\n' + read("out/add.c")})
    for own in 1, 2:
        write({"out/own.h": f"#define OWN {own}\n"})
        assert cpu_tree.run() == [100 + own] * 8


def test_an_edit_may_use_its_group_and_write_what_the_source_only_read(any_gpu):
    tree = Tree(any_gpu)
    own = """__shared__ int tile[4];
    tile[threadIdx.x] = in[i];
    __syncthreads();
    in[i] = tile[3 - threadIdx.x] + 10 * __shfl_sync(15, (int)blockDim.x, 0);
    out[i] ="""
    tree.edit("out[i] =", own)
    with ported.using(Path("out")):
        tree.run(local=4)
    assert tree.input == [43, 42, 41, 40, 47, 46, 45, 44]


def test_kernels_that_a_macro_defines_are_found(any_gpu):
    source = """#define MAKE(name, n) \\
kernel void add_##name(global int *x) { x[get_global_id(0)] += n; }
MAKE(one, 1)
MAKE(two, 2)
"""
    write({"src/k.cl": source})
    succeed("port src -o out")
    write({"out/k.cu": read("out/k.cu").replace("(two, 2)", "(two, 3)")})
    x = np.zeros(2, np.int32)
    with ported.using(Path("out")):
        cl2cuda.build(source, device=any_gpu).add_two(1, 1, x, global_offset=1)
    assert x.tolist() == [0, 3]


def test_the_program_is_found_after_both_trees_have_moved(cpu_tree):
    cpu_tree.edit("7 *", "8 *")
    shutil.rmtree("src")
    Path("out").rename("moved")
    joined = f"#define EXTRA 0\r\n{COMMON}// A comment.\n{SOURCE.partition(chr(10))[2]}"
    with ported.using(Path("moved")):
        assert cpu_tree.run("", joined) == [108] * 8


@pytest.mark.slow
def test_a_cuda_file_is_tried_with_macros_that_nobody_named(any_gpu):
    tree = Tree(any_gpu)
    tree.edit("7 *", "8 *")
    with ported.using(Path("out")) as uses:
        assert tree.run("-cl-std=CL2.0 -D EXTRA=20") == [128] * 8
        assert tree.run("-cl-std=CL2.0 -D EXTRA=i") == [107 + k for k in range(8)]
        assert "does not serve the options '-DEXTRA=i -cl-std=CL2.0'" in uses()[1].reason


@pytest.mark.parametrize(
    ("options", "source", "reason"),
    [
        ("-D EXTRA=2", SOURCE, "out/add.c does not serve the options '-DEXTRA=2'"),
        ("-D EXTRA=0 -cl-single-precision-constant", SOURCE, "does not serve"),
        ("-D EXTRA=0", SOURCE.replace("7 *", "9 *"), "has changed since"),
    ],
)
def test_what_the_folder_does_not_serve_is_translated_and_named(cpu_tree, options, source, reason):
    cpu_tree.edit("7 *", "1 *")
    assert cpu_tree.run(options, source)[0] in (107, 109)
    ((program, file, why),) = cpu_tree.uses()
    assert (program, file) == ("add", None) and reason in why


def test_a_file_is_not_tried_under_another_language_version():
    Tree("cuda")
    with ported.using(Path("out")):
        for version, is_tried in ("2.0", True), ("3.0", False):
            recipe = Recipe(SOURCE, f"-I app -D EXTRA=20 -cl-std=CL{version}", None)
            assert bool(Builder(recipe).ported) == is_tried


def line_of(name, text):
    return next(n for n, line in enumerate(read(name).splitlines(), 1) if text in line)


def test_an_edit_that_does_not_compile_is_an_error_with_its_line(tree):
    tree.edit("7 *", "nowhere *")
    with pytest.raises(cl2cuda.Error, match="does not compile") as caught:
        tree.run()
    line = re.search(rf"{tree.file}[:(](\d+)", str(caught.value))[1]
    assert "nowhere" in read(tree.file).splitlines()[int(line) - 1]


def test_conflicts_and_files_that_are_out_of_date_are_errors(cpu_tree):
    cpu_tree.edit("7 *", "8 *")
    edited, newer = read("out/add.c"), SOURCE.replace("7 *", "9 *")
    write({"src/add.cl": newer})
    assert cpu_tree.port() == 1
    with pytest.raises(cl2cuda.Error, match=f"add.c:{line_of('out/add.c', '<<<<<<<')}: a conflict"):
        cpu_tree.run(source=newer)
    write({"out/add.c": edited})
    assert cpu_tree.port() == 1
    with pytest.raises(cl2cuda.Error, match=r"add\.c is out of date"):
        cpu_tree.run(source=newer)


def compiled():
    pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    builder = Builder(Recipe(SOURCE, "-I app -D EXTRA=0", None))
    return builder.ported.module(Nvrtc(80))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("float by", "int by", "the parameters of 'add' have changed"),
        ("float by", "float by, int more", "the parameters of 'add' have changed"),
        ("int *in", "float *in", "the parameters of 'add' have changed"),
        ("int *out, int *in", "int *in, int *out", "the parameters of 'add' have changed"),
        ("void add(", "void other(", "lacks the kernel 'add'"),
    ],
)
def test_nvrtc_finds_a_kernel_that_has_changed_or_gone(monkeypatch, old, new, message):
    tree = Tree("cuda")
    monkeypatch.setenv("PATH", "")  # without nvcc
    place = f":{line_of(tree.file, 'void add(')}" * ("changed" in message)
    tree.edit(old, new)
    with ported.using(Path("out")), pytest.raises(cl2cuda.Error, match=f"cu{place}: .*{message}"):
        compiled()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "use"),
    [
        ("cooperative_groups.h", "cooperative_groups::this_thread_block().sync();"),
        ("cub/thread/thread_load.cuh", "i = cub::ThreadLoad<cub::LOAD_CG>(in);"),
        ("algorithm", "struct { __device__ void add() {} } own; own.add();"),
    ],
)
def test_an_edit_may_include_the_toolkit_s_headers(header, use):
    if not shutil.which("nvcc"):
        pytest.skip("the CUDA toolkit is not installed")
    tree = Tree("cuda")
    tree.edit("out[i] =", f"{use} out[i] =")
    write({tree.file: f"\ufeff#include <{header}>\n{read(tree.file)}".encode() + b"// \xe9"})
    with ported.using(Path("out")):
        assert compiled().binary.startswith(b"\x7fELF")


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["", "--self-contained"])
def test_options_do_not_reach_the_helpers_or_a_library(monkeypatch, layout):
    pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    source = "kernel void k(global T *p) { p[0] = p[1] + dot(p[2], p[b]); }"
    write({"src/k.cl": source})
    succeed(f"port src -o out -D T=float4 -D b=3 {layout}")
    write({"out/k.cu": "#include <cooperative_groups.h>\n" + read("out/k.cu")})
    monkeypatch.setenv("PATH", "")  # without nvcc
    with ported.using(Path("out")):
        assert Builder(Recipe(source, "-D T=float4 -D b=3", None)).ported.module(Nvrtc(80)).binary


def test_a_folder_for_the_other_target_is_an_error():
    tree = Tree("cuda")
    tree.device = "cpu"
    with ported.using(Path("out")), pytest.raises(cl2cuda.Error, match=r"holds CUDA.*the CPU"):
        tree.run()


def test_a_folder_needs_a_manifest_that_can_be_read():
    Tree("cpu")
    path = Path("out/.cl2cuda-manifest-c.json")
    newer = json.dumps({**json.loads(read(path)), "version": 2})
    for text, message in (newer, "version 2; upgrade"), ("[1]", "damaged"), ("<<<", "damaged"):
        write({path: text})
        with pytest.raises(cl2cuda.Error, match=message):
            ported.targets(Path("out"))
    with pytest.raises(cl2cuda.Error, match="src has no manifest"):
        ported.targets(Path("src"))


def test_linked_units_become_one_file():
    units = {
        "a.cl": "int twice(int); static int own(void) { return N; }\n"
        "kernel void k(global int *x) { *x = twice(own()); }",
        "b.cl": "static int own(void) { return N; } int twice(int x) { return 20 * x + own(); }",
    }
    link = '{ sources = "b.cl", options = "-DN=2" }, { sources = "a.cl", options = "-DN=1" }'
    write({**units, "cl2cuda.toml": f"[[program]]\nlink = [{link}]"})
    succeed("port . -o out --target c")
    recipes = Recipe(units["b.cl"], "-DN=2", None), Recipe(units["a.cl"], "-DN=1", None)
    write({"out/a.c": read("out/a.c").replace("20 *", "30 *")})
    x = np.zeros(1, np.int32)
    with ported.using(Path("out")):
        cl2cuda.Program(Modules(Recipe("", "", None, units=recipes), "cpu", False)).k(1, 1, x)
    assert x[0] == 32


LIBRARIES = {
    "cooperative_groups/reduce.h": "namespace cg = cooperative_groups;\n"
    "int sum = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), own, cg::plus<int>());",
    "cub/block/block_reduce.cuh": "int sum = cub::BlockReduce<int, 32>().Sum(own);",
}


@pytest.mark.parametrize("header", LIBRARIES)
def test_a_kernel_is_rewritten_with_a_library_that_uses_its_name(gpu, header):
    source = """kernel void reduce(global int *x) {
        int own = x[get_global_id(0)];
        int sum = own;
        if (get_local_id(0) == 0) x[get_global_id(0)] = sum;
    }"""
    write({"src/reduce.cl": source})
    succeed("port src -o out --headers")
    edited = read("out/reduce.cu").replace("int sum = own;", LIBRARIES[header])
    write({"out/reduce.cu": f"#include <{header}>\n{edited}"})
    x = np.arange(96, dtype=np.int32)
    with ported.using(Path("out")):
        cl2cuda.build(source, device=gpu).reduce(64, 32, x, global_offset=32)
    assert x[::32].tolist() == [0, sum(range(32, 64)), sum(range(64, 96))]


ODD = "a \"b\\c,$é\n??'\udce9"


def oddly_named(target, edit):
    write({f"src/{ODD}/{ODD}.cl": SOURCE, f"src/{ODD}/common.h": COMMON, "app/common.h": COMMON})
    succeed(f"port src --target {target} -DEXTRA=0 -o", f"out{ODD}")
    file = Path(f"out{ODD}/{ODD}/{ODD}.{target[:2]}")
    file.write_bytes(edit(file.read_bytes()))
    return ported.using(Path(f"out{ODD}"))


def test_any_name_of_a_file_or_folder_serves():
    got = GIVEN.copy()
    with oddly_named("c", lambda text: text.replace(b"7 *", b"8 *")):
        cl2cuda.build(SOURCE, "-I app -DEXTRA=0", "cpu").add(8, None, got, GIVEN, 1.0)
    assert (got - GIVEN).tolist() == [108] * 8


@pytest.mark.parametrize("only_for_nvcc", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_any_name_serves_for_cuda_too(monkeypatch, only_for_nvcc):
    if not only_for_nvcc:
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    with oddly_named("cuda", lambda text: b"#include <vector>\n" * only_for_nvcc + text):
        assert compiled().binary


@pytest.mark.parametrize(
    "head", ["void __launch_bounds__(SIDE / 2, 3)", "__launch_bounds__(64, 3) void"]
)
def test_launch_bounds_that_an_edit_adds_hold_for_the_entry(head, monkeypatch):
    tree, codes = Tree("cuda"), []
    tree.edit('extern "C" __global__ void', f'#define SIDE 128\nextern "C" __global__ {head}')
    write({tree.file: read(tree.file) + "#undef SIDE\n"})
    monkeypatch.setattr(nvcc, "compile_any", lambda _, *given: codes.append(given) or b"")
    with ported.using(Path("out")):
        compiled()
    ((code, flags),) = codes
    assert re.findall(r"\.(?:maxntid|minnctapersm) (\d+)", compile_with_nvrtc(code, *flags)) == [
        "64",
        "3",
    ]


def test_a_kernel_with_launch_bounds_runs(any_gpu):
    tree = Tree(any_gpu)
    tree.edit("__global__ void", "__global__ void __launch_bounds__(8)")
    with ported.using(Path("out")):
        assert tree.run(size=4, local=2, offset=2) == [0, 0, *[107] * 4, 0, 0]
