"""The processes that compile while their caller goes on."""

import threading
import time
from unittest.mock import Mock

import pytest

from cl2cuda.toolchain import background
from cl2cuda.toolchain.background import Job
from support import run_python


@pytest.fixture
def built(monkeypatch):
    """The requests that a pool of one thread has served. Each waits for its event, if it is one."""
    requests = []

    class Worker:
        def __init__(self, architecture):
            self.settings, self.process = background._settings(), Mock(poll=lambda: None)

        def build(self, job):
            if isinstance(job.request, threading.Event):
                job.request.wait(60)
            requests.append(job.request)

        def stop(self):
            pass

    monkeypatch.setattr(background, "_pool", pool := background._Pool())
    monkeypatch.setattr(background, "spare_cores", lambda: 1)
    monkeypatch.setattr(background, "_Worker", Worker)
    yield requests
    with pool.changed:
        pool.closed = True
        pool.changed.notify_all()


def test_a_job_that_is_awaited_passes_the_others(built):
    busy, awaited = threading.Event(), Job(0, "awaited", id)
    for job in (Job(0, busy, id), Job(0, "other", id), awaited):
        background.submit(job)
    (waiter := threading.Thread(target=background.wait, args=[awaited])).start()
    while awaited.start >= 0:
        time.sleep(0.01)
    busy.set()
    waiter.join()
    assert next(request for request in built if request is not busy) == "awaited"


def test_a_fault_after_one_job_leaves_a_thread_for_the_next(built):
    for job in (Job(0, "first", lambda job: 1 / 0), Job(0, "second", id)):
        background.submit(job)
        background.wait(job)
    assert built == ["first", "second"]


FORKING = """
import os, threading, time
from cl2cuda.toolchain import background

pipe, piped = os.pipe, threading.Event()
hold, release = pipe()
os.pipe = lambda: (pipe(), piped.set(), time.sleep(0.2))[0]  # the one in `Popen`
background.submit(job := background.Job(0, None, id))
piped.wait()
if not os.fork():
    os.close(release)
    os.read(hold, 1)
    os._exit(0)
background.wait(job)
"""


@pytest.mark.slow
def test_a_child_that_is_forked_while_a_process_starts_holds_up_no_job():
    assert run_python(FORKING) == ""


COMPILING = """
from cl2cuda.toolchain import background
from cl2cuda.toolchain.recipe import Recipe

job = background.Job(0, (Recipe("kernel void k() {}", "", None), None, 0, ""), id)
background.submit(job)
background.wait(job)
assert job.module
"""


@pytest.mark.slow
def test_what_python_prints_as_it_starts_spoils_no_reply(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('welcome')")
    assert run_python(COMPILING, PYTHONPATH=tmp_path, PYTHONUNBUFFERED=1) == "welcome\n"
