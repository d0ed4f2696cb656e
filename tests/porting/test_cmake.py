"""The CMake module, and the sample project that uses it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from command import read, succeed, write
from support import SAMPLES

SWARM = SAMPLES / "swarm"


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True)


def output_of(*command):
    done = tool(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configuring(source, target, *more):
    if target == "cuda" and not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    write({"translator": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m cl2cuda "$@"\n'})
    os.chmod("translator", 0o755)
    settings = {
        "cl2cuda_DIR": succeed("--cmake-dir").strip(),
        "CL2CUDA_EXECUTABLE": os.path.abspath("translator"),
        "CL2CUDA_TARGET": target,
    }
    return "cmake", "-S", source, "-B", "build", *(f"-D{k}={v}" for k, v in settings.items()), *more


def build(source, target, *more):
    output_of(*configuring(source, target, *more))
    return output_of("cmake", "--build", "build", "--parallel", "4", "--verbose")


def swarm_by_numpy():
    bits = np.arange(1, 100_001, dtype=np.uint32)
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    bits = (bits ^ bits >> 16).astype(np.int64)
    size, cells = np.array([[65536], [49152]]), np.array([[64], [12]])
    place, velocity = np.array([[8192], [0]]), np.array([bits % 256, 512 + (bits >> 8) % 256])
    for _ in range(180):
        velocity[1] -= 6
        place = place + velocity
        hits = (place < 0) | (place >= size)
        velocity[hits] = np.trunc(velocity[hits] * -0.75)
        place = place.clip(0, size - 1)
    column, row = place * cells // size
    energy = (1 + (bits >> 28)) * (velocity**2).sum(axis=0) // 2
    counts = np.bincount(row * 64 + column, minlength=768).reshape(12, 64)
    shades = -(-9 * counts // counts.max())
    picture = ["|" + "".join(" .:-=+*#%@"[shade] for shade in line) + "|" for line in shades[::-1]]
    totals = {"fullest cell": counts.max(), "total energy": energy.sum()}
    totals["highest energy"] = energy.max()
    return picture + [f"{name}: {value}" for name, value in totals.items()]


def test_the_sample_runs_on_the_cpu():
    build(SWARM, "c")
    assert output_of("build/swarm").splitlines() == swarm_by_numpy()


def test_the_sample_runs_on_the_gpu(gpu):
    build(SWARM, "cuda", "-DCMAKE_CUDA_ARCHITECTURES=native")
    assert output_of("build/swarm").splitlines() == swarm_by_numpy()


PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(p LANGUAGES CXX)
        list(APPEND CMAKE_MODULE_PATH "${cl2cuda_DIR}")
        include(cl2cuda)
        add_library(kernels STATIC)
        target_link_libraries(kernels m)
        add_subdirectory(cl)
        add_executable(main main.cpp)
        target_link_libraries(main PRIVATE kernels)
    """,
    "cl/CMakeLists.txt": """
        cl2cuda_add_kernels(kernels k.cl PREFIX two_ OPTIONS -I inc "-DBY=(1 + 1)")
        cl2cuda_add_kernels(kernels by.cl k.cl JOIN five OPTIONS -Iinc -cl-denorms-are-zero)
    """,
    "cl/by.cl": "#define BY 5\n",
    "cl/k.cl": '#include "start.h"\nkernel void k(global int *p) { *p = START * BY; }\n',
    "cl/inc/start.h": "#define START 10\n",
    "main.cpp": """
        #include <cstdio>
        #include "two_k.cl.h"
        #include "five.cl.h"
        int main() {
            size_t one = 1;
            int32_t out[2];
            two_k_launch(1, &one, nullptr, nullptr, out, nullptr);
            k_launch(1, &one, nullptr, nullptr, out + 1, nullptr);
            std::printf("%d %d", out[0], out[1]);
        }
    """,
}


@pytest.fixture
def project():
    write({f"my project/{name}": text for name, text in PROJECT.items()})
    return Path("my project")


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_a_changed_header_is_translated_again(project, generator):
    output_of("ninja" if generator == "Ninja" else "make", "--version")
    build(project, "c", "-G", generator)
    assert output_of("build/main") == "20 50"
    assert "Translating" not in output_of("cmake", "--build", "build")
    write({project / "cl/inc/start.h": "#define START 7\n"})
    output_of("cmake", "--build", "build")
    assert output_of("build/main") == "14 35"


@pytest.mark.slow
def test_nvcc_gets_the_flags_that_match_each_file_s_options(project):
    lines = [line for line in build(project, "cuda").splitlines() if "nvcc" in line]
    assert {"five.cu" in line for line in lines if "--ftz=true" in line} == {True}
    assert any("two_k.cu" in line and "--prec-div=false" in line for line in lines)


HOST_SETTINGS = """
    cmake_minimum_required(VERSION 3.21)
    project(p LANGUAGES C)
    find_package(cl2cuda REQUIRED)
    string(APPEND CMAKE_C_FLAGS " -DA -D \\"B=1 + 1\\" -ffast-math -DNDEBUG -g3")
    string(APPEND CMAKE_CUDA_FLAGS " -DA --use_fast_math -lineinfo")
    set(CMAKE_C_STANDARD 99)
    set(CMAKE_UNITY_BUILD ON)
    add_definitions(-DC -ffinite-math-only)
    add_compile_options(-DD)
    add_library(everywhere INTERFACE)
    target_compile_definitions(everywhere INTERFACE E)
    link_libraries(everywhere)
    add_library(kernels ${KIND} empty.c)
    cl2cuda_add_kernels(kernels k.cl)
    target_compile_definitions(kernels PRIVATE F count=3)
    set_target_properties(kernels PROPERTIES CUDA_ARCHITECTURES 80)
    add_compile_definitions(G)
    add_executable(main main.c)
    target_link_libraries(main kernels)
"""
CALLER = """#include "k.cl.h"
int main(void) { size_t one = 1; int32_t x = 0; k_launch(1, &one, 0, 0, &x, 0); return x; }
"""


def host_project(value=7):
    kernel = f"kernel void k(global int *count) {{ *count = {value}; }}"
    write({"p/CMakeLists.txt": HOST_SETTINGS, "p/k.cl": kernel, "p/main.c": CALLER})
    write({"p/empty.c": "typedef int nothing;"})
    return "p"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "kind"), [("c", "STATIC"), ("c", "SHARED"), ("c", "OBJECT"), ("cuda", "STATIC")]
)
def test_the_host_s_definitions_and_options_do_not_reach_the_kernels(target, kind):
    log = build(host_project(), target, f"-DKIND={kind}", "-DCMAKE_BUILD_TYPE=Release")
    (line,) = [line for line in log.splitlines() if re.search(r" -c \S+/k\.cu? ", line + " ")]
    assert not re.search(r" -D|fast.math|finite-math|gnu99", line)
    if target == "cuda":
        assert "-lineinfo" in line and "compute_80" in line
    else:
        assert "-g3" in line and tool("build/main").returncode == 7


@pytest.mark.slow
def test_a_build_replaces_its_own_output_but_not_an_edit():
    build(host_project(), "c")
    build(host_project(8), "c")
    assert tool("build/main").returncode == 8
    (code,) = Path("build").rglob("k.c")
    write({code: (edited := "// mine\n" + read(code))})
    host_project(9)
    done = tool("cmake", "--build", "build")
    assert done.returncode and "--force" in done.stderr and read(code) == edited


def test_an_unknown_target_is_refused():
    done = tool(*configuring(SWARM, "hip"))
    assert done.returncode == 1
    assert "must be cuda, c or auto" in done.stderr
