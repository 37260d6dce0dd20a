"""What a benchmark is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.exchange import Values

Check = Callable[[Values], Values]
"""From a contender's answer to its accuracy, as named figures."""


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    """The function that each adapter runs."""
    make: Callable[[int, bool], Values]
    """From a seed, and whether to shrink the workload, to the data."""
    checker: Callable[[Values], Check]
    peers: tuple[str, ...] = ()
    """The likeliest to win first, so that slow ones can be stopped early."""
    targets: dict[str, float] = field(default_factory=dict)
    """Bounds on the figures of `results.FIGURES`."""
    limit: float = 20.0
    """Seconds after which a peer is stopped, if that is enough to show the target."""
    patience: float = 2.0
    """Seconds before which a peer is not stopped merely for having lost."""
    required_gap: float | None = None
    one_thread: bool = True
    once: bool = False
    memory: bool = False


@dataclass(frozen=True)
class Suite:
    title: str
    description: str
    cases: list[Case]
    mean_target: float | None = None
    """For the geometric mean of the ratios that have a target."""
