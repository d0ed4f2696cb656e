import struct
import subprocess
import sys

import pytest

import cl2cuda
from cl2cuda import translation
from cl2cuda.launch import encoding
from cl2cuda.launch.choice import UNTUNED
from cl2cuda.launch.facts import Facts
from cl2cuda.launch.wire import Reader, Writer
from cl2cuda.toolchain.worker import Status, _get_ready, answer
from support import zeros

SOURCE = """#include "n.h"
kernel void k(global int *x) { x[get_global_id(0)] = N; }
kernel void other(global int *x) { *x = 0; }
"""
CPU = 0


def request(name, folder, source=SOURCE, files=(), kernel=None, facts=None):
    out = Writer()
    out.strings(name, str(folder))
    out.words(1)
    out.strings(source, "-I .", "")
    for path, exists, data in out.each(files):
        out.strings(path)
        out.words(exists)
        out.strings(data)
    out.words(CPU if kernel else False)
    if kernel:
        out.strings(kernel)
        encoding.write_facts(out, facts or Facts())
        out.words(UNTUNED)
    return bytes(out.message)


def test_an_idle_worker_compiles_its_targets_templates(monkeypatch):
    monkeypatch.setattr("cl2cuda.toolchain.worker.spare_cores", lambda: 8)
    loaded = {getattr(step, "name", "") for step in _get_ready(CPU)}
    assert {name.partition("/")[0] for name in loaded} == {"", "c", "shared"}


@pytest.fixture
def ask():
    command = [sys.executable, "-m", "cl2cuda.toolchain.worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:

        def exchange(message):
            worker.stdin.write(struct.pack("<Q", len(message)) + message)
            worker.stdin.flush()
            reply = Reader(worker.stdout.read(*struct.unpack("<Q", worker.stdout.read(8))))
            return reply.word(), reply.text(), reply

        yield exchange
    assert worker.returncode == 0  # it ends with its input


def test_it_checks_and_then_compiles_from_the_files_as_they_were(ask, tmp_path):
    (tmp_path / "n.h").write_text("#define N 5")
    status, _, reply = ask(request("check", tmp_path))
    assert status == Status.DONE
    outline = encoding.decode_outline(reply.data())
    assert list(outline.kernels) == ["k", "other"]
    files = reply.each(lambda: (reply.text(), reply.word(), reply.data()))

    (tmp_path / "n.h").write_text("#define N 6")
    status, _, reply = ask(request("compile", tmp_path, files=files, kernel="k"))
    module = encoding.decode_module(reply.data())
    assert (status, list(module.entries)) == (Status.DONE, ["k"])
    x, entry = zeros(3), module.entries["k"]
    code = cl2cuda.get_device("cpu").load(module.binary)(outline.kernels["k"], entry)
    assert code._run(struct.pack("=11Q", 1, 3, 1, 1, 1, 1, 1, 0, 0, 0, x.ctypes.data)) == 0
    assert x.tolist() == [5, 5, 5]


def test_it_reports_a_bad_request_and_serves_the_next(ask, tmp_path):
    status, text, _ = ask(request("check", tmp_path, "kernel void k() { x; }"))
    assert status == Status.INVALID and ":1:19: error" in text
    assert ask(b"nonsense")[0] == ask(request("unknown", tmp_path))[0] == Status.FAILED
    assert ask(request("check", tmp_path, "kernel void k() {}"))[0] == Status.DONE


def test_it_parses_a_program_once_and_shares_its_cache_with_python(tmp_path, monkeypatch):
    parsed, link = [], translation.link
    monkeypatch.setattr(translation, "link", lambda *a, **k: parsed.append(a) or link(*a, **k))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.h").write_text(f"#define N 7 // {tmp_path}")
    facts = Facts(ranged=False, small_ids=True, disjoint=True, short_buffers=True)
    answer(request("check", tmp_path))
    for kernel in ("other", "k"):
        answer(request("compile", tmp_path, kernel=kernel, facts=facts))
    x = zeros(2)
    cl2cuda.build(SOURCE, "-I .", "cpu").k(2, None, x)
    assert (x.tolist(), len(parsed)) == ([7, 7], 1)
