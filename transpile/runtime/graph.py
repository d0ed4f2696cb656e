"""A sequence of launches that is recorded once and replayed at the cost of one.

    with cl2cuda.Graph() as step:
        blur(size, None, a, b)
        blur(size, None, b, a)
    for _ in range(1000):
        step.replay()

On a GPU it becomes a CUDA graph. A few replays run launch by launch instead, for the tuners to time
them, and the graph is captured again when a tuner has chosen other code.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, Self

from ..language.errors import LaunchError
from . import tensors
from .device import ArrayArgument, Code
from .image import Image
from .launching import Launch
from .memory import Borrowed, memory_of
from .staging import in_place
from .tuner import Tuner

recordings: dict[int, Graph] = {}  # by thread


class Graph:
    """Records the launches that this thread makes in a `with` block, and does not run them.

    Sizes and values are fixed. The arrays are kept alive, and each replay sees what they then hold.
    """

    def __init__(self) -> None:
        self._complete = False
        self._launches: list[Launch] = []
        self._foreign: dict[int, ArrayArgument] = {}  # arrays whose library has streams of its own
        self._images: dict[Image, object] = {}  # with the pixels that its launches use
        self._codes: list[Code] = []
        self._tuners: Counter[Tuner] = Counter()  # the launches of each that is still choosing
        self._replay: Callable[[], object] | None = None

    def __len__(self) -> int:
        return len(self._launches)

    def __enter__(self) -> Self:
        if self._complete or self._launches or threading.get_ident() in recordings:
            raise LaunchError("a graph is recorded once, and not inside another")
        recordings[threading.get_ident()] = self
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        del recordings[threading.get_ident()]
        self._complete = error is None

    def add(self, launch: Launch, values: Sequence[Any] = ()) -> None:
        """A kernel calls this while the graph records."""
        device = launch.modules.device
        if self._launches and device is not self._launches[0].modules.device:
            raise LaunchError(f"the graph is on {self._launches[0].modules.device}, not {device}")
        if any(isinstance(v.pixels if isinstance(v, Image) else v, Borrowed) for v in values):
            raise LaunchError("a graph cannot keep an array that is only borrowed")
        for buffer in launch.buffers:
            if buffer.memory.nbytes and not in_place(buffer, device):
                raise LaunchError(
                    f"'{buffer.parameter.name}' must be on {device} and aligned, to be part of a "
                    "graph; device.upload() makes such a copy"
                )
            key = id(buffer.memory.owner)
            foreign = not isinstance(buffer.memory.owner, device.native.type)
            if foreign and (buffer.parameter.writes or key not in self._foreign):
                self._foreign[key] = buffer
        for image in values:
            if isinstance(image, Image):
                self._images.setdefault(image, image.pixels)
        self._launches.append(launch)

    def replay(self) -> None:
        """Runs the launches in order. On a GPU it returns at once, as a launch does."""
        if not self._complete:
            raise LaunchError("the graph's recording did not finish, so it cannot be replayed")
        if self._images and any(i.pixels is not pixels for i, pixels in self._images.items()):
            raise LaunchError("an image has since been used on another device; record a new graph")
        if (outer := recordings.get(threading.get_ident())) is not None:
            for launch in self._launches:
                outer.add(launch)
            outer._images = self._images | outer._images
            return
        if not self._launches:
            return
        device = self._launches[0].modules.device
        self._look_at_arrays()
        with device.using([*self._foreign.values()]) as stream:
            if stream is not None or device.is_capturing():  # they join the caller's CUDA graph
                for launch in self._launches:
                    launch.starter(launch.tuner.code(launch.facts), stream)()
            elif self._replay and all(tuner.rest >= n for tuner, n in self._tuners.items()):
                for tuner, launches in self._tuners.items():
                    tuner.rest -= launches
                self._replay()
            else:
                for launch in self._launches:
                    launch.run()
                self._capture()

    def _look_at_arrays(self) -> None:
        for buffer in self._foreign.values():
            now = memory_of(buffer.memory.owner)
            if (now.address, now.nbytes) != (buffer.memory.address, buffer.nbytes):
                raise LaunchError(
                    f"'{buffer.parameter.name}' has been resized or moved; record a new graph"
                )
            buffer.memory = now  # for its stream
            if buffer.parameter.writes and tensors.is_tensor(buffer.memory.owner):
                tensors.mark_written(buffer.memory.owner)

    def _capture(self) -> None:
        pairs = [(launch, launch.tuner.code(launch.facts)) for launch in self._launches]
        self._tuners = Counter(
            launch.tuner
            for launch, code in pairs
            if not (code in launch.tuner.winners or launch.tuner.is_idle)
        )
        if (codes := [code for _, code in pairs]) != self._codes:
            self._replay = self._launches[0].modules.device.capture(
                lambda stream: [launch.starter(code, stream) for launch, code in pairs]
            )
            self._codes = codes
