import faulthandler
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache

import emulation
import pytest
from emulation.ptx import UNKNOWN_PTX

GPU_TIME_OUT = 300  # seconds; the slowest test takes under one minute
_TERMINAL = pytest.StashKey[int]()
_emulated_devices = {}


def pytest_configure(config):
    if "CL2CUDA_TEST_CACHE" not in os.environ:  # workers share the cache of the first process
        folder = tempfile.TemporaryDirectory(prefix="cl2cuda-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["CL2CUDA_TEST_CACHE"] = folder.name
    os.environ["CL2CUDA_CACHE_DIR"] = os.environ["CL2CUDA_TEST_CACHE"]
    os.environ.setdefault("CL2CUDA_TUNING", "off")  # or one launch would only test quick code
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # tests run side by side
    config.addinivalue_line("markers", "hardware: its `device` is never the emulator")
    config.stash[_TERMINAL] = os.dup(sys.__stderr__.fileno())  # while nothing is captured


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_cuda = hasattr(item, "callspec") and item.callspec.params.get("device") == "cuda"
        if on_cuda or {"gpu", "any_gpu", "emulator"} & set(item.fixturenames):
            item.add_marker("gpu")
        if on_cuda and _why_no_gpu():  # emulating them all would double the quick tests' time
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Ends the process when a GPU test hangs. No signal handler runs inside a driver call."""
    if not item.get_closest_marker("gpu"):
        return (yield)
    seconds = float(os.environ.get("CL2CUDA_TEST_TIME_OUT", GPU_TIME_OUT))
    faulthandler.dump_traceback_later(seconds, exit=True, file=item.config.stash[_TERMINAL])
    try:
        return (yield)
    finally:
        faulthandler.cancel_dump_traceback_later()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        if UNKNOWN_PTX in str(error):
            pytest.skip(UNKNOWN_PTX)
        raise


@cache
def _why_no_gpu():
    import cl2cuda

    try:
        cl2cuda.get_device("cuda")
    except cl2cuda.DeviceError as error:
        return f"no GPU: {str(error).splitlines()[0]}"
    return None


@pytest.fixture
def gpu():
    """A real GPU."""
    if reason := _why_no_gpu():
        pytest.skip(reason)
    return "cuda"


@pytest.fixture
def emulator():
    """The device "cuda" is tests/emulation, also in child processes."""
    _why_no_gpu()  # must be asked before
    pytest.importorskip("cuda.bindings", reason="cuda-bindings is not installed")
    if reason := emulation.why_unavailable():
        pytest.skip(reason)
    with pytest.MonkeyPatch.context() as patch:
        emulation.install(patch)
        patch.setattr("cl2cuda.runtime.discovery._gpus", _emulated_devices)
        yield "cuda"
        with suppress(RuntimeError):  # a fault must not reach the next test
            sys.modules["cupy"].cuda.runtime.deviceSynchronize()


@pytest.fixture
def any_gpu(request):
    """A real GPU if there is one, and else the emulator."""
    emulated = _why_no_gpu() and not request.node.get_closest_marker("hardware")
    return request.getfixturevalue("emulator" if emulated else "gpu")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Runs a test on each device."""
    return request.getfixturevalue("any_gpu") if request.param == "cuda" else "cpu"
