"""With this folder on its path, a process imports the emulator in the place of CuPy."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
sys.modules["cupy"] = import_module("emulation.cupy")
