import os
import tempfile
from functools import cache

import pytest


def pytest_configure(config):
    if "CL2CUDA_TEST_CACHE" not in os.environ:  # workers share the cache of the first process
        folder = tempfile.TemporaryDirectory(prefix="cl2cuda-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["CL2CUDA_TEST_CACHE"] = folder.name
    os.environ["CL2CUDA_CACHE_DIR"] = os.environ["CL2CUDA_TEST_CACHE"]
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # tests run side by side


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "gpu" in item.fixturenames or parameters.get("device") == "cuda":
            item.add_marker("gpu")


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
    if reason := _why_no_gpu():
        pytest.skip(reason)
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Runs a test on each device."""
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"
