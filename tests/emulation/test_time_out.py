import os
import subprocess
import sys

from support import ROOT

HANG = """
import ctypes, pytest

@pytest.mark.gpu
def test_that_hangs():
    mutex, libc = ctypes.create_string_buffer(64), ctypes.PyDLL(None)  # which keeps the GIL
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex)
"""


def test_a_gpu_test_that_hangs_inside_a_c_call_is_ended(tmp_path):
    (tmp_path / "test_hang.py").write_text(HANG)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "conftest", "test_hang.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests"), "CL2CUDA_TEST_TIME_OUT": "0.5"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    assert "Timeout" in done.stderr
    assert "in test_that_hangs" in done.stderr
