"""Measures in another process, so that a crash or a hang costs one figure and not the run."""

from __future__ import annotations

import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from .results import Figure

Item = TypeVar("Item")


def attempt(measure: Callable[[], Figure]) -> Figure:
    try:
        return measure()
    except Exception as error:  # whatever an implementation raises is that figure's result
        return Figure(error=f"{type(error).__name__}: {error}".strip()[:1000])


def each(jobs: Sequence[Callable[[], Figure]]) -> Iterator[Figure]:
    return map(attempt, jobs)


def supervised(
    work: Callable[[Sequence[Item]], Iterable[Figure]],
    items: Sequence[Item],
    patience: float,
    environment: Mapping[str, str],
) -> Iterator[Figure]:
    """The figure that `work` gives for each item. If it stops early, a new process goes on."""
    context, done = multiprocessing.get_context("spawn"), 0
    while done < len(items):
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=_serve, args=(work, items[done:], theirs), daemon=True)
        before = dict(os.environ)
        os.environ.update(environment)  # libraries read it as they load
        try:
            worker.start()
        finally:
            os.environ.clear()
            os.environ.update(before)
        theirs.close()
        try:
            for figure in _received(ours, patience):
                if done < len(items):
                    done += 1
                    yield figure
        finally:
            worker.kill()
            worker.join()


def _received(pipe: Connection, patience: float) -> Iterator[Figure]:
    try:
        while pipe.poll(patience):
            if (figure := pipe.recv()) is None:
                return
            yield figure
        yield Figure(error=f"no result after {patience:g} seconds")
    except EOFError:
        yield Figure(error="the process crashed")


def _serve(
    work: Callable[[Sequence[Any]], Iterable[Figure]], items: Sequence[Any], pipe: Connection
) -> None:
    warnings.simplefilter("ignore")  # pyopencl warns of any compiler output
    for figure in work(items):
        pipe.send(figure)
    pipe.send(None)
