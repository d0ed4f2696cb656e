import numpy as np
import pytest
from accuracy import sweep
from accuracy.functions import FUNCTIONS

from cl2cuda.language.builtins import arithmetic

pytestmark = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant < 63, reason="the reference needs a long double wider than double"
)


@pytest.mark.hardware
@pytest.mark.parametrize(
    "type_name",
    ["float", *(pytest.param(name, marks=pytest.mark.slow) for name in ("double", "half"))],
)
def test_functions_meet_their_bounds_and_special_values(device, type_name):
    worst = sweep.measure(device, type_name, 1, sweep.prepare_all(type_name, 4096))
    assert not sweep.failures(type_name, worst)


@pytest.mark.hardware
@pytest.mark.slow
def test_vector_functions_meet_their_bounds_on_many_arguments(device):
    worst = sweep.measure(device, "float", 2, sweep.prepare_all("float", 2**15))
    assert not sweep.failures("float", worst)


def test_the_sweep_has_every_function_of_the_table():
    names = {row.pattern for row in arithmetic.ROWS if row.family in ("math", "fast_math")}
    assert names - set(FUNCTIONS) == {"nan"}  # which test_math.py has


@pytest.mark.parametrize(
    ("got", "exact", "error"),
    [
        (1 + 2**-22, 1, 2),
        (1, 1 - 2**-25, 0.5),
        (2**-149, 2**-147, 3),
        (np.inf, 2**128 - 2**104, 1),
        (np.inf, 1e60, 0),
        (3.4028234e38, np.inf, np.inf),
        (0, -0.0, np.inf),
        (2**-149, 0, np.inf),
        (np.nan, 1, np.inf),
        (1, np.nan, np.inf),
        (np.nan, np.nan, 0),
    ],
)
def test_the_sweep_counts_errors_as_the_specification_does(got, exact, error):
    assert sweep.errors(np.float32([got]), np.float64([exact]), False, True) == [error]
