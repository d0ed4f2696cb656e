"""The kernels that are timed, with their data and a NumPy reference for each."""

from . import atomics, baselines, general, images, samples

CASES = [*baselines.CASES, *atomics.CASES, *samples.CASES, *general.CASES, *images.CASES]
