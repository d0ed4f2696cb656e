"""Runs the tests in this folder's C files on the platform, through the system's loader."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from cl2cuda.icd import install

TESTS = [
    name
    for source in sorted(Path(__file__).parent.glob("*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text("utf-8"), re.M)
]
APART = (
    "cpu_",
    "fault_",
    "devices_",
    "memory_stays",
    "printf_",
    "fork_",
    "tuning_",
)  # these have tests of their own
ORDINARY = [name for name in TESTS if not name.startswith(APART)]


def named(prefix):
    (name,) = (name for name in TESTS if name.startswith(prefix))
    return name


@pytest.fixture(scope="module")
def api(build_api):
    return build_api()


@pytest.mark.parametrize("name", [*ORDINARY, named("fault_of_a_kernel")])
def test_api(api, on_platform, device, name):
    assert on_platform(api, name, device=device) == ""


@pytest.mark.hardware
def test_fork(api, on_platform, device):
    assert on_platform(api, named("fork_"), device=device) == ""


def test_rounding(api, on_platform):
    assert on_platform(api, named("cpu_")) == ""


def test_printf(api, on_platform, device):
    assert on_platform(api, named("printf_"), device=device) == "1,2\nafter\n"


@pytest.mark.slow
def test_memory_does_not_grow(api, on_platform, device):
    assert int(on_platform(api, named("memory_stays"), device=device)) < 1 << 18


@pytest.mark.parametrize("name", [name for name in TESTS if name.startswith("devices_")])
def test_a_context_of_gpus_and_the_cpu(api, on_platform, any_gpu, name):
    assert on_platform(api, name, device="auto", CL2CUDA_EMULATED_GPUS=2) == ""


def test_closed_standard_streams_do_no_harm(api, on_platform, tmp_path):
    command = "sh", "-c", '"$@" <&- >&- 2>&-', "sh", api, named("each_program")
    on_platform(*command, CL2CUDA_CACHE_DIR=tmp_path)
    assert list(tmp_path.glob("*.entry"))


def test_a_compiler_that_dies_is_reported_and_replaced(api, on_platform, tmp_path):
    compiler = tmp_path / "cc"
    worker = "$(cut -d' ' -f4 /proc/$PPID/stat)"
    compiler.write_text(f'#!/bin/sh\n[ -e "kill the worker" ] && kill -9 {worker}\nexec cc "$@"\n')
    compiler.chmod(0o755)
    assert on_platform(api, named("fault_of_the_compiler"), CC=compiler) == ""


def test_no_python_outlasts_a_run_and_none_starts_in_the_second(api, on_platform, device, tmp_path):
    tests, cache = [named("images_are"), named("each_program")], tmp_path / "cache"
    on_platform(api, *tests, device=device, CL2CUDA_CACHE_DIR=cache)
    for process in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            assert bytes(cache) not in process.read_bytes()
    entries = {entry: entry.stat().st_ino for entry in cache.iterdir()}  # a worker writes one anew
    assert on_platform(api, *tests, device=device, CL2CUDA_CACHE_DIR=cache) == ""
    assert {entry: entry.stat().st_ino for entry in cache.iterdir()} == entries


@pytest.mark.slow
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_the_library_is_clean_under_sanitizers(build_api, on_platform, emulator, sanitizer):
    flags = (f"-fsanitize={sanitizer}", "-fno-sanitize-recover=all", "-g")
    program = build_api(*flags)
    for device in ("cpu", "cuda") if sanitizer != "thread" else ("cpu",):
        assert on_platform(program, *ORDINARY, device=device, flags=flags) == ""


def test_the_library_stands_in_for_a_missing_loader(api, on_platform):
    loader = install.install() / "loader"
    assert str(loader) in on_platform("ldd", api, LD_LIBRARY_PATH=loader)
    assert on_platform(api, named("a_bad_handle"), LD_LIBRARY_PATH=loader) == ""
