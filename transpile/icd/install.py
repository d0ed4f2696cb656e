"""Sets the platform up in the cache's folder, and gives the environment that shows it.

The wheel holds no binary, so the library is compiled here on first use, and again when its sources
change. The folder belongs to one installation of cl2cuda and keeps its name across upgrades:

    libcl2cuda.so   the library
    settings        what it needs to know of this installation
    vendors/        for OCL_ICD_VENDORS
    loader/         the library as libOpenCL.so.1, for a machine that has no loader
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from ..language import version
from ..language.errors import BackendError, Error, Unavailable
from ..language.extensions import EXTENSIONS, FEATURES, Extension
from ..launch.wire import Writer
from ..toolchain import cache

SOURCES = Path(__file__).with_name("library")
HEADERS = Path(__file__).with_name("include")
LIBRARY, LOADER = "libcl2cuda.so", "libOpenCL.so.1"

_TEMPLATES = Path(import_module("cl2cuda.templates").__path__[0])
_HOST_EXTENSIONS = ("cl_khr_icd", "cl_khr_image2d_from_buffer", "cl_cl2cuda_interop")
_FLAGS = ("-O1", "-std=gnu11", "-D_GNU_SOURCE", "-fvisibility=hidden", "-pthread", "-ldl")
# Our functions are never the loader's, and our threads and handlers outlive a dlclose.
_LINKING = ("-Wl,-Bsymbolic", "-Wl,-z,nodelete", f"-Wl,-soname,{LIBRARY}")

_PYTHON_PATHS = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE")


def install(flags: Sequence[str] = ()) -> Path:
    """The platform's folder, brought up to date. `flags` are for the library's compiler."""
    if sys.platform != "linux":
        raise Unavailable("the OpenCL platform needs Linux", "On Windows, use WSL.")
    installation = sys.executable, __file__, _python_variables(), tuple(flags)
    name = sha256(ascii(installation).encode()).hexdigest()[:16]
    folder = cache.folder().absolute() / f"platform-{name}"
    try:
        cache.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        for each in (folder, folder / "vendors", folder / "loader"):
            each.mkdir(mode=0o700, exist_ok=True)
        if not cache.is_private(folder.stat()):
            raise Error(f"another user can write to {folder}; set CL2CUDA_CACHE_DIR to your own")
        stamp = _stamp()
        if _read(folder / "stamp") != stamp or not (folder / LIBRARY).exists():
            cache.write_whole(folder / LIBRARY, _compile(folder, flags))
            cache.write_whole(folder / "stamp", stamp)
        for file, content in {
            folder / "settings": _settings(),
            folder / "vendors/cl2cuda.icd": os.fsencode(folder / LIBRARY) + b"\n",
        }.items():
            if _read(file) != content:
                cache.write_whole(file, content)
        with suppress(FileExistsError):
            (folder / "loader" / LOADER).symlink_to(f"../{LIBRARY}")
    except OSError as error:
        raise Error(
            f"cannot set up the platform in {folder}: {error.strerror}; "
            "set CL2CUDA_CACHE_DIR to a folder that can be written"
        ) from None
    return folder


def vendors(folder: Path) -> str:
    """With a slash at its end, since the CUDA toolkit's loader adds none."""
    return f"{folder / 'vendors'}/"


def environment(folder: Path, given: Mapping[str, str]) -> dict[str, str]:
    """`given`, changed so that every loader shows this platform and no other."""
    own = {"OCL_ICD_VENDORS": vendors(folder)}
    if not can_load(LOADER):
        paths = [given.get("LD_LIBRARY_PATH"), str(folder / "loader")]
        own["LD_LIBRARY_PATH"] = os.pathsep.join(path for path in paths if path)
    return {name: value for name, value in given.items() if name != "OCL_ICD_FILENAMES"} | own


def can_load(library: str) -> bool:
    import ctypes

    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _stamp() -> bytes:
    folders = (SOURCES, _TEMPLATES / "executor", _TEMPLATES / "runtime")
    files = [(file.name, file.stat()) for each in folders for file in sorted(each.iterdir())]
    known = [(name, status.st_size, status.st_mtime_ns) for name, status in files]
    return repr((os.uname().machine, known)).encode()


def _python_variables() -> list[str]:
    """Those that let this Python find cl2cuda. The application may be another, with its own."""
    given = {
        name: os.environ[name].split(os.pathsep) for name in _PYTHON_PATHS if os.environ.get(name)
    }
    return [
        f"{name}={os.pathsep.join(map(os.path.abspath, paths))}" for name, paths in given.items()
    ]


def _settings() -> bytes:
    language = [name for name, extension in EXTENSIONS.items() if _is_offered(extension)]
    out = Writer()
    out.strings(sys.executable, cache.fingerprint(), version.__file__, version.VERSION)
    out.strings(f"OpenCL 3.0 cl2cuda {version.VERSION}")
    out.strings(" ".join([*language, *_HOST_EXTENSIONS]), " ".join(FEATURES))
    out.strings(*out.each(_python_variables()))
    return bytes(out.message)


def _is_offered(extension: Extension) -> bool:
    """Programs may count on the macro of each extension that a device of OpenCL 3.0 names."""
    return extension.has_macro and extension.since <= 300


def _compile(folder: Path, flags: Sequence[str]) -> bytes:
    from ..toolchain.cc import INSTALL, find_compiler, link

    cache.write_whole(folder / "versions", _symbol_versions().encode())
    inputs = [str(source) for source in sorted(SOURCES.glob("*.c"))]
    script = "-Xlinker", f"--version-script={folder / 'versions'}"
    try:
        return link(
            find_compiler(), "", [*inputs, f"-I{_TEMPLATES}", *_FLAGS, *_LINKING, *script, *flags]
        )
    except BackendError as error:
        raise Unavailable(f"cannot build the OpenCL platform: {error}", INSTALL) from None


def _symbol_versions() -> str:
    """Programs that were linked with a loader ask for its symbols by version."""
    rows = re.findall(r"F\((\w+), (\d), (\d)\)", (SOURCES / "functions.h").read_text("utf-8"))
    versions: dict[str, str] = {}
    for name, major, minor in rows:
        node = f"OPENCL_{major}.{minor}"
        versions[node] = f"{versions.get(node, '')} {name};"
    return "".join(f"{node} {{{names} }};\n" for node, names in versions.items())


def _read(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None
