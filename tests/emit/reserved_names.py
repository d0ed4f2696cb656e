"""Finds the names that nvcc's and the C library's headers take. Run it to renew the lists."""

import re
import subprocess
import tempfile
from pathlib import Path

LISTS = Path(__file__).parents[2] / "templates" / "reserved"
CUDA_HEADERS = ["cuda_runtime.h", "cuda_fp16.h", "stdio.h", "stdint.h"]
C_HEADERS = ["math.h", "stdio.h", "stdlib.h", "string.h", "stdint.h", "stddef.h", "omp.h"]
C_HEADERS += ["pthread.h", "setjmp.h"]
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[A-Za-z_]\w*|\d[\w.]*|\S')


def _run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _declared(code):
    """The identifiers outside all parentheses and braces, but for those of enums and linkage."""
    names, hidden, recent = set(), [], []
    for token in _TOKEN.findall(re.sub(r"(?m)^#.*", "", code)):
        if token in ("(", "{", "["):
            enum = "enum" in recent and recent[-1] != ")"  # a function may take an enum
            open_scope = token == "{" and (enum or recent[-1:] in (['"C"'], ['"C++"']))
            hidden.append(not open_scope or any(hidden))
        elif token in (")", "}", "]"):
            hidden.pop()
        elif token.isidentifier() and "template" not in recent and recent[-1:] != [":"]:
            pointer_to_function = hidden.count(True) == 1 and recent[-2:] == ["(", "*"]
            if not any(hidden) or pointer_to_function:
                names.add(token)
        recent = [] if token in (";", "{", "}") else [*recent, token]
        if token == ">" and "template" in recent:
            recent.remove("template")
    return names - set(re.findall(r"(?:typename|class) (\w+) *[,>=]", code))


def find():
    """The macros, and the names at file scope or exported by the C library."""
    macros, names = set(), set()
    with tempfile.TemporaryDirectory() as folder:
        for file, headers, command, dump in (
            ("a.cu", CUDA_HEADERS, ["nvcc", "-E"], ["-Xcompiler", "-dM"]),
            ("a.c", C_HEADERS, ["cc", "-fopenmp", "-E"], ["-dM"]),
        ):
            path = Path(folder, file)
            path.write_text("".join(f"#include <{header}>\n" for header in headers))
            names |= _declared(_run(*command, path))
            macros |= set(re.findall(r"(?m)^#define (\w+)", _run(*command, *dump, path)))
    for library in ("libc.so.6", "libm.so.6"):
        path = _run("cc", f"-print-file-name={library}").strip()
        names |= set(re.findall(r"(?m) [TWiBDRV] (\w+)", _run("nm", "-D", "--defined-only", path)))
    return macros, names - macros


if __name__ == "__main__":
    import textwrap

    for title, found in zip(("macros", "globals"), find(), strict=True):
        lines = textwrap.wrap(" ".join(sorted(found)), 100, break_long_words=False)
        (LISTS / f"{title}.txt").write_text("\n".join(lines) + "\n")
