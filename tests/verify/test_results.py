from pathlib import Path

import numpy as np
import pytest

from cl2cuda import Error
from cl2cuda.verify.launch_file import read_launch_file
from cl2cuda.verify.pictures import read_picture
from cl2cuda.verify.results import Summary, save, summarise
from command import listing, workload_of


def workload(parameter, table):
    source = f"typedef union {{ float f; uint u; }} Word; kernel void k({parameter} x) {{}}"
    return workload_of(source, f"[[launch]]\nglobal = 1\nargs.x = {table}")


def saved(parameter, table, *requests):
    made = workload(parameter, table)
    return save(read_launch_file(Path("k.toml")), made, requests)


def test_a_long_buffer_gets_statistics_of_its_finite_values():
    data = workload("global float *", "[1, 2, 3, nan, 4, 5, 6, 7, inf]").data["x"]
    statistics = "min 1.0, max 7.0, mean 4, 2 infinite or NaN"
    assert summarise(data) == [Summary("x", "float[9]", "1.0 2.0 3.0 nan ...", statistics)]


@pytest.mark.parametrize(
    ("parameter", "table", "expected"),
    [
        ("global int3 *", "{ range = [0, 6] }", [[0, 1, 2], [3, 4, 5]]),
        ("global Word *", "[{ u = 258 }]", [[2, 1, 0, 0]]),
    ],
)
def test_what_is_saved_can_be_read_again(parameter, table, expected):
    before = workload(parameter, table).data["x"].array
    saved(parameter, table, "x=x.npy")
    assert np.load("x.npy").tolist() == expected
    assert workload(parameter, '{ file = "x.npy" }').data["x"].array.tobytes() == before.tobytes()


@pytest.mark.parametrize("suffix", ["ppm", "png"])
def test_an_image_is_saved_as_a_picture_in_the_usual_order(suffix):
    if suffix == "png":
        pytest.importorskip("PIL", reason="Pillow is not installed")
    image = '{ size = [1, 1], order = "BGRA", dtype = "UNORM_INT8", fill = [1, 2, 3, 255] }'
    (path,) = saved("image2d_t", image, f"x=x.{suffix}")
    assert read_picture(path).tolist() == [[[3, 2, 1, 255]]]


def test_nothing_is_saved_if_one_request_fails():
    with pytest.raises(Error, match="a picture needs"):
        saved("global float *", "[1]", "x=x.npy", "x=x.ppm")
    assert listing() == ["k.toml"]
