"""Time parsimon beside its peers, with accuracy. Run it from the root of the checkout.

PARSIMON_RSCRIPT and PARSIMON_ADELIE_PYTHON name the interpreters for R and adelie; by default they
are the Rscript on the PATH and this Python. Results are merged into benchmarks/results.json, except
with --quick or another seed.
"""

import argparse
import time
from datetime import UTC, datetime

from benchmarks import page, results, wording
from benchmarks.case import Case
from benchmarks.exchange import Values
from benchmarks.measure import measure
from benchmarks.peers import OURS, PEERS
from benchmarks.suites import SUITES
from benchmarks.workers import Workers

ROW = "  {:<14}{:>13}{:>13}  {:<37} {}"


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="suite", help=f"all by default: {', '.join(SUITES)}")
    add("--only", default="", metavar="TEXT", help="only the cases whose name contains this")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="whom to time")
    add("--seed", type=int, default=0, help="for the simulated data and the folds")
    add("--quick", action="store_true", help="tiny workloads, to see that everything runs")
    add("--write", action="store_true", help="then write docs/performance.md and its chart")
    add("--no-run", action="store_true", help="time nothing; for --write from stored results")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"no suite is named {unknown[0]}; choose from {', '.join(SUITES)}")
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


def run(options: argparse.Namespace, workers: Workers) -> bool:
    stored = results.load() if options.stored else {}
    options.started = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    hardware, worked = results.hardware(), True
    for name in options.suites or SUITES:
        suite, start = SUITES[name], time.monotonic()
        cases = [case for case in suite.cases if options.only.lower() in case.name.lower()]
        if not cases:
            continue
        if stored.get(name, {}).get("hardware") != hardware:  # Never mix two machines' times.
            stored[name] = {"hardware": hardware, "cases": {}}
        print(f"\n== {name}: {suite.title}")
        print(ROW.format("", "every core", "one thread", "setting", "accuracy"))
        for case in cases:
            entries = stored[name]["cases"].setdefault(case.name, {})
            worked &= run_case(case, entries, workers, options)
            if options.stored:
                results.save(stored)
        print(wording.means(suite, stored[name]["cases"]), f"({time.monotonic() - start:.0f} s)")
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
