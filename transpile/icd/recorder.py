"""Makes a capture: the platform's offers go in, and a folder and a summary come out.

The recorder is a process beside the application, and neither its parent nor its child, so the
application's streams, signals and exit status stay its own. It finishes each addition before the
application goes on, so the capture is complete however that ends. library/capture.c connects once
for each message, which is one of `launch/wire.py` after a word that gives its length.

| Message | Its fields | The answer, in words |
| --- | --- | --- |
| "program" | the current folder, units | the index of its first kernel's tally, or none |
| "launch" | tally, number, sizes, arguments | the address and size of each memory to send |
| "exit" | the process | none |
"""

from __future__ import annotations

import mmap
import os
import select
import shutil
import signal
import socket
import struct
import tempfile
import traceback
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from ..language.errors import Error
from ..launch.signature import Signature
from ..launch.wire import WORD, Reader
from ..outputs.files import explained
from ..toolchain.builder import Builder
from ..toolchain.ported import FOLDER_VARIABLE
from ..toolchain.recipe import read_recipe
from .capture_folder import CaptureFolder
from .captured_launch import OfferedLaunch, TooLarge
from .captured_program import CapturedProgram, keep_program
from .source_parts import search_folders

VARIABLE = "CL2CUDA_RECORDER"  # the folder of the socket and the tallies
TOO_LARGE = "their data would pass the limit"

# Of each kernel in each configuration, a run keeps the first launches, then those of a new form.
FIRST_LAUNCHES, MOST_LAUNCHES = 2, 4
ALL_OFFERED = 64  # launches of a kernel; later ones are looked at ever more seldom
MOST_KERNELS = 1 << 16

_TALLY_WORDS = 3  # launches, nanoseconds, and the next launch to offer
_NEVER = 2**64 - 1
_LONGEST_FOLDER = 80  # the path of a socket has at most 107 bytes
_PATIENCE = 0.05  # seconds between looks at the application, where the system does not tell


@dataclass(slots=True)
class SeenKernel:
    program: CapturedProgram
    signature: Signature
    siblings: range  # the tallies of its program, if that has variables which kernels change
    forms: list[Hashable] = field(default_factory=list)  # of the launches that were kept
    launches: int = 0
    seconds: float = 0.0
    left_out: str = ""  # why a launch that was wanted was not kept


@dataclass(slots=True)
class Summary:
    programs: list[CapturedProgram] = field(default_factory=list)
    kernels: list[SeenKernel] = field(default_factory=list)
    lost_programs: dict[str, str] = field(default_factory=dict)  # why, by the first kernel's name


def start(root: Path, limit: int, command: Sequence[str], show: Callable[[Summary], None]) -> str:
    """Starts a recorder of this process and its children, and gives the value of `VARIABLE`.

    `limit` is for the bytes of data in the capture. The recorder calls `show` at the end.
    """
    with explained("find", "the current folder"):
        trees = search_folders(command)
    capture, application = CaptureFolder(root.absolute()), os.getpid()
    with explained("start the recorder in", scratch := tempfile.gettempdir()):
        fits = len(os.fsencode(scratch)) < _LONGEST_FOLDER
        folder = Path(tempfile.mkdtemp(prefix="cl2cuda-", dir=scratch if fits else "/tmp"))
        (folder / "tallies").write_bytes(bytes(MOST_KERNELS * _TALLY_WORDS * WORD))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(folder / "socket"))
            listener.listen(socket.SOMAXCONN)
            if not (child := os.fork()):
                os.setsid()  # so that what ends the application's group leaves us to finish
                if not os.fork():
                    _Recorder(capture, limit, folder, application, trees).serve(listener, show)
                os._exit(0)
    with suppress(ChildProcessError):  # SIGCHLD is ignored
        os.waitpid(child, 0)
    return str(folder)


class _Recorder:
    def __init__(
        self, capture: CaptureFolder, limit: int, folder: Path, application: int, trees: list[Path]
    ) -> None:
        self.capture, self.limit, self.folder = capture, limit, folder
        self.application, self.trees = application, trees
        self.summary = Summary()
        self.first_tallies: dict[str, int] = {}  # by the program's keys. Tally 0 stands for none.
        self.answers: dict[str, int] = {}  # the same, by the key of the program as it was built
        with (folder / "tallies").open("r+b") as file:
            self.tallies = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")

    def serve(self, listener: socket.socket, show: Callable[[Summary], None]) -> NoReturn:
        try:
            _let_go(listener.fileno())
            os.environ.pop(FOLDER_VARIABLE, None)  # it is the source that is captured
            os.chdir(self.folder)  # where no #include finds anything
            last_connection = self._record(listener)
            shutil.rmtree(self.folder, ignore_errors=True)
            for index, kernel in enumerate(self.summary.kernels, 1):
                kernel.launches = self.tallies[index * _TALLY_WORDS]
                kernel.seconds = self.tallies[index * _TALLY_WORDS + 1] * 1e-9
            show(self.summary)
            if last_connection:
                last_connection.close()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def _record(self, listener: socket.socket) -> socket.socket | None:
        """Returns once the application has ended, or with the connection on which it waits to."""
        try:
            endings, patience = [os.pidfd_open(self.application)], None
        except (OSError, AttributeError):  # before Linux 5.3, and in some containers
            endings, patience = [], _PATIENCE
        while True:
            ready = select.select([listener.fileno(), *endings], [], [], patience)[0]
            if set(ready) & set(endings) or (not ready and _has_ended(self.application)):
                return None
            if not ready:
                continue
            connection = listener.accept()[0]
            with suppress(ConnectionError):
                size = int.from_bytes(_receive(connection, WORD), "little")
                message = Reader(bytes(_receive(connection, size)))
                match message.text():
                    case "program":
                        connection.sendall(struct.pack("=Q", self._program(message)))
                    case "launch":
                        self._launch(message, connection)
                    case "exit" if message.word() == self.application:
                        return connection
            connection.close()

    def _program(self, message: Reader) -> int:
        folder, recipe = Path(message.text() or self.trees[0]), read_recipe(message)
        name = "a program"
        try:
            outline = Builder(recipe).outline
            if outline.key not in self.answers and outline.kernels:
                name = next(iter(outline.kernels))
                program = keep_program(self.capture, recipe, [*outline.kernels], folder, self.trees)
                first = len(self.summary.kernels) + 1
                own = range(first, first + len(outline.kernels))
                if own.stop > MOST_KERNELS:
                    raise Error(f"a run follows only {MOST_KERNELS:,} kernels")
                self.answers[outline.key] = self.first_tallies.setdefault(
                    repr(program.keys()), first
                )
                if self.answers[outline.key] == first:
                    self.summary.programs.append(program)
                    self.summary.kernels += [
                        SeenKernel(program, signature, own if outline.has_state else range(0))
                        for signature in outline.kernels.values()
                    ]
            return self.answers.get(outline.key, 0)
        except Exception as error:  # not even a fault of ours may cost the rest of the capture
            self.summary.lost_programs[name] = _reason(error)
            return 0

    def _launch(self, message: Reader, connection: socket.socket) -> None:
        def fetch(start: int, size: int) -> bytearray:
            connection.sendall(struct.pack("=2Q", start, size))
            return _receive(connection, size)

        index, number = message.words(2)
        kernel = self.summary.kernels[index - 1]
        # Half of the room is saved for the first launch of kernels that are yet to come.
        limit = self.limit // 2 if kernel.forms else self.limit
        try:
            if sum(self.tallies[sibling * _TALLY_WORDS] for sibling in kernel.siblings) > 1:
                raise Error("they start from program-scope variables that earlier launches changed")
            launch = OfferedLaunch(kernel.signature, message)
            is_wanted = len(kernel.forms) < FIRST_LAUNCHES or launch.form not in kernel.forms
            if is_wanted and len(kernel.forms) < MOST_LAUNCHES:
                if launch.size > limit:
                    raise TooLarge
                launch.keep(self.capture, kernel.program, fetch, limit)
                kernel.forms.append(launch.form)
        except TooLarge:
            kernel.left_out = TOO_LARGE
        except Exception as error:
            kernel.left_out = _reason(error)
        following = 2 * number if kernel.left_out else number + number // ALL_OFFERED
        is_full = len(kernel.forms) >= MOST_LAUNCHES
        self.tallies[index * _TALLY_WORDS + 2] = _NEVER if is_full else following


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Error | OSError) else repr(error)


def _receive(connection: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (received := connection.recv_into(rest)):
            raise ConnectionError("the program ended before its data was read")
        rest = rest[received:]
    return data


def _let_go(kept: int) -> None:
    """Closes the application's files, but standard error, so that their readers see them end."""
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError):  # the listing's own is closed by now
            if int(name) not in (kept, 2) and os.get_inheritable(int(name)):
                os.dup2(nothing := os.open(os.devnull, os.O_RDWR), int(name))
                os.close(nothing)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def _has_ended(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return True
