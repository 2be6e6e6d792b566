"""An engine's threads share items, keep their order, and stop at an error."""

import threading

import pytest

from shiftalign.runtime.engine import Engine


def test_all_threads_work_at_once_and_results_keep_their_order():
    barrier = threading.Barrier(3, timeout=60)

    def square(number):
        barrier.wait()
        return number**2

    assert Engine(threads=3).map(square, range(30)) == [number**2 for number in range(30)]


@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_an_error_in_any_thread_is_raised(fails_in_caller):
    barrier, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(number):
        barrier.wait()
        if (threading.current_thread() is caller) == fails_in_caller:
            raise ValueError("no good")

    with pytest.raises(ValueError, match="no good"):
        Engine(threads=2).map(work, range(2))
