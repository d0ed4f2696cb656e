import numpy as np
import pytest
from exact import DTYPES

from support import run

_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def _type_of(array):
    return _NAMES[array.dtype], array.shape[1] if array.ndim == 2 else ""


def _kernel(cases, inputs, preamble):
    parameters, lines = ["global uchar *out"], ["size_t i = get_global_id(0);"]
    for name, array in inputs.items():
        element, width = _type_of(array)
        parameters.append(f"global const {element} *{name}_in")
        value = f"vload{width}(i, {name}_in)" if width else f"{name}_in[i]"
        lines.append(f"{element}{width} {name} = {value};")
    offsets = [0]
    for expression, expected in cases.items():
        element, width = _type_of(expected)
        place = f"((global {element} *)(out + {offsets[-1]}))"
        lines.append(
            f"vstore{width}({expression}, i, {place});" if width else f"{place}[i] = {expression};"
        )
        offsets.append(offsets[-1] + -(-expected.nbytes // 8) * 8)
    body = "\n".join(lines)
    source = f"{preamble}\nkernel void k({', '.join(parameters)})\n{{\n{body}\n}}"
    return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source, offsets


@np.errstate(all="ignore")
def _agree(actual, expected, ulps):
    same = actual.view(f"u{actual.itemsize}") == expected.view(f"u{actual.itemsize}")
    if expected.dtype.kind == "f":
        same |= np.isnan(actual) & np.isnan(expected)
        if ulps:
            same |= abs(actual - expected) <= ulps * abs(np.spacing(expected))
    return same


@pytest.fixture
def expect(device):
    """`expect({"abs(x)": values}, x=inputs)` evaluates expressions in one kernel, for each row.

    An array's dtype gives the OpenCL type, and its second dimension a vector's width. Results must
    have the expected bits, except that any NaN matches any other. Masked values may be anything.
    """

    def check(cases, *, ulps=0, preamble="", options="", **inputs):
        source, offsets = _kernel(cases, inputs, preamble)
        arrays = [np.ascontiguousarray(array) for array in inputs.values()]
        out = np.zeros(offsets[-1], np.uint8)
        run(device, source, out, *arrays, size=len(arrays[0]), options=options)
        faults = []
        for (expression, wanted), offset in zip(cases.items(), offsets, strict=False):
            expected = np.ascontiguousarray(np.ma.getdata(wanted))
            actual = out[offset : offset + expected.nbytes].view(expected.dtype)
            actual = actual.reshape(expected.shape)
            wrong = ~_agree(actual, expected, ulps) & ~np.ma.getmaskarray(wanted)
            for row, *_ in np.argwhere(wrong)[:1]:
                given = {name: array[row] for name, array in inputs.items() if name in expression}
                faults.append(
                    f"{expression} is {actual[row]!r}, not {expected[row]!r}, for {given}"
                )
        assert not faults, "\n".join(faults)

    return check
