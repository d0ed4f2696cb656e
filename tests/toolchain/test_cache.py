import os
import resource
import stat

import pytest

import cl2cuda
from cl2cuda import translation
from cl2cuda.toolchain import cache
from support import run_python, zeros

SOURCE = "kernel void k(global int *x) { *x = N; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    cl2cuda.get_device("cpu")  # its own entry goes to the suite's cache
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def result(source=SOURCE, options="-DN=7", device="cpu"):
    out = zeros(1)
    cl2cuda.build(source, options, device).k(1, None, out)
    return out[0]


def test_a_cached_build_translates_nothing(device, monkeypatch):
    assert result(device=device) == 7
    monkeypatch.delattr(translation, "link")
    monkeypatch.delattr(translation, "generate")
    assert result(device=device) == 7


def test_another_process_uses_the_cache_and_loads_no_translator():
    script = f"""
        import sys, numpy, cl2cuda
        x = numpy.zeros(1, "i4")
        cl2cuda.build({SOURCE!r}, "-DN=7", "cpu").k(1, None, x)
        print(x[0], "pycparser" in sys.modules, "jinja2" in sys.modules)
    """
    assert run_python(script) == "7 True True\n"
    assert run_python(script) == "7 False False\n"


def test_options_are_part_of_the_key():
    assert [result(options=options) for options in ("-DN=1", ["-D", "N=2"])] == [1, 2]


def test_included_files_are_part_of_the_key(tmp_path):
    near, far = tmp_path / "near", tmp_path / "far"
    near.mkdir()
    far.mkdir()
    source, options = f'#include "n.h"\n{SOURCE}', ["-I", str(near), "-I", str(far)]
    (far / "n.h").write_text("#define N 1")
    assert result(source, options) == 1

    before = (far / "n.h").stat()
    (far / "n.h").write_text("#define N 2")
    os.utime(far / "n.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result(source, options) == 2

    (near / "n.h").write_text("#define N 3")  # it now hides the other
    assert result(source, options) == 3


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + b"?" * 9 + data[108:]],
    ids=["emptied", "cut", "overwritten"],
)
def test_a_damaged_entry_is_rebuilt(folder, damage):
    result()
    damaged = {entry: damage(entry.read_bytes()) for entry in folder.iterdir()}
    for entry, data in damaged.items():
        entry.write_bytes(data)
    assert result() == 7
    assert all(entry.read_bytes() != data for entry, data in damaged.items())


def test_an_entry_under_another_name_is_not_believed(folder):
    one, other = cache.key("1"), cache.key("2")
    cache.store(one, b"value")
    (folder / f"{one}.entry").rename(folder / f"{other}.entry")
    assert cache.fetch(other) is None


def test_a_folder_that_cannot_be_made_costs_only_a_rebuild(folder):
    folder.write_text("a file in its place")
    assert result() == 7
    assert cl2cuda.cache_usage().entries == 0


@pytest.mark.skipif(os.geteuid() == 0, reason="root writes to any folder")
def test_a_read_only_folder_costs_only_a_rebuild(folder):
    folder.mkdir(mode=0o500)
    assert result() == 7
    assert not list(folder.iterdir())


def test_a_write_that_runs_out_of_room_leaves_nothing(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        cache.store(cache.key("1"), bytes(1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(folder.iterdir())


def test_the_cache_is_private_and_ignores_what_others_could_have_written(folder):
    name = cache.key("1")
    cache.store(name, b"value")
    (entry,) = folder.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, entry)] == [0o700, 0o600]
    assert cache.fetch(name) == b"value"
    entry.chmod(0o666)
    assert cache.fetch(name) is None


def test_the_least_recently_used_go_when_it_is_full(folder, monkeypatch):
    monkeypatch.setenv("CL2CUDA_CACHE_MB", "1")
    names = [cache.key(str(n)) for n in range(4)]
    for second, name in enumerate(names[:3]):
        cache.store(name, bytes(300_000))
        os.utime(folder / f"{name}.entry", (second, second))
    cache.fetch(names[0])
    cache.store(names[3], bytes(300_000))
    assert [cache.fetch(name) is not None for name in names] == [True, False, True, True]


def test_a_bad_limit_is_named(monkeypatch):
    monkeypatch.setenv("CL2CUDA_CACHE_MB", "lots")
    with pytest.raises(cl2cuda.Error, match="CL2CUDA_CACHE_MB is 'lots'"):
        result()


def test_clearing_leaves_other_files(folder):
    result()
    (folder / "notes.txt").write_text("mine")
    assert cl2cuda.clear_cache().entries == 2
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
