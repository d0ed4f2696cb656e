"""The last stage: takes what the printer gave, and gives the lines of a file.

`plain` only indents. `restore` gives CUDA the author's layout, in these steps:

| Module | Step |
| --- | --- |
| `bodies`, `unexpand`, `macros` | Put macro uses back, and decide what each `#define` says |
| `branches`, `hints` | Keep conditionals, with an `#error` in what was not translated |
| `constants`, `guards` | Assert what the translation took for granted about macros |
| `spacing`, `placement`, `writer`, `headers` | Set all that into the source's white space |
| `restoring` | Runs the steps, and checks the result |
"""

from .indentation import plain
from .restoring import Restored, restore

__all__ = ["Restored", "plain", "restore"]
