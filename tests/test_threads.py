import _thread
import threading
import time

import pytest

from parsimon import threads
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


def when_waiting(monkeypatch):
    """An event that is set while the main thread, having started the others, waits for them."""
    waiting, wait = threading.Event(), threads.wait

    def announced(*arguments):
        waiting.set()
        try:
            return wait(*arguments)
        finally:
            waiting.clear()

    monkeypatch.setattr(threads, "wait", announced)
    return waiting


def test_results_come_in_the_order_of_the_items():
    assert parallel_map(lambda item: item * 2, range(50), 3) == list(range(0, 100, 2))


def test_an_interrupt_is_heard_though_it_does_not_wake_the_waiting_thread(monkeypatch):
    """As on Windows, or when the signal arrives just before the wait begins."""
    stopped, together, waiting = [], threading.Barrier(2), when_waiting(monkeypatch)

    def work(item):
        together.wait()
        if item:
            waiting.wait(30)
            time.sleep(0.02)  # Let it fall asleep; the test holds either way.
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
