"""The verdict, given what each device leaves in a buffer."""

from pathlib import Path

import pytest

from cl2cuda import DeviceError, Error
from cl2cuda.analysis.info import Info
from cl2cuda.translation import analyse
from cl2cuda.verify import verification
from cl2cuda.verify.comparison import Tolerance
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.opencl import reference_program
from cl2cuda.verify.running import Outcome
from command import SCALE, workload_of, write

LAUNCH = "[[launch]]\nglobal = 1\nargs.by = 1\n"


@pytest.fixture
def verdict(monkeypatch):
    def verify(ours, opencl, source=SCALE, before="[0]"):
        def outcome(device, value):
            workload = workload_of(source, f"{LAUNCH}args.x = [{value}]")
            return Outcome(device, "", workload, [0.0], 0.0, Info(analyse(source)).signatures, [])

        def run_reference(*_):
            if not opencl:
                raise DeviceError("none is installed")
            return [outcome("OpenCL", value) for value in opencl]

        monkeypatch.setattr(verification, "run", lambda _, name, __: outcome(name, ours[name]))
        monkeypatch.setattr(verification, "run_reference", run_reference)
        write({"k.toml": f"{LAUNCH}args.x = {before}"})
        verifier = verification.Verifier(list(ours), "", Tolerance())
        return verifier.verify(read_launch_file(Path("k.toml")))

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


@pytest.mark.parametrize(
    ("source", "before"),
    [
        (SCALE, "[1]"),
        (SCALE.replace("int *", "float *"), "[1.0000001]"),
    ],
)
def test_launches_that_change_no_compared_value_are_not_a_pass(verdict, source, before):
    with pytest.raises(Error, match="nothing was verified"):
        verdict({"cpu": 1}, [1, 1], source, before)


def test_a_change_on_one_side_only_is_a_mismatch(verdict):
    assert not verdict({"cpu": 1}, [0, 0]).passed


def test_the_reference_gets_only_the_options_of_opencl():
    options = "--plain --atomics cas -Wno-lock-step -cl-std=CL2.0 -D 'T=unsigned int'"
    write({"k.toml": f'options = "{options}"\n{LAUNCH}', "k.cl": SCALE})
    source, flags = reference_program(read_launch_file(Path("k.toml")).units[0])
    assert source == f'#undef T\n#define T unsigned int\n\n#line 1 "k.cl"\n{SCALE}\n'
    assert flags == ["-cl-std=CL2.0", "-I", flags[-1]]
    assert Path(flags[-1]).samefile(".")


FILTERED = """kernel void k(image2d_t from, sampler_t how, global float *x) {
    *x = read_imagef(from, how, (float2)0.7f).x;
}"""


@pytest.mark.parametrize(
    ("filter_", "on_gpu", "passed"),
    [("LINEAR", True, True), ("LINEAR", False, False), ("NEAREST", True, False)],
)
def test_only_a_gpu_s_linear_filtering_may_be_coarser(monkeypatch, filter_, on_gpu, passed):
    def outcome(value, on_gpu=False):
        arguments = f'from.size = [2, 2], how.filter = "{filter_}", x = [{value}]'
        workload = workload_of(FILTERED, f"[[launch]]\nglobal = 1\nargs = {{ {arguments} }}")
        return Outcome("", "", workload, [0.0], 0.0, Info(analyse(FILTERED)).signatures, [], on_gpu)

    ours, reference, _ = outcome(1.002, on_gpu), outcome(1), outcome(0)
    monkeypatch.setattr(verification, "run", lambda *_: ours)
    monkeypatch.setattr(verification, "run_reference", lambda *_: [reference] * 2)
    verifier = verification.Verifier(["cpu"], "", Tolerance())
    assert verifier.verify(read_launch_file(Path("k.toml"))).passed == passed
