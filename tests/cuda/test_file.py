"""The .cu file: what a person reads in it, and that it runs under a plain launch."""

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

ATOMICS = "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"


def translated(body, parameters="global int *p", before="", options=""):
    source = f"{before}kernel void k({parameters})\n{{\n    {body}\n}}\n"
    code = cl2cuda.translate(source, options=options).code
    compile_with_nvrtc(code)
    return code


@pytest.mark.parametrize(
    ("opencl", "cuda"),
    [
        ("int i = get_global_id(0);", "int i = blockIdx.x * blockDim.x + threadIdx.x;"),
        (
            "size_t i = get_global_id(1);",
            "size_t i = (size_t)blockIdx.y * blockDim.y + threadIdx.y;",
        ),
        ("if (get_local_id(0) == 0) *p = 1;", "if (threadIdx.x == 0) *p = 1;"),
        ("p[get_group_id(2)] = get_num_groups(0);", "p[blockIdx.z] = gridDim.x;"),
        (
            "int i = 3 + get_local_id(0) * get_local_size(1);",
            "int i = 3 + threadIdx.x * blockDim.y;",
        ),
        ("long i = 3 - get_local_id(0);", "long long i = 3 - (size_t)threadIdx.x;"),
        ("*p += get_local_size(0);", "*p += blockDim.x;"),
        ("*p >>= ((p[1] & 14) + 1) << 1;",) * 2,
        ("*p >>= ((p[1] & 15) + 1) << 1;", "*p >>= (((p[1] & 15) + 1) << 1 & 31);"),
        ("barrier(CLK_LOCAL_MEM_FENCE);", "__syncthreads();"),
        ("mem_fence(CLK_GLOBAL_MEM_FENCE);", "__threadfence();"),
        ("mem_fence(CLK_LOCAL_MEM_FENCE);", "__threadfence_block();"),
        ("local float tile[4][4];", "__shared__ float tile[4][4];"),
        (
            "float4 v = (float4)(1, 2, 3, sqrt(2.0f));",
            "float4 v = make_float4(1, 2, 3, sqrt(2.0f));",
        ),
        ("p[1] = atomic_inc(p);", "p[1] = atomicAdd(p, 1);"),
        ("p[1] = atomic_cmpxchg(p, 1, 2);", "p[1] = atomicCAS(p, 1, 2);"),
        ('asm volatile("mov.u32 %0, %%smid;" : "=r"(*p));',) * 2,
    ],
)
def test_a_line_reads_as_a_hand_port(opencl, cuda):
    assert f"\n    {cuda}\n" in translated(opencl)


def test_ids_are_narrowed_only_where_the_result_is(device):
    source = """kernel void k(global long *p) {
        size_t i = get_global_id(0);
        int narrow = 3 - get_global_id(0) * 0x40000001u;
        p[2 * i] = narrow;
        p[2 * i + 1] = 3 - get_global_id(0) * 0x40000001u;
    }"""
    wide = 3 - np.arange(8) * 0x40000001
    found = run(device, source, zeros(16, np.int64), size=8)
    assert found.tolist() == np.stack([wide.astype(np.int32), wide], axis=1).ravel().tolist()


@pytest.mark.parametrize(
    ("options", "apart"), [("", "__fmul_rn(a, a)"), ("-cl-fast-relaxed-math", "a * a")]
)
def test_contraction_within_expressions_marks_only_a_product_that_could_leave_one(options, apart):
    before = "#pragma OPENCL FP_CONTRACT ON\nenum { ONE = 1 };\n"
    same = "*p += a * a * a / a; switch ((uint)a) { case ONE: ; }"
    code = translated(f"{same} p[1] = a * a;", "global float *p, float a", before, options)
    assert f"{same} p[1] = {apart};" in code


def test_array_parameters_images_and_samplers_are_as_written():
    before = (
        "constant sampler_t s = CLK_FILTER_NEAREST;\nvoid f(int a[9], int b[][2], int *c[]) {}\n"
    )
    code = translated("read_imagef(in, s, (int2)(1, 2));", "image2d_t in", before)
    assert " s = CLK_FILTER_NEAREST;" in code
    assert "void f(int a[9], int b[][2], int *c[]) {}" in code
    assert "    read_imagef(in, s, make_int2(1, 2));" in code


def test_a_simple_kernel_keeps_its_parameters():
    code = translated("p[0] = n;", "global int *p, const int n")
    assert 'extern "C" __global__ void k(int *p, const int n)\n' in code


def test_the_opening_comment_has_the_flags_for_the_options():
    assert "nvcc -c --prec-div=false --prec-sqrt=false\n" in translated("")
    options = "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt"
    assert "nvcc -c --ftz=true\n" in translated("", options=options)


def test_a_required_size_becomes_launch_bounds():
    code = translated("", before="__attribute__((reqd_work_group_size(8, 4, 2))) ")
    assert "__launch_bounds__(64) k(" in code


def test_a_comment_says_how_to_launch_a_kernel_with_local_arguments():
    code = translated("*tile = 0;", "local float4 *tile")
    comment, _, rest = code.partition('extern "C"')
    assert "tile (a multiple of 16)" in " ".join(comment.replace("//", "").split())
    assert rest.startswith(" __global__ void k(unsigned int tile_offset)")


@pytest.mark.parametrize(
    ("body", "restricted"),
    [("out[0] = in[0];", 2), ("out[0] = in[0]; barrier(CLK_GLOBAL_MEM_FENCE); out[1] += 1;", 1)],
)
def test_restrict_is_dropped_where_work_items_may_share_a_buffer(body, restricted):
    code = translated(body, "global int *restrict out, global const int *restrict in")
    assert code.count("__restrict__") == restricted
    assert "__restrict__ in" in code


def test_a_pointer_whose_address_is_taken_is_not_restricted(any_gpu):
    source = """
    int next(global const int **cursor) { return *(*cursor)++; }
    int second(global const int *restrict in) { next(&in); return *in; }
    kernel void k(global int *out, global const int *in) {
        out[0] = next(&in);
        out[1] = second(in);
    }"""
    compile_with_nvrtc(cl2cuda.translate(source).code)
    assert run(any_gpu, source, zeros(2), np.int32([5, 6, 7])).tolist() == [5, 7]


def test_more_parameters_than_cuda_takes_are_refused():
    before = "typedef struct { char bytes[40000]; } big;\n"
    with pytest.raises(cl2cuda.CompileError, match=r":2:1: error: .* take 40,000 bytes"):
        translated("", "big b", before)


@pytest.fixture
def launch(gpu):
    """Launches the file's `k` as CUDA host code would."""
    import cupy

    def run(source, grid, block, *arguments, shared=0):
        kernel = cupy.RawKernel(cl2cuda.translate(source).code, "k")
        given = [cupy.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
        kernel(grid, block, given, shared_mem=shared)
        return given[0].get()

    return run


def test_the_tuned_file_under_a_plain_launch(launch):
    source = f"""{ATOMICS}kernel void k(global long *ends, global const long *v, local long *own) {{
        if (get_local_id(0) == 0) *own = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        size_t i = get_global_id(0);
        atom_min(ends, v[i]);
        atom_max(ends + 1, v[i]);
        atom_xor(own, v[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atom_xor(ends + 2, *own);
    }}"""
    v = np.random.default_rng(1).integers(-(2**63), 2**63, 100 * 1000)
    ends = launch(source, (1000,), (100,), np.zeros(3, np.int64), v, np.uint32(8), shared=16)
    assert ends.tolist() == [v.min(), v.max(), np.bitwise_xor.reduce(v)]


def test_a_helper_that_another_kernel_needs_a_range_for(launch):
    source = """
    size_t place(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }
    kernel void other(global int *p) { p[place()] = get_global_offset(0); }
    kernel void k(global int *p) { p[place()] = place(); }"""
    assert launch(source, (2, 3), (4, 2), np.zeros(48, np.int32)).tolist() == list(range(48))
