"""128-bit integers, as CUDA's own and as the class that stands in where it has none."""

import random

import numpy as np
import pytest

import cl2cuda
from cl2cuda.emit.library import Library
from support import compile_with_nvrtc, run, zeros


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def to_float(value, digits):
    """Rounded once, to nearest even."""
    unit = 1 << max(abs(value).bit_length() - digits, 0)
    units, rest = divmod(value, unit)
    return float((units + (2 * rest + units % 2 > unit)) * unit)


OPERATIONS = {
    "a + b * ~a - -b": lambda a, b: a + b * ~a + b,
    "(a & b) ^ (a | 5)": lambda a, b: (a & b) ^ (a | 5),
    "a / b": quotient,
    "a % b": lambda a, b: a - quotient(a, b) * b,
    "a << b": lambda a, b: a << b % 128,
    "a >> (int)b": lambda a, b: a >> b % 128,
    "(a < b) + 2 * (a >= 0) + 4 * !a + (a ? 8 : 0)": lambda a, b: (
        (a < b) + 2 * (a >= 0) + (8 if a else 4)
    ),
    "as_uint((float)a)": lambda a, b: int(np.float32(to_float(a, 24)).view(np.uint32)),
    "(T)(double)(a / 2)": lambda a, b: int(to_float(quotient(a, 2), 53)),
    "(short)a": lambda a, b: (a + 2**15) % 2**16 - 2**15,
    "({ volatile T v = a; v++; v *= b; v; })": lambda a, b: (a + 1) * b,
    "({ uint u = b; u += a; u; })": lambda a, b: (a + b) % 2**32,
    "powers[a & 1]": lambda a, b: [3, 1 << 100][a & 1],
    "({ int r = 0; switch (a) { case 0: r = 1; break; case (T)1 << 64: r = 2; } r; })": (
        lambda a, b: {0: 1, 1 << 64: 2}.get(a, 0)
    ),
}
SOURCE = """typedef SIGN long long T;
constant T powers[2ULL] = { 3, (T)1 << 100 };
kernel void k(global T *out, global const T *in) {
    T a = in[2 * get_global_id(0)], b = in[2 * get_global_id(0) + 1];
    out += COUNT * get_global_id(0);
""" + "".join(f"*out++ = {operation};\n" for operation in OPERATIONS)


def source_of(sign):
    return SOURCE.replace("SIGN", sign).replace("COUNT", str(len(OPERATIONS))) + "}"


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
def test_nvrtc_needs_no_flag(sign):
    assert ".entry k(" in compile_with_nvrtc(cl2cuda.translate(source_of(sign)).code)


@pytest.mark.slow
@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("stand_in", [False, True])
def test_every_operator(any_gpu, monkeypatch, sign, stand_in):
    if stand_in:
        code, without = Library.code, "#undef __CUDACC_RTC_INT128__\n#undef __SIZEOF_INT128__\n"
        monkeypatch.setattr(Library, "code", lambda library: without + code(library))
    chance = random.Random(1)
    values = [0, 3, 1 << 64, 5, (1 << 90) + (1 << 66) + 1, 64]
    values += [
        (chance.getrandbits(chance.randrange(1, 127)) + 1) * chance.choice([1, -1])
        for _ in range(400)
    ]
    values = [value if sign == "signed" else value % 2**128 for value in values]
    given = np.frombuffer(b"".join((v % 2**128).to_bytes(16, "little") for v in values), np.uint8)
    out = zeros((len(values) // 2, len(OPERATIONS), 16), np.uint8)
    options = f"-w -DSTAND_IN={stand_in}"
    run(any_gpu, source_of(sign), out, given.copy(), size=len(out), options=options)
    for results, a, b in zip(out, values[::2], values[1::2], strict=True):
        for result, (text, operation) in zip(results, OPERATIONS.items(), strict=True):
            assert int.from_bytes(result, "little") == operation(a, b) % 2**128, (text, a, b)
