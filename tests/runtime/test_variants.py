import numpy as np
import pytest

import cl2cuda
from cl2cuda import translation
from cl2cuda.launch.variants import MOST_VARIANTS
from support import zeros


@pytest.fixture
def compiled(device, monkeypatch, tmp_path):
    """The names of the kernels in each module that the device compiles, from an empty cache."""
    found, generate = [], translation.generate
    cl2cuda.get_device(device)
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))

    def noting(*arguments):
        generated = generate(*arguments)
        found.append(list(generated.kernels))
        return generated

    monkeypatch.setattr(translation, "generate", noting)
    return found


def test_only_a_kernel_that_is_launched_is_compiled(device, compiled):
    source = "".join(f"kernel void k{n}(global int *x) {{ *x = {n}; }}\n" for n in range(60))
    program, out = cl2cuda.build(source, device=device), zeros(1)
    program.k41(1, None, out)
    assert out[0] == 41
    assert compiled == [["k41"]]


def test_changing_sizes_stop_costing_compiles(device, compiled):
    source = "kernel void k(global int *x) { x[get_global_id(0)] = get_local_size(0); }"
    kernel = cl2cuda.build(source, device=device).k
    for local in range(1, 60):
        out = zeros(2 * local + 1)
        kernel(2 * local, local, out, global_offset=local % 2)
        assert np.roll(out, -(local % 2)).tolist() == [local] * 2 * local + [0]
    assert len(compiled) <= MOST_VARIANTS + 1
