"""cl2cuda as an OpenCL platform: a C library that the application's OpenCL loader opens.

    application -> loader -> library/ -> CUDA's driver, or a kernel's shared library
                                `-> on a miss in the cache: toolchain/worker.py

No Python runs in the application's process. The library keeps OpenCL's objects and executes launch
plans; every decision about code stays in Python.
"""
