import os
import shutil
import sys

import pytest

import cl2cuda
from cl2cuda import BackendError, DeviceError, MissingDevice
from cl2cuda.toolchain.nvrtc import Nvrtc
from support import run, run_python, zeros

SOURCE = "kernel void k(global int *x) { x[get_global_id(0)] = 3; }"


def wrapper(folder, body):
    """A stand-in for the C compiler."""
    path = folder / "wrapped cc"
    path.write_text(f'#!/bin/sh\n{body}\nexec cc "$@"\n')
    path.chmod(0o755)
    return f"'{path}'"


def test_auto_is_the_first_usable_device(monkeypatch):
    monkeypatch.delenv("CL2CUDA_DEVICE", raising=False)
    usable = [found for found in cl2cuda.devices() if not isinstance(found, MissingDevice)]
    assert cl2cuda.get_device() is usable[0]
    assert usable[-1].id == "cpu"


def test_the_environment_says_what_auto_means(monkeypatch):
    monkeypatch.setenv("CL2CUDA_DEVICE", "cpu")
    assert cl2cuda.build(SOURCE).device.id == "cpu"
    monkeypatch.setenv("CL2CUDA_DEVICE", "gpu")
    with pytest.raises(DeviceError, match="CL2CUDA_DEVICE is 'gpu'; the choices"):
        cl2cuda.build(SOURCE)


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "", None, 0])
def test_an_unknown_device_gets_the_choices(name):
    with pytest.raises(DeviceError, match="the choices are"):
        cl2cuda.build(SOURCE, device=name)


def test_without_cupy_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.delenv("CL2CUDA_DEVICE", raising=False)
    with pytest.raises(DeviceError, match=r"CuPy is not installed\n.*cl2cuda\[cuda13\]"):
        cl2cuda.build(SOURCE, device="cuda")
    assert cl2cuda.build(SOURCE).device.id == "cpu"


def test_with_the_gpu_hidden_the_cpu_serves():
    pytest.importorskip("cupy")
    script = "import cl2cuda; print(cl2cuda.devices()[0].remedy, cl2cuda.get_device())"
    printed = run_python(script, CUDA_VISIBLE_DEVICES="", CL2CUDA_DEVICE="")
    assert printed.endswith("CUDA_VISIBLE_DEVICES. cpu\n")


def test_without_a_compiler_translation_still_works(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CC", "CL2CUDA_DEVICE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(DeviceError, match=r"(?s)no device is usable.*CuPy.*apt install gcc"):
        cl2cuda.build(SOURCE)
    assert "__global__" in cl2cuda.translate(SOURCE).code


def test_a_compiler_that_cannot_serve_says_why(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", wrapper(tmp_path, "echo broken >&2; exit 1"))
    with pytest.raises(DeviceError, match="does not work: broken"):
        cl2cuda.build(SOURCE, device="cpu")


def test_a_compiler_that_refuses_a_kernel_is_a_backend_error(monkeypatch, tmp_path):
    refusal = f"[ -e '{tmp_path}/refuse' ] && echo no >&2 && exit 1"
    monkeypatch.setenv("CC", wrapper(tmp_path, refusal))
    kernel = cl2cuda.build(SOURCE, device="cpu").k
    (tmp_path / "refuse").touch()
    with pytest.raises(BackendError, match="refused the code:\nno"):
        kernel(1, None, zeros(1))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_either_compiler_serves(monkeypatch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.setenv("CC", compiler)
    if isinstance(found := cl2cuda.devices()[-1], MissingDevice):
        pytest.skip(found.reason)
    assert compiler in found.compiler
    assert set(run("cpu", SOURCE, zeros(5000), size=5000)) == {3}


def test_nvrtc_gives_a_cubin_or_for_a_newer_gpu_ptx():
    pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    code = cl2cuda.translate(SOURCE).code
    assert Nvrtc(90).compile(code).startswith(b"\x7fELF")
    assert b".entry k(" in Nvrtc(990).compile(code)
    with pytest.raises(BackendError, match="undeclared"):
        Nvrtc(90).compile("undeclared x;")
    with pytest.raises(DeviceError, match="no longer compiles for sm_20"):
        Nvrtc(20)


def test_falling_back_beside_a_gpu_warns_and_says_why(tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: a card'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    script = """
        import sys, warnings, cl2cuda
        sys.modules["cupy"] = None
        with warnings.catch_warnings(record=True) as seen:
            cl2cuda.get_device("cpu")
            print(cl2cuda.get_device(), [(w.category.__name__, str(w.message)) for w in seen])
    """
    settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CL2CUDA_DEVICE": ""}
    printed = run_python(script, **settings, CUDA_VISIBLE_DEVICES="0")
    assert printed.count("FallbackWarning") == 1 and "GPU: CuPy is not installed" in printed
    assert run_python(script, **settings, CUDA_VISIBLE_DEVICES="") == "cpu []\n"


def test_the_cuda_side_needs_no_posix(tmp_path):
    pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC is not installed")
    script = f"""
        import ctypes, os, random, subprocess, sys, numpy, concurrent.futures.thread
        from cuda.bindings import nvrtc
        nvrtc.nvrtcVersion()
        del os.geteuid, os.register_at_fork, os.sysconf, os.fork
        sys.modules["fcntl"] = sys.modules["resource"] = ctypes.CDLL = None
        import cl2cuda, cl2cuda.runtime.gpu, cl2cuda.runtime.program
        from cl2cuda.launch.schedule import Specialization
        from cl2cuda.toolchain.builder import Builder
        from cl2cuda.toolchain.recipe import Recipe
        from cl2cuda.toolchain.nvrtc import Nvrtc
        for _ in range(2):
            builder = Builder(Recipe({SOURCE!r}, "", None))
            builder.module(Nvrtc(90), Specialization("k"))
        print("info" in vars(builder), cl2cuda.devices()[-1].reason)
    """
    assert run_python(script, CL2CUDA_CACHE_DIR=tmp_path) == "False the CPU needs a POSIX system\n"


def test_a_compiler_without_openmp_serves(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", wrapper(tmp_path, 'case " $* " in *" -fopenmp "*) exit 1;; esac'))
    assert run("cpu", SOURCE, zeros(1))[0] == 3


def test_a_compiler_that_fails_on_tuned_code_gets_plain_code(monkeypatch, tmp_path):
    refusal = 'for a; do grep -qs "omp simd" -- "$a" && touch "$0.seen" && exit 1; done'
    monkeypatch.setenv("CC", wrapper(tmp_path, refusal))
    assert set(run("cpu", SOURCE, zeros(5000), size=5000)) == {3}
    assert list(tmp_path.glob("*.seen"))
