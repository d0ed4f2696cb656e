"""Work goes to a process of its own, and its result or its error comes back.

A kernel that writes outside its buffers, or a faulty OpenCL driver, ends only that process, and the
user gets a message. It inherits no threads and no GPU context, and it stays for further work, so
that it builds each program once.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar

from ..language.errors import LaunchError
from ..runtime.program import BuildWarning

T = TypeVar("T")

OUTPUT, ERRORS = 1, 2

_KILLED = "the run was killed, perhaps as its buffers do not fit in memory"


class Process:
    """What it prints on the streams in `mute` is dropped. Its environment lacks `unset`."""

    def __init__(
        self, *, mute: Sequence[int] = (), unset: Sequence[str] = (), seconds: float | None = None
    ) -> None:
        self._settings, self._seconds = (mute, unset), seconds
        self._running: tuple[BaseProcess, Connection] | None = None

    def call(self, work: Callable[[], T], on_crash: str) -> T:
        """After a failure, which may have spoilt a GPU's context, the next call starts afresh."""
        worker, connection = self._running = self._running or self._start()
        try:
            connection.send(work)
            if not connection.poll(self._seconds):
                raise LaunchError(f"stopped after {self._seconds:g} s; --timeout allows more")
            result: T | Exception = connection.recv()
            if isinstance(result, Exception):
                raise result
        except BaseException as error:
            if crashed := isinstance(error, EOFError | ConnectionError):
                worker.join()
            self.stop()
            if not crashed:
                raise
            killed = sys.platform != "win32" and worker.exitcode == -signal.SIGKILL
            raise LaunchError(_KILLED if killed else on_crash) from None
        return result

    def stop(self, *, wait: bool = False) -> None:
        """With `wait`, what its kernels printed comes before what the caller prints next."""
        running, self._running = self._running, None
        if running:
            worker, connection = running
            if not wait:
                worker.kill()
                worker.join()
            connection.close()
            worker.join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        own, other = context.Pipe()
        worker = context.Process(target=_serve, args=(other, *self._settings), daemon=True)
        with other:
            worker.start()
        return worker, own


def _serve(connection: Connection, mute: Sequence[int], unset: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent kills us if it is interrupted
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("ignore", BuildWarning)  # the outcome has them, as diagnostics
    warnings.formatwarning = lambda message, *_, **__: f"cl2cuda: warning: {message}\n"
    for name in unset:
        os.environ.pop(name, None)
    for stream in mute:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with suppress(EOFError):
        while work := connection.recv():
            try:
                connection.send(work())
            except Exception as error:
                error.add_note(traceback.format_exc())
                connection.send(error)


def _end_with_parent() -> None:
    """A kernel that never ends must not outlive a command that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
