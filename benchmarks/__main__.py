"""Time parsimon beside its peers, with accuracy. Run it from the root of the checkout.

PARSIMON_RSCRIPT and PARSIMON_ADELIE_PYTHON name the interpreters for R and adelie; by default they
are the Rscript on the PATH and this Python. Results are merged into benchmarks/results.json, except
with --quick or another seed.
"""

import argparse
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain

from benchmarks import page, results, wording
from benchmarks.case import Case
from benchmarks.exchange import Values
from benchmarks.grid import report, timing
from benchmarks.grid.tables import MATRICES
from benchmarks.measure import measure
from benchmarks.peers import OURS, PEERS
from benchmarks.suites import SUITES
from benchmarks.workers import Workers

ROW = "  {:<14}{:>13}{:>13}  {:<37} {}"
NAMES = [*SUITES, *MATRICES]


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="suite", help=f"all by default: {', '.join(NAMES)}")
    add("--only", default="", metavar="TEXT", help="only cases and cells whose name has this")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="whom to time in cases")
    add("--seed", type=int, default=0, help="for the simulated data and the folds")
    add("--quick", action="store_true", help="tiny workloads, to see that everything runs")
    add("--write", action="store_true", help="then write docs/performance.md and its chart")
    add("--no-run", action="store_true", help="time nothing; for --write from stored results")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.suites if name not in NAMES]:
        parser.error(f"no suite is named {unknown[0]}; choose from {', '.join(NAMES)}")
    options.stored = not options.quick and options.seed == 0
    if options.write and not options.stored:
        parser.error("--write publishes full runs with seed 0; leave out --quick and --seed")
    return options


def run_case(case: Case, entries: Values, workers: Workers, options: argparse.Namespace) -> bool:
    """Update `entries`, printing each contender's row; False if any call failed."""
    print(case.name)
    worked = True
    for name, entry in measure(case, options.peers, workers, options.seed, options.quick):
        entries[name] = entry | {"run": options.started}
        times = wording.duration(entry), wording.duration(entry, "one_thread")
        # An error's text may hold this machine's paths, so it is printed and not stored.
        detail = entry.get("error") or wording.accuracy(entries, name)
        print(ROW.format(name, *times, wording.setting(entry), detail), flush=True)
        if "error" in entry:
            entries[name]["error"], worked = True, False
    if (share := results.share_no_worse(entries, OURS)) is not None:
        print(ROW.format(OURS, "", "", "", wording.figure("share no worse", share)))
    ratios = (wording.ratio(results.ratio(entries, c)) for c in ("every_core", "one_thread"))
    target = f"target {wording.targets(case)}" * bool(case.targets)
    print(ROW.format("ratio", *ratios, target, wording.outcome(case, entries)), flush=True)
    return worked


def run_suite(name: str, stored: Values, workers: Workers, options: argparse.Namespace) -> bool:
    suite, start, worked = SUITES[name], time.monotonic(), True
    print(f"\n== {name}: {suite.title}")
    print(ROW.format("", "every core", "one thread", "setting", "accuracy"))
    for case in chosen(name, options):
        entries = stored[name]["cases"].setdefault(case.name, {})
        worked &= run_case(case, entries, workers, options)
        if options.stored:
            results.save(stored)
    print(wording.means(suite, stored[name]["cases"]), f"({time.monotonic() - start:.0f} s)")
    return worked


def run_cells(name: str, stored: Values, workers: Workers, options: argparse.Namespace) -> bool:
    start, worked = time.monotonic(), True
    print(f"\n== {name}")
    workers.stop()  # Start from a process that earlier suites have not left their memory in.
    # A matrix at a time, so that no cell is beside a call that was timed minutes earlier.
    for cell, entries in chain.from_iterable(
        timing.measure(matching(matrix.cells, options), workers, options.seed, options.quick)
        for matrix in MATRICES[name]
    ):
        print(report.line(cell, entries), flush=True)
        kept = stored[name]["cases"][cell.name] = {}
        for side, entry in entries.items():
            kept[side] = entry | {"run": options.started}
            if "error" in entry:  # As for a case, the text is printed and not stored.
                print(f"    {entry['error']}")
                kept[side]["error"], worked = True, False
        if options.stored:
            results.save(stored)
    print(f"({time.monotonic() - start:.0f} s)")
    return worked


def matching(items: Iterable, options: argparse.Namespace) -> list:
    return [item for item in items if options.only.lower() in item.name.lower()]


def chosen(name: str, options: argparse.Namespace) -> list:
    """The cases or cells of a suite that --only leaves."""
    every = SUITES[name].cases if name in SUITES else [c for m in MATRICES[name] for c in m.cells]
    return matching(every, options)


def run(options: argparse.Namespace, workers: Workers) -> bool:
    stored = results.load() if options.stored else {}
    stored = {name: stored[name] for name in NAMES if name in stored}
    options.started = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    hardware, worked, cells = results.hardware(), True, {}
    for name in options.suites or NAMES:
        if not chosen(name, options):
            continue
        if stored.get(name, {}).get("hardware") != hardware:  # Never mix two machines' times.
            stored[name] = {"hardware": hardware, "cases": {}}
        worked &= (run_suite if name in SUITES else run_cells)(name, stored, workers, options)
        if name in MATRICES:
            cells |= {cell: stored[name]["cases"][cell.name] for cell in chosen(name, options)}
    if cells:
        print(report.worst(cells))
    return worked


def main(arguments: list[str] | None = None) -> int:
    options, workers = parse(arguments), Workers()
    try:
        worked = options.no_run or run(options, workers)
    finally:
        workers.stop()
    if options.write:
        page.write(results.load())
    return 0 if worked else 1


if __name__ == "__main__":
    raise SystemExit(main())
