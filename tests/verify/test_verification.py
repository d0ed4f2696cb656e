"""The verdict, given what each device leaves in a buffer."""

from pathlib import Path

import pytest

from cl2cuda import DeviceError, Error
from cl2cuda.verify import verification
from cl2cuda.verify.comparison import Tolerance
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.opencl import reference_program
from cl2cuda.verify.running import Outcome
from command import SCALE, plan_of, write

LAUNCH = "[[launch]]\nglobal = 1\nargs.by = 1\n"


@pytest.fixture
def verdict(monkeypatch):
    def verify(ours, opencl, source=SCALE):
        def outcome(device, value):
            plan = plan_of(source, f"{LAUNCH}args.x = [{value}]")
            return Outcome(device, "", plan, [0.0], 0.0, {}, [])

        def run_reference(*_):
            if not opencl:
                raise DeviceError("none is installed")
            return [outcome("OpenCL", value) for value in opencl]

        monkeypatch.setattr(verification, "run", lambda _, name, mute: outcome(name, ours[name]))
        monkeypatch.setattr(verification, "run_reference", run_reference)
        write({"k.toml": LAUNCH})
        return verification.verify(read_launch_file(Path("k.toml")), list(ours), "", Tolerance())

    return verify


def test_every_device_must_agree(verdict):
    assert verdict({"cuda:0": 1, "cpu": 1}, [1, 1]).passed
    assert not verdict({"cuda:0": 1, "cpu": 2}, [1, 1]).passed


def test_a_reference_that_differs_from_itself_is_named(verdict):
    assert verdict({"cpu": 1}, [1, 1]).unsteady == []
    assert [found.name for found in verdict({"cpu": 1}, [1, 2]).unsteady] == ["x"]


def test_without_opencl_the_cpu_is_the_reference(verdict):
    found = verdict({"cuda:0": 1, "cpu": 2}, [])
    assert (found.reference.device, found.without_opencl) == ("cpu", "none is installed")
    assert not found.passed


def test_one_device_alone_is_not_a_pass(verdict):
    with pytest.raises(DeviceError, match="nothing was verified"):
        verdict({"cpu": 1}, [])


def test_a_kernel_that_writes_nothing_is_not_a_pass(verdict):
    with pytest.raises(Error, match="nothing was verified"):
        verdict({"cpu": 1}, [1, 1], "kernel void k(global int *x, int by) {}")


def test_the_reference_gets_only_the_options_of_opencl(tmp_path_factory):
    options = "--plain --atomics cas -Wno-lock-step -cl-std=CL2.0 -D 'T=unsigned int'"
    write({"k.toml": f'options = "{options}"\n{LAUNCH}', "k.cl": SCALE})
    links = tmp_path_factory.mktemp("links")
    source, flags = reference_program(read_launch_file(Path("k.toml")), links)
    assert source == f'#undef T\n#define T unsigned int\n\n#line 1 "k.cl"\n{SCALE}\n'
    assert flags == ["-cl-std=CL2.0", "-I", str(links / "include0")]
    assert Path(flags[-1]).samefile(".")
