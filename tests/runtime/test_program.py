import pickle
import platform

import numpy as np
import pytest

import cl2cuda
from support import built, compile_with_nvrtc, run_python, zeros

SOURCE = """
kernel void answer(global int *out) { *out = 42; }
kernel void dtype(global int *out) { *out = 1; }
kernel void xor(global int *out) { *out = 2; }
kernel void tiled(global float *x) {
    local float tile[100];
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[99 - get_local_id(0) % 100];
}
__attribute__((reqd_work_group_size(8, 4, 1))) kernel void fixed() {}
"""
COUNTER = """
global int counter = 10;
kernel void bump() { counter++; }
kernel void read(global int *out) { *out = counter; }
"""


def result(kernel):
    out = zeros(1)
    kernel(1, None, out)
    return out[0]


def test_kernels_keep_their_opencl_names(device):
    program = built(device, SOURCE)
    assert list(program.kernels) == ["answer", "dtype", "xor", "tiled", "fixed"]
    assert program.answer is program.kernels["answer"]
    assert [result(program.kernels[name]) for name in ("answer", "dtype", "xor")] == [42, 1, 2]


def test_an_unknown_kernel_lists_the_known_ones():
    program = built("cpu", SOURCE)
    assert not hasattr(program, "anser")
    with pytest.raises(cl2cuda.Error, match="no kernel 'anser'; it has answer, dtype"):
        program.kernels["anser"]


def test_errors_and_warnings_come_from_the_build_even_when_it_is_cached():
    for _ in range(2):
        with pytest.warns(cl2cuda.BuildWarning, match=r"w\.cl:2:2: warning: .*careful") as seen:
            program = cl2cuda.build("\n#warning careful\n", device="cpu", filename="w.cl")
        assert [(w.filename, w.message.diagnostic) for w in seen] == [
            (__file__, *program.diagnostics)
        ]
        assert [(d.severity, d.file, d.line) for d in program.diagnostics] == [
            ("warning", "w.cl", 2)
        ]
        with pytest.raises(cl2cuda.CompileError, match=r"e\.cl:1:19: error"):
            cl2cuda.build("kernel void k() { x; }", device="cpu", filename="e.cl")


@pytest.mark.parametrize(
    ("source", "options"), [(b"kernel void k() {}", ""), (None, ""), ("", 5), ("", [5])]
)
def test_source_and_options_of_the_wrong_class_are_errors(source, options):
    with pytest.raises(cl2cuda.Error):
        cl2cuda.build(source, options, device="cpu")


def test_a_kernel_is_compiled_from_the_files_as_they_were_at_the_build(tmp_path):
    (tmp_path / "k.cl").write_text('#include "n.h"\nkernel void k(global int *x) { *x = N; }')
    (tmp_path / "n.h").write_text("#define N 5")
    cl2cuda.build(tmp_path / "k.cl", device="cpu")
    program = cl2cuda.build(tmp_path / "k.cl", device="cpu")  # from the cache, with no tree
    (tmp_path / "n.h").write_text("#define N 6")
    assert result(program.k) == 5


def test_each_program_has_its_own_variables_which_its_kernels_share(device):
    one, other = (cl2cuda.build(COUNTER, "-cl-std=CL2.0", device) for _ in range(2))
    for _ in range(3):
        one.bump(1, None)
    assert (result(one.read), result(other.read)) == (13, 10)


def test_a_device_tells_its_limits(device):
    found = built(device, SOURCE).device
    assert found.id.startswith(device)
    assert found.name
    assert found.compute_units >= 1
    assert found.max_work_group_size >= found.max_work_item_sizes[0] >= 1024
    assert 48 << 10 <= found.local_memory_size < found.global_memory_size
    assert "cl_khr_int64_extended_atomics" in found.extensions


def test_a_kernel_launches_at_the_sizes_that_it_tells(device):
    kernel = built(device, SOURCE).answer
    assert kernel.preferred_work_group_size % kernel.preferred_work_group_size_multiple == 0
    for size in (kernel.preferred_work_group_size, kernel.max_work_group_size):
        out = zeros(1)
        kernel(size, size, out)
        assert out[0] == 42


def test_a_kernel_tells_what_it_uses(device):
    program = built(device, SOURCE)
    assert program.tiled.local_memory_size == 400
    assert program.fixed.max_work_group_size == program.fixed.preferred_work_group_size == 32
    registers = program.tiled.registers
    assert registers is None if device == "cpu" else 0 < registers < 256


def test_prepare_does_not_run(device):
    out = zeros(1)
    built(device, SOURCE).answer.prepare(1, None, out)
    assert out[0] == 0


def test_a_device_times_each_repeat(device):
    program = built(device, SOURCE)
    out = program.device.upload(zeros(1))
    seconds = program.device.time(lambda: program.answer(1, None, out), 3)
    assert len(seconds) == 3
    assert min(seconds) > 0


def test_programs_and_kernels_pickle(device):
    program = built(device, SOURCE)
    assert result(pickle.loads(pickle.dumps(program)).answer) == 42
    assert result(pickle.loads(pickle.dumps(program.answer))) == 42


def test_a_pickle_rebuilds_on_the_workers_device_with_no_files_and_no_cache(device, tmp_path):
    source, header = tmp_path / "k.cl", tmp_path / "n.h"
    source.write_text('#include "n.h"\nkernel void k(global int *x) { *x = N + M; }')
    header.write_text("#define N 5")
    (tmp_path / "kernel").write_bytes(pickle.dumps(cl2cuda.build(source, "-DM=2", device).k))
    source.unlink()
    header.unlink()
    script = """
        import pickle, pathlib, numpy
        kernel, x = pickle.loads(pathlib.Path("kernel").read_bytes()), numpy.zeros(1, "i4")
        kernel(1, None, x)
        print(kernel.device, x[0])
    """
    settings = {"CL2CUDA_DEVICE": "cpu", "CL2CUDA_CACHE_DIR": tmp_path / "cache"}
    assert run_python(script, cwd=tmp_path, **settings) == "cpu 7\n"


def test_printf_stays_in_order_with_python_and_is_not_lost_at_exit(device):
    script = """
        import sys, cl2cuda
        say = cl2cuda.build('kernel void k(int n) { printf("%d\\\\n", n); }', device=sys.argv[1]).k
        print(1)
        say(1, None, 2)
        cl2cuda.synchronize()
        print(3)
        say(1, None, 4)
    """
    assert run_python(script, device).split() == ["1", "2", "3", "4"]


def test_inline_assembly_stops_only_the_kernel_that_has_it_on_the_cpu():
    source = SOURCE + 'kernel void ptx(global int *x) { asm("mov.u32 %0, 7;" : "=r"(*x)); }'
    program = cl2cuda.build(source, device="cpu")
    assert result(program.answer) == 42
    with pytest.raises(cl2cuda.CompileError, match=r":12:\d+: error"):
        program.ptx(1, None, np.zeros(1, np.int32))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the mode is x86's")
def test_the_process_s_floating_point_mode_neither_reaches_a_kernel_nor_changes():
    script = """
        import ctypes, numpy, cl2cuda
        source = "kernel void k(global float *x) { x[0] += 0x1.8p-24f; x[1] *= 0x1p-4f; }"
        kernel, libm = cl2cuda.build(source, device="cpu").k, ctypes.CDLL("libm.so.6")
        x, mode = numpy.float32([1, 2**-126]), (ctypes.c_uint32 * 8)()
        kernel.prepare(1, None, x)
        libm.fegetenv(mode)
        mode[7] |= 0xE040  # towards zero, and no denormals
        libm.fesetenv(mode)
        kernel(1, None, x)
        libm.fegetenv(mode)
        print(*map(hex, x.view("u4").tolist()), hex(mode[7] & 0xE040))
    """
    assert run_python(script) == "0x3f800001 0x80000 0xe040\n"


@pytest.mark.parametrize("name", ['a"b.cl', "a\\b.cl", "a??'\n.cl"])
def test_a_file_of_any_name_compiles_with_line_information(name, tmp_path):
    (tmp_path / name).write_text("kernel void k(global int *p) { *p = 1; }")
    code = cl2cuda.translate(tmp_path / name, line_directives=True).code
    assert ".file" in compile_with_nvrtc(code, "--generate-line-info")
