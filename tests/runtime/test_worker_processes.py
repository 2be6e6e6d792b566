"""Calls give the same result whether another process makes them or not."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from shiftalign.runtime.worker_processes import WorkerProcesses


@pytest.fixture
def ready():
    with closing(WorkerProcesses()) as process:
        process.start_one(int)
        for _ in range(6000):
            if process.call(os.getpid) != os.getpid():
                break
            time.sleep(0.01)
        assert process.call(os.getppid) == os.getpid()
        yield process


def test_each_thread_gets_its_own_answer(ready):
    texts = [str(digit) * 400_000 * digit for digit in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: ready.call(str.upper, text), texts)) == texts
    assert ready.call(os.getpid) != os.getpid()


def test_an_error_is_raised_here_and_later_calls_work(ready):
    with pytest.raises(ValueError, match="'x'"):
        ready.call(int, "x")
    assert ready.call(int, "7") == 7


def test_closing_ends_the_process(ready):
    ready.close()
    assert ready._started[0].returncode is not None
    assert ready.call(os.getpid) == os.getpid()


def test_calls_are_made_here_if_no_process_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with closing(WorkerProcesses()) as process:
        process.start_one(int)
        assert process.call(os.getpid) == os.getpid()
