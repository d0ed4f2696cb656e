import os
import subprocess
from pathlib import Path

import pytest

from cl2cuda.icd import install
from command import empty_folder  # noqa: F401


@pytest.fixture(scope="session")
def khronos():
    """Skips where OpenCL's headers and a loader to link with are missing."""
    probe = ["cc", "-xc", "-", "-lOpenCL", "-o", os.devnull]
    source = b"#include <CL/cl.h>\nint main(void) {}"
    if subprocess.run(probe, input=source, capture_output=True, check=False).returncode:
        pytest.skip("OpenCL's headers are not installed")


@pytest.fixture(scope="session")
def build_api(khronos, tmp_path_factory):
    def build(*flags):
        program = tmp_path_factory.mktemp("api") / "api"
        sources = sorted(Path(__file__).parent.glob("*.c"))
        subprocess.run(
            ["cc", "-g", "-Wall", "-pthread", *flags, *sources, "-lOpenCL", "-lm", "-o", program],
            check=True,
        )
        return program

    return build


@pytest.fixture
def on_platform():
    """Runs a program on the platform, and gives what it printed."""

    def run(*command, device="cpu", flags=(), **settings):
        given = os.environ | {"CL2CUDA_DEVICE": device} | {k: str(v) for k, v in settings.items()}
        environment = install.environment(install.install(flags), given)
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=600, check=False
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
        return done.stdout

    return run
