"""Chooses a kernel's code by measurement, for the launches that share some facts.

It starts with the safe candidate. Once the kernel has run enough, a contest begins: rivals are
compiled in the background, for the values that have not been seen to change, and race in heats
(`launch/tuning.py`). The winner goes to the cache. It may have values built in; launches with other
values then get a contest of their own. `icd/library/tuner.c` does the same for the platform.

A tuner attends few launches: it says in `rest` how many may pass before the next.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod

from ..language.errors import Error
from ..launch import tuning
from ..launch.choice import FIRST, UNTUNED
from ..launch.facts import Facts
from ..launch.plan import Module
from ..launch.signature import Kind, Signature
from ..launch.sizes import Triple
from ..toolchain import background
from ..toolchain.background import Job
from .device import Code, Reading
from .modules import Modules

Starter = Callable[[Code], Callable[[], object]]
"""Makes a launch ready for some code, and gives what starts it."""


@dataclass(slots=True)
class _Heat:
    runners: list[Code]
    like: tuple[Facts, Triple] | None  # of the launches that it takes, until it takes any
    length: int
    skipped: int = 0
    readings: list[tuple[Reading, int]] = field(default_factory=list)  # with the work-items
    times: list[float] = field(default_factory=list)


@dataclass(slots=True)
class _Contest:
    champion: Code | None  # None while that is the first code
    jobs: list[Job]
    rivals: list[Code] = field(default_factory=list)  # that have not raced yet
    heat: _Heat | None = None
    complete: bool = True  # no job has failed


class Tuner:
    def __init__(self, modules: Modules, kernel: Signature, facts: Facts) -> None:
        self._modules, self._kernel, self._facts = modules, kernel, facts
        self._loaded: dict[Code, Module] = {}  # losers stay too: a user's CUDA graph may hold one
        self._attending = threading.Lock()
        self._first: Code | None = None
        self._successor: Job | None = None  # of a first that is quick
        self._recalled = False  # the first came from the cache
        self._stays_quick = False  # its successor cannot be had
        self._contest: _Contest | None = None
        self._steady: Facts | None = None  # with the values that have not changed
        self._reading: Reading | None = None
        self._launches = self._restarts = self._granted = self.rest = 0
        self._seconds = self._quick_seconds = 0.0  # of a recent launch
        self._began = 0.0  # when quick code first ran
        self.winners: list[Code] = []
        if modules.choice != FIRST:
            self.winners.append(self._load(modules.module(kernel.name, facts, modules.choice)))
            return
        while found := modules.winner(kernel.name, facts, len(self.winners)):
            self.winners.append(self._load(found))

    @property
    def codes(self) -> list[Code]:
        """A launch takes the first whose values it has."""
        champion = self._contest and self._contest.champion
        return [code for code in (*self.winners, champion, self._first) if code]

    @property
    def is_idle(self) -> bool:
        """Its launches have proved too short to tune."""
        busy = self._contest or (self._first and self._first.entry.quick)
        return not busy and 0 < self._seconds < tuning.SHORTEST_SECONDS

    def code(self, facts: Facts, items: int = 0, *, hurry: bool = True) -> Code:
        """For a launch of which `facts` are true. Only in a `hurry` may it be quick code."""
        if not hurry and self._first and self._first.entry.quick:
            self._succeed(self._lasting_module())
        for code in self.codes:
            if facts.has_values_of(code.entry.guards):
                return code
        with self._modules.lock:
            self._first = self._first or self._load(self._first_module(facts, items, hurry))
        return self._first

    def launch(self, facts: Facts, size: Triple, starter: Starter) -> None:
        """Runs a launch once, with the code in use or with a rival."""
        code = self.code(facts)
        if code in self.winners or self.rest > 0 or not self._attending.acquire(blocking=False):
            self.rest = max(self.rest - 1, 0)
            starter(code)()
            return
        try:
            self._launches += self._granted + 1
            self._observe(facts)
            if code.entry.quick and self._stays_quick:
                starter(code)()
            elif code.entry.quick:
                self._launch_quick(code, starter)
            else:
                self._advance(facts, size)
                self._launch_timed(facts, size, starter)
            self.rest = self._granted = self._rest()
            if any(job.ended for job in self._jobs):
                self.rest = 0
        finally:
            self._attending.release()

    # The first code

    def _first_module(self, facts: Facts, items: int, hurry: bool) -> Module:
        modules, name = self._modules, self._kernel.name
        if not hurry and modules.device.gpu is None:
            return self._lasting_module()
        for choice in (UNTUNED, FIRST):
            if found := modules.cached(name, self._facts, choice):
                self._recalled = True
                return found
        # A large launch is likely to be repeated, and idle cores can have its rivals ready by then.
        background.start_early(modules.device.architecture)
        large = items >= tuning.EAGER_ITEMS and not self._kernel.costly
        if large and modules.device.gpu is not None and background.is_free():
            self._observe(facts)
            self._open_contest()
        return modules.module(name, self._facts, FIRST)

    def _lasting_module(self) -> Module:
        return self._modules.module(self._kernel.name, self._facts, UNTUNED)

    def _launch_quick(self, quick: Code, starter: Starter) -> None:
        """Its successor is not compiled for a single short launch."""
        job = self._successor
        if not job or job.is_lost:
            start = time.monotonic() + tuning.QUICK_SECONDS if self._launches == 1 else 0
            job = self._successor = self._job(self._facts, UNTUNED, start)
            job.overdue = self._recalled and not self._kernel.costly
        self._began = self._began or time.monotonic()
        age = time.monotonic() - self._began
        if tuning.awaits_successor(self._kernel, self._launches, self._quick_seconds, age):
            background.wait(job)
        if job.ended and self._first is quick:
            with suppress(Error):  # tuning fails no launch
                self._succeed(job.module or self._lasting_module())
            self._stays_quick = self._first is quick
        self._quick_seconds = self._modules.device.timed(starter(self._first or quick))() or 0
        settled = self._stays_quick or self._first is not quick
        if settled or (self._launches == 1 and background.withdraw(job)):
            self._successor = None

    def _succeed(self, module: Module) -> None:
        if (quick := self._first) and quick.entry.quick:
            self._first = self._load(module)
            quick.hand_over(self._first)

    # Contests

    def _observe(self, facts: Facts) -> None:
        own = replace(self._facts, constants=facts.constants, aligned=facts.aligned)
        self._steady = (self._steady or own).with_common_values(own)

    def _open_contest(self) -> None:
        assert self._steady
        contests, name = self._modules.contests, self._kernel.name
        contests[name] += 1
        last = len(self.winners) + self._restarts + 1 >= tuning.MOST_WINNERS
        facts, start = self._facts if last else self._steady, time.monotonic()
        ranks = range(1, 1 + tuning.RIVALS) if contests[name] <= tuning.MOST_CONTESTS else ()
        jobs = [self._job(facts, rank, start) for rank in ranks]
        self._contest = _Contest(None, jobs, complete=bool(jobs))

    def _advance(self, facts: Facts, size: Triple) -> None:
        """Takes in what has been timed or compiled since the last launch that it attended."""
        if self._reading and (seconds := self._reading()) is not None:
            self._seconds, self._reading = seconds, None
        if not self._contest:
            grouping = self._modules.device.grouping
            if not tuning.is_worth_rivals(self._kernel, grouping, self._launches, self._seconds):
                return
            self._open_contest()
        contest = self._contest
        assert contest and self._first and self._steady
        for job in [job for job in contest.jobs if job.ended or job.is_lost]:
            contest.jobs.remove(job)
            contest.complete &= job.module is not None
            with suppress(Error):  # tuning fails no launch
                if job.module and job.module.entries and self._fits(code := self._load(job.module)):
                    contest.rivals.append(code)
        if contest.heat:
            self._judge(contest, contest.heat)
        champion = contest.champion or self._first
        entered = (champion, *contest.rivals, *(contest.heat.runners if contest.heat else ()))
        if not all(self._steady.has_values_of(code.entry.guards) for code in entered):
            for job in contest.jobs:
                background.withdraw(job)
            self._restarts += 1
            self._open_contest()
        elif contest.rivals and not contest.heat:
            runners, contest.rivals = [champion, *contest.rivals], []
            contest.heat = _Heat(runners, (facts, size), tuning.heat_length(0, len(runners), True))
        elif not (contest.heat or contest.jobs):
            self._crown(champion, keep=contest.complete)

    def _fits(self, rival: Code) -> bool:
        """Whether it can start every launch that the first code can."""
        assert self._first
        size = self._facts.local_size
        dynamic = any(own.kind == Kind.LOCAL for own in self._kernel.parameters)
        if dynamic and rival.local_bytes > self._first.local_bytes:
            return False
        return rival.max_group_size >= (prod(size) if size else self._first.max_group_size)

    def _judge(self, contest: _Contest, heat: _Heat) -> None:
        for reading, items in heat.readings[len(heat.times) :]:
            if (seconds := reading()) is None:
                return
            heat.times.append(seconds / items)
        if len(heat.times) < heat.length:
            return
        if (winner := tuning.verdict(heat.times, len(heat.runners))) is None:
            heat.length = tuning.heat_length(heat.length, len(heat.runners), True)
        else:
            contest.champion, contest.heat = heat.runners[winner], None

    def _crown(self, winner: Code, *, keep: bool) -> None:
        if keep:
            place, module = len(self.winners), self._loaded[winner]
            self._modules.keep_winner(self._kernel.name, self._facts, place, module)
        self.winners.append(winner)
        self._contest, self._launches = None, 0

    def _launch_timed(self, facts: Facts, size: Triple, starter: Starter) -> None:
        timed, heat = self._modules.device.timed, self._contest and self._contest.heat
        if heat and len(heat.readings) < heat.length:
            heat.skipped = heat.skipped + 1 if heat.like not in (None, (facts, size)) else 0
            if heat.skipped > tuning.PATIENCE:
                heat.like, heat.skipped = None, 0
                heat.length = tuning.heat_length(0, len(heat.runners), False)
            if not heat.skipped:
                runner = heat.runners[tuning.runner_of(len(heat.readings), len(heat.runners))]
                heat.readings.append((timed(starter(runner)), prod(size)))
                return
        start = starter(self.code(facts))
        if self._contest or self._reading or self._launches <= 1:  # the first one loads its code
            start()
        else:
            self._reading = timed(start)

    def _rest(self) -> int:
        if heat := self._contest and self._contest.heat:
            return 0 if len(heat.readings) < heat.length else 1
        return self._launches // 3

    # Jobs

    @property
    def _jobs(self) -> list[Job]:
        jobs = self._contest.jobs if self._contest else []
        return [*jobs, self._successor] if self._successor else jobs

    def _job(self, facts: Facts, choice: int, start: float) -> Job:
        on_end = partial(_tell, weakref.ref(self), choice)
        return self._modules.module_later(self._kernel.name, facts, choice, on_end, start)

    def _load(self, module: Module) -> Code:
        code = self._modules.load(self._kernel.name, module)
        self._loaded[code] = module
        return code


def _tell(owner: Callable[[], Tuner | None], choice: int, job: Job) -> None:
    """A successor is loaded at once, since it can take over in the middle of a long launch."""
    if tuner := owner():
        if choice == UNTUNED and job.module:
            with suppress(Error):
                tuner._succeed(job.module)
        tuner.rest = 0
