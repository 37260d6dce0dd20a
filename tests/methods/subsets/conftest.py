import pytest

from parsimon.methods.subsets.clock import Clock


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    """Best subset plans by its time limit alone, so that a busy machine changes no result."""
    monkeypatch.setattr(Clock, "left", lambda clock: clock.run.share * clock.time_limit)
