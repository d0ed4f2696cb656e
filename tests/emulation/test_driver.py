"""The stand-in for libcuda puts work off, and is as strict as the real one about contexts."""

from emulation import compiler
from support import run_python

SCRIPT = """
import ctypes, sys
from ctypes import byref, c_int, c_size_t, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")

def made(name, *arguments):
    handle = c_void_p()
    assert getattr(cuda, name)(byref(handle), *arguments) == 0, name
    return handle

def launch(pointer, threads):
    table = (c_void_p * 1)(ctypes.addressof(pointer))
    return cuda.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, first, table, None)

cuda.cuInit(0)
print("no context", cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(4)))
cuda.cuCtxPushCurrent_v2(made("cuDevicePrimaryCtxRetain", 1))
kernel = made("cuModuleGetFunction", made("cuModuleLoadData", open(sys.argv[1], "rb").read()), b"k")
first, second = made("cuStreamCreate", 1), made("cuStreamCreate", 1)
event = made("cuEventCreate", 0)
memory, host = made("cuMemAlloc_v2", c_size_t(16)), (c_int * 4)(1, 2, 3, 4)
cuda.cuMemcpyAsync(memory, host, c_size_t(16), first)
cuda.cuStreamSynchronize(first)
print("too large", launch(memory, 2000))
launch(memory, 4)
cuda.cuEventRecord(event, first)
cuda.cuMemcpyAsync(host, memory, c_size_t(16), second)
print("no wait", *host, cuda.cuEventQuery(event))
cuda.cuStreamWaitEvent(second, event, 0)
cuda.cuMemcpyAsync(host, memory, c_size_t(16), second)
print("a wait", *host, cuda.cuEventQuery(event))
cuda.cuCtxPushCurrent_v2(made("cuDevicePrimaryCtxRetain", 0))
print("another card", launch(memory, 4))
cuda.cuCtxPopCurrent_v2(None)
print("a fault", launch(memory, 5), cuda.cuStreamSynchronize(first), launch(memory, 4))
"""


def test_streams_contexts_and_faults(emulator, tmp_path):
    source = 'extern "C" __global__ void k(int *p) { p[threadIdx.x] *= 10; }'
    (tmp_path / "k.so").write_bytes(compiler.compile_module(source))
    assert run_python(SCRIPT, tmp_path / "k.so", CL2CUDA_EMULATED_GPUS=2).splitlines() == [
        "no context 201",
        "too large 1",
        "no wait 1 2 3 4 600",
        "a wait 10 20 30 40 0",
        "another card 400",
        "a fault 0 700 700",
    ]
