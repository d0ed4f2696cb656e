"""Measures every math built-in on a device.

PYTHONPATH=tests python -m accuracy --device cuda --save tests/accuracy/results/cuda.json
"""

import argparse
import json
import multiprocessing
import sys
from pathlib import Path

import cl2cuda

from . import sweep
from .functions import TYPES


def main():
    parser = argparse.ArgumentParser(prog="python -m accuracy", description=__doc__.split("\n")[0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--count", type=int, default=2**16, help="arguments a function and type")
    parser.add_argument("--options", default="", help="build options")
    parser.add_argument("--save", type=Path, help="write the worst errors to this file")
    given = parser.parse_args()
    if given.count < 2048 or given.count % 2:
        parser.error("--count must be even, and 2048 or more to hold the special values")

    with multiprocessing.Pool() as pool:  # before a GPU is opened, which a fork does not survive
        cases = {name: sweep.prepare_all(name, given.count, pool.imap) for name in TYPES}
    errors, failures = {}, []
    for type_name, prepared in cases.items():
        scalar, vector = (
            sweep.measure(given.device, type_name, width, prepared, given.options)
            for width in (1, 2)
        )
        worst = {name: max(scalar[name], vector[name]) for name in scalar}
        errors[type_name] = {name: round(result.error, 2) for name, result in worst.items()}
        failures += sweep.failures(type_name, worst)
        print(f"{type_name}:", ", ".join(f"{k} {v:g}" for k, v in errors[type_name].items()))
    print("\n".join(failures) or "Every function is within its bound.")
    if given.save:
        device = cl2cuda.get_device(given.device)
        results = {
            "hardware": f"{device.name}, {device.compiler}",
            "count": given.count,
            "errors": errors,
        }
        given.save.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
