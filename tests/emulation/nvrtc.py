"""Stands in for `cuda.bindings.nvrtc`. Its "cubin" is a shared library for the host."""

from dataclasses import dataclass
from enum import IntEnum

from emulation import compiler

nvrtcResult = IntEnum("nvrtcResult", {"NVRTC_SUCCESS": 0, "NVRTC_ERROR_COMPILATION": 6})
_SUCCESS = nvrtcResult.NVRTC_SUCCESS


@dataclass
class _Program:
    code: str
    log: bytes = b""
    binary: bytes = b""


def nvrtcVersion():
    return _SUCCESS, 13, compiler.fingerprint()  # so that no cache confuses it with another


def nvrtcGetSupportedArchs():
    return _SUCCESS, [compiler.CARD.architecture]


def nvrtcCreateProgram(text, name, count, headers, names):
    return _SUCCESS, _Program(text.decode(errors="surrogateescape"))


def nvrtcCompileProgram(program, count, options):
    try:
        program.binary = compiler.compile_module(program.code, [o.decode() for o in options])
    except compiler.CompileError as error:
        program.log = str(error).encode(errors="replace")
        return (nvrtcResult.NVRTC_ERROR_COMPILATION,)
    return (_SUCCESS,)


def nvrtcGetProgramLogSize(program):
    return _SUCCESS, len(program.log)


def nvrtcGetProgramLog(program, room):
    room[:] = program.log


def nvrtcGetCUBINSize(program):
    return _SUCCESS, len(program.binary)


def nvrtcGetCUBIN(program, room):
    room[:] = program.binary


def nvrtcDestroyProgram(program):
    return (_SUCCESS,)
