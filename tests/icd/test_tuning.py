import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import cl2cuda
from support import enlarged, wait_until, zeros

SOURCE = enlarged("""
kernel void k(global int *x, int n) {
    for (int i = 0; i < n; i++) x[get_global_id(0)] += 1;
}
""")


def has_chosen(source, device):
    kernel = cl2cuda.build(source, device=device).k
    launch = kernel._planner.plan((2048, 64, None), (kernel.device.upload(zeros(2048)), 100))
    code = launch.tuner.code(launch.facts)
    return not code.entry.quick if device == "cpu" else code in launch.tuner.winners


@pytest.fixture(autouse=True)
def tuned(monkeypatch):
    monkeypatch.setenv("CL2CUDA_TUNING", "on")


@pytest.mark.slow
def test_python_starts_with_what_the_platform_has_chosen(build_api, on_platform, device, tmp_path):
    """On the CPU that is the successor of the quick code, and on a GPU a contest's winner."""
    source, seen = f"{SOURCE} // {tmp_path}", tmp_path / "seen"
    settings = {"device": device, "SOURCE": source, "SEEN": seen}

    with ThreadPoolExecutor() as pool:
        running = pool.submit(on_platform, build_api(), "tuning_runs_every_launch_once", **settings)
        try:
            while not (running.done() or has_chosen(source, device)):
                time.sleep(0.5)
        finally:
            seen.touch()
        assert running.result() == ""
    assert has_chosen(source, device)


@pytest.mark.slow
def test_a_short_program_that_is_run_again_leaves_its_optimised_code(
    build_api, on_platform, tmp_path
):
    source = f"{SOURCE} // {tmp_path}"
    on_platform(build_api(), "tuning_two_launches", SOURCE=source)
    assert not has_chosen(source, "cpu")
    on_platform(build_api(), "tuning_two_launches", SOURCE=source)
    wait_until(lambda: has_chosen(source, "cpu"))
