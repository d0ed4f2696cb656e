"""With this folder on its path, a process imports the emulator in the place of NVRTC."""

import sys
from importlib.util import spec_from_file_location
from pathlib import Path

TESTS = Path(__file__).parents[2]


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name != "cuda.bindings.nvrtc":
            return None
        sys.path.append(str(TESTS))
        return spec_from_file_location(name, TESTS / "emulation" / "nvrtc.py")


sys.meta_path.insert(0, Finder)
