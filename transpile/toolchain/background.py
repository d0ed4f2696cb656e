"""Compiles modules while the caller goes on: a `Job` goes in, and later holds its module.

The work is done by a few processes of `worker.py`, each fed by a thread that mostly sleeps.
Translating in a thread would hold the GIL, for which each of the caller's launches would then wait
5 ms; and a process that ends while one of its threads is in NVRTC can crash.

They end with the caller. Only `overdue` jobs are then left to one more, which fills the cache.
"""

from __future__ import annotations

import _thread
import atexit
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache

from ..launch import encoding
from ..launch.plan import Module
from ..launch.tuning import RIVALS
from ..launch.wire import WORD, Reader, Writer
from . import cache as disk
from .recipe import Recipe

IDLE_SECONDS = 30  # then a process gives its memory back
ENDING_SECONDS = 0.05  # that a process gets to stop its C compiler, before it is killed

_SCRIPT = (  # replies go to the socket that requests come from
    "import os, sys; sys.path[:] = sys.argv[2:]; "
    "from cl2cuda.toolchain.worker import main; "
    "os.path.isfile(0) or os.dup2(0, 1); main(int(sys.argv[1]))"
)
_FLAGS = {"ignore_environment": "-E", "no_user_site": "-s", "dont_write_bytecode": "-B"}
_SETTINGS = ("CL2CUDA_", "CC", "PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "XDG_CACHE_HOME", "TMPDIR")


@dataclass(eq=False)
class Job:
    architecture: int  # as in `worker.py`
    request: object  # the fields of its "build" request
    on_end: Callable[[Job], object]  # called on another thread
    start: float = 0  # on the monotonic clock; until then it waits, and can be withdrawn
    name: str = ""  # of its module, which the cache may have
    overdue: bool = False  # an earlier process has ended without it, and so would every later one
    module: Module | None = None  # stays None if it failed
    ended: bool = False
    process: int = field(default_factory=os.getpid)

    @property
    def is_lost(self) -> bool:
        """It was left behind in the parent of a fork."""
        return not self.ended and self.process != os.getpid()


@cache
def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max", "rb") as file:
        quota, period = map(int, file.read().split())  # of a container
        cores = min(cores, -(-quota // period))
    return cores - 1


def is_free() -> bool:
    """Whether work that may never be needed would be in nobody's way."""
    return spare_cores() >= RIVALS and not _pool.jobs


def submit(job: Job) -> None:
    with _pool.changed:
        _pool.jobs.append(job)
        if len(_pool.jobs) > _pool.idle:
            _pool.add_thread(job.architecture)
        if not _pool.threads:
            _pool.jobs.pop().ended = True
        _pool.changed.notify_all()


def withdraw(job: Job) -> bool:
    """False if it has started."""
    with _pool.changed:
        if waiting := job in _pool.jobs:
            _pool.jobs.remove(job)
        return waiting


def wait(job: Job) -> None:
    with _pool.changed:
        job.start = -1  # before all that nobody waits for
        _pool.changed.notify_all()
        _pool.changed.wait_for(lambda: job.ended or _pool.closed)


def start_early(architecture: int) -> None:
    """A process takes longer to start than to compile, so free cores start it ahead."""
    with _pool.changed:
        for _ in range((RIVALS if architecture else 1) - _pool.threads if is_free() else 0):
            _pool.add_thread(architecture, early=True)


def check_early(recipe: Recipe) -> None:
    """Idle processes check a new program while the caller does, to start on its rivals sooner.

    Not one with includes, which may be huge.
    """
    idle = _pool.idle == RIVALS and is_free() and _pool.architecture
    if idle and isinstance(recipe.source, str) and "#include" not in recipe.source:
        for _ in range(0 if disk.fetch(recipe.key) else RIVALS):
            submit(Job(_pool.architecture, (replace(recipe, files={}), None, 0, ""), id))


def _start(architecture: int, requests: int) -> subprocess.Popen[bytes]:
    """Raises `OSError` where there is no Python to start, as in a frozen application."""
    is_python = os.path.basename(sys.executable or "").lower().startswith("python")
    if os.name != "posix" or not is_python:
        raise OSError("no interpreter")
    flags = [flag for name, flag in _FLAGS.items() if getattr(sys.flags, name)]
    return subprocess.Popen(
        [sys.executable, *flags, "-c", _SCRIPT, str(architecture), *map(str, sys.path)],
        stdin=requests,
        stdout=subprocess.DEVNULL,  # a `sitecustomize` may print
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the caller
    )


def _framed(*fields: str | bytes) -> bytes:
    out = Writer()
    out.strings(*fields)
    return len(out.message).to_bytes(WORD, "little") + out.message


def _request(job: Job) -> bytes:
    return _framed("build", pickle.dumps((job.architecture, job.request)))


class _Worker:
    def __init__(self, architecture: int) -> None:
        self.settings, self.runs_cc = _settings(), False
        with _starting:
            self.socket, theirs = socket.socketpair()
            self.socket.settimeout(None)
            with theirs, ExitStack() as on_failure:
                on_failure.enter_context(self.socket)
                self.process = _start(architecture, theirs.fileno())
                on_failure.pop_all()
            _pool.workers.add(self)

    def build(self, job: Job) -> Module | None:
        self.runs_cc |= not job.architecture
        self.socket.sendall(_request(job), getattr(socket, "MSG_NOSIGNAL", 0))
        reply = Reader(self._read(int.from_bytes(self._read(WORD), "little")))
        status, _text = reply.word(), reply.text()
        return None if status else encoding.decode_module(reply.data())

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := self.socket.recv(size - len(data), socket.MSG_WAITALL)):
            data += more
        return data

    def hang_up(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        if not self.runs_cc:
            self.process.kill()

    def stop(self) -> None:
        self.hang_up()
        try:
            self.process.wait(ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.socket.close()
        _pool.workers.discard(self)


class _Pool:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.jobs: list[Job] = []
        self.running: set[Job] = set()
        self.workers: set[_Worker] = set()
        self.threads = self.idle = 0
        self.architecture = 0  # of the latest thread
        self.closed = False

    def add_thread(self, architecture: int, *, early: bool = False) -> None:
        if self.threads < max(1, min(RIVALS, spare_cores())) and not self.closed:
            with suppress(RuntimeError):  # no more threads can start
                _thread.start_new_thread(self._serve, (architecture, early))  # `Thread` would wait
                self.architecture = architecture
                self.threads += 1
                self.idle += 1

    def _serve(self, architecture: int, early: bool) -> None:
        worker = None
        with suppress(Exception):
            worker = _Worker(architecture) if early else None
        while job := self._next_job():
            with suppress(Exception):  # whatever went wrong, the job must end
                if worker and (worker.settings != _settings() or worker.process.poll() is not None):
                    worker.stop()
                    worker = None
                if job.name and (found := disk.fetch(job.name)):
                    job.module = encoding.decode_module(found)
                else:
                    worker = worker or _Worker(job.architecture)
                    job.module = worker.build(job)
            with self.changed:
                self.idle += 1
                self.running.remove(job)
                job.ended = True
                self.changed.notify_all()
            if not self.closed:
                with suppress(Exception):  # others count on this thread
                    job.on_end(job)
            del job
        if worker:
            worker.stop()

    def _next_job(self) -> Job | None:
        with self.changed:
            limit = time.monotonic() + IDLE_SECONDS
            while not self.closed and ((now := time.monotonic()) < limit or self.jobs):
                job = min(self.jobs, key=lambda job: job.start, default=None)
                if job and job.start <= now:
                    self.jobs.remove(job)
                    self.running.add(job)
                    self.idle -= 1
                    return job
                wait = (job.start if job else limit) - now
                del job
                self.changed.wait(wait)
            self.threads -= 1
            self.idle -= 1
            return None


def _settings() -> dict[str, str]:
    """The variables that a process reads when it starts."""
    return {name: text for name, text in os.environ.copy().items() if name.startswith(_SETTINGS)}


@atexit.register
def _close() -> None:
    _pool.closed = True
    overdue = [job for job in [*_pool.jobs, *_pool.running] if job.overdue]
    workers = list(_pool.workers)
    for worker in workers:
        worker.hang_up()
    for worker in workers:
        worker.stop()
    if overdue:
        with suppress(OSError), tempfile.TemporaryFile() as requests:
            requests.writelines([_framed("linger"), *map(_request, overdue)])
            requests.seek(0)
            _start(0, requests.fileno()).returncode = 0  # nobody will wait for it


def _leave_to_parent() -> None:
    global _pool
    _starting.release()
    for worker in _pool.workers:
        worker.socket.close()
        worker.process.returncode = 0  # it is not this process's child
    _pool = _Pool()


_pool = _Pool()
_starting = threading.Lock()  # `Popen` waits for a pipe to close, which a forked child would hold
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_leave_to_parent,
    )
