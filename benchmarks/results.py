"""Stored measurements, and the figures and verdicts that follow from them.

A case's results map each contender's name to its entry, as `measure` gives it.
"""

import json
import os
import platform
import re
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from benchmarks.case import Case, Suite
from benchmarks.exchange import Values
from benchmarks.peers import OURS
from benchmarks.workers import CORES

FILE = Path(__file__).with_name("results.json")
SAME_RSS = 1e-9


class Figure(NamedTuple):
    wording: str
    higher_is_better: bool


FIGURES = {
    "ratio": Figure("{}x", True),
    "cost": Figure("{} times the peer's time", False),
    "seconds": Figure("{} s", False),
    "gap": Figure("gap {}", False),
    "share no worse": Figure("RSS no higher at {} of sizes", True),
    "sizes proven": Figure("{} sizes proven", True),
    "copies": Figure("{} copies of X", False),
    "gigabytes": Figure("{} GB", False),
}


class Ratio(NamedTuple):
    """A peer's time over ours."""

    value: float
    at_least: bool
    """The peer was stopped."""


def load() -> Values:
    return json.loads(FILE.read_text()) if FILE.exists() else {}


def save(results: Values) -> None:
    FILE.write_text(json.dumps(results, indent=1) + "\n")


def hardware() -> str:
    description = Path("/proc/cpuinfo")
    text = description.read_text() if description.exists() else ""
    names = re.findall(r"model name\s*: (.*)", text)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{names[0] if names else platform.machine()}, {CORES} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, NumPy {np.__version__}"
    )


def ratio(entries: Values, column: str = "every_core") -> Ratio | None:
    """To the fastest peer."""
    timings = {name: entry[column] for name, entry in entries.items() if column in entry}
    ours = timings.pop(OURS, None)
    if not ours or not timings:
        return None
    peer = min(timings, key=lambda name: timings[name]["seconds"])
    return Ratio(timings[peer]["seconds"] / ours["seconds"], timings[peer]["stopped"])


def share_no_worse(entries: Values, name: str) -> float | None:
    """The share of sizes at which no other contender found a lower RSS."""
    found = {key: entry.get("accuracy", {}).get("rss") for key, entry in entries.items()}
    own = found.pop(name, None)
    others = [rss for rss in found.values() if rss]
    if not own or not others:
        return None
    lowest = [min(values) for values in zip(*others, strict=False)]
    wins = sum(mine <= other * (1 + SAME_RSS) for mine, other in zip(own, lowest, strict=False))
    return wins / len(lowest)


def figures(entries: Values) -> Values:
    """What our targets can bound; None or missing where it was not measured."""
    ours, against = entries.get(OURS, {}), ratio(entries)
    found = ours.get("accuracy", {}) | ours.get("memory", {})
    found["seconds"] = ours.get("every_core", {}).get("seconds")
    found["share no worse"] = share_no_worse(entries, OURS)
    return found | ({"ratio": against.value, "cost": 1 / against.value} if against else {})


def verdict(case: Case, entries: Values) -> str:
    found, against = figures(entries), ratio(entries)
    missed, unknown = [], False
    for name, bound in case.targets.items():
        value = found.get(name)
        if value is None:
            unknown = True
        elif not (value >= bound if FIGURES[name].higher_is_better else value <= bound):
            if name in ("ratio", "cost") and against.at_least:
                unknown = True
            else:
                missed.append(name)
    if missed:
        return f"missed ({', '.join(missed)})"
    if "error" in entries.get(OURS, {}):
        return "failed"
    return "not shown" if unknown else "met" if case.targets else ""


def ratios_by_peer(suite: Suite, cases: Values, column: str = "every_core") -> dict[str, list]:
    """The ratios that have a target, by whom they are against; None where one was not measured."""
    ratios = defaultdict(list)
    for case in suite.cases:
        if "ratio" in case.targets:
            peer = case.peers[0] if len(case.peers) == 1 else "the fastest peer"
            ratios[peer].append(ratio(cases.get(case.name, {}), column))
    return ratios


def mean_ratio(ratios: list[Ratio | None]) -> Ratio | None:
    """The geometric mean, if none is missing."""
    if None in ratios:
        return None
    return Ratio(geometric_mean(r.value for r in ratios), any(r.at_least for r in ratios))


def mean_verdict(suite: Suite, cases: Values) -> str:
    (ratios,) = ratios_by_peer(suite, cases).values()
    mean = mean_ratio(ratios)
    if mean and mean.value >= suite.mean_target:
        return "met"
    return "missed" if mean and not mean.at_least else "not shown"
