"""An application is run, captured, ported, verified, edited, and run on the edited files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from command import need_opencl, read, write
from support import ROOT

HOST = r"""
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
    static char text[4096];
    fread(text, 1, sizeof text - 1, fopen("kernels/levels.cl", "r"));
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *settings[] = {"#define GAIN 2\n", "#define GAIN 3\n#define SQUARE\n"};
    size_t group;
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group, &group, NULL);
    fprintf(stderr, "groups of %zu\n", group);
    for (int k = 0; k < 2; k++) {
        float levels[] = {1, 2, 3, 4};
        size_t count = 3;
        cl_program program =
            clCreateProgramWithSource(context, 2, (const char *[]){settings[k], text}, NULL, NULL);
        clBuildProgram(program, 0, NULL, "-I kernels", NULL, NULL);
        cl_kernel kernel = clCreateKernel(program, "brighten", NULL);
        cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof levels, levels, NULL);
        clSetKernelArg(kernel, 0, sizeof memory, &memory);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL)
            || clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof levels, levels, 0, NULL, NULL))
            return 1;
        printf("%g %g %g %g\n", levels[0], levels[1], levels[2], levels[3]);
    }
}
"""
LEVELS = """\
#include "pixel.h"

// Levels come as bytes.
kernel void brighten(global uchar *bytes)
{
    global level *own = (global level *)bytes + get_global_id(0);
#ifdef SQUARE
    *own *= *own;
#endif
    *own = *own * GAIN + 0.25f;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("target", "suffix"), [("c", "c"), ("cuda", "cu")])
def test_the_five_steps(khronos, request, target, suffix):
    need_opencl()
    lead = []
    if target == "cuda" and not Path("/dev/nvidiactl").exists():
        request.getfixturevalue("any_gpu")  # skips where the emulator cannot run
        lead = [ROOT / "tests/emulation/run"]

    def cl2cuda(line, status=0):
        done = subprocess.run(
            [*lead, sys.executable, "-m", "cl2cuda", *line.split()],
            env=os.environ | {"CL2CUDA_DEVICE": "cpu" if target == "c" else "cuda"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    write({"app.c": HOST, "kernels/levels.cl": LEVELS, "kernels/pixel.h": "typedef float level;\n"})
    subprocess.run(["cc", "-w", "app.c", "-lOpenCL", "-o", "app"], check=True)
    printed = "2.25 4.25 6.25 4\n3.25 12.25 27.25 4\n"
    assert cl2cuda("exec -- ./app").stdout == printed
    captured = cl2cuda("exec --capture seen -- ./app")
    assert captured.stdout == printed
    assert "1 program in 2 configurations" in captured.stderr

    cl2cuda(f"port seen -o out --target {target}")
    ported = f"out/kernels/levels.{suffix}"
    verified = cl2cuda("verify seen --use out").stdout
    assert "2 launch files: 2 passed" in verified
    assert ported in verified
    other = "cuda" if target == "c" else "cpu"
    assert "out holds only" in cl2cuda(f"exec --device {other} --use out -- ./app", 1).stderr
    shown = cl2cuda("exec --device auto --use out -- printenv CL2CUDA_DEVICE").stdout
    assert shown == ("cpu\n" if target == "c" else "cuda\n")
    used = cl2cuda("exec --use out -- ./app")
    assert used.stdout == printed
    assert ported in used.stderr
    assert all("groups of 1024" in done.stderr for done in (captured, used))

    write({ported: read(ported).replace("0.25f", "0.26f")})
    assert "2 mismatched" in cl2cuda("verify seen --use out", status=1).stdout
    assert cl2cuda("exec --use out -- ./app").stdout == printed.replace(".25", ".26")
