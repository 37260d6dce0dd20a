import _thread
import threading
import time

import pytest

from parsimon.threads import checkpoint, parallel_map


def until_stopped(stopped):
    """Work on until told to stop. The count only ends a test that has failed."""
    try:
        for _ in range(3000):
            checkpoint()
            time.sleep(0.01)
    except KeyboardInterrupt:
        stopped.append(threading.current_thread())
        raise


def test_results_come_in_the_order_of_the_items():
    assert parallel_map(lambda item: item * 2, range(50), 3) == list(range(0, 100, 2))


def test_an_interrupt_is_heard_though_it_does_not_wake_the_waiting_thread():
    """As on Windows, or when the signal arrives just before the wait begins."""
    stopped, together = [], threading.Barrier(2)

    def work(item):
        together.wait()
        if item:
            time.sleep(0.05)
            _thread.interrupt_main()
        until_stopped(stopped)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(work, [0, 1], 2)
    assert len(stopped) == 2


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_stops_the_other_calls(failing):
    stopped, together = [], threading.Barrier(2)

    def work(item):
        together.wait()
        if item == failing:
            raise ValueError("the first error")
        until_stopped(stopped)

    with pytest.raises(ValueError, match="the first error"):
        parallel_map(work, [0, 1], 2)
    assert len(stopped) == 1
