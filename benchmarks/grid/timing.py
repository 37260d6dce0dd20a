"""The timing rules for cells. Calls run in a worker, so that one can fail or be stopped."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from benchmarks import exchange
from benchmarks.exchange import Values
from benchmarks.grid.cell import Call, Cell
from benchmarks.grid.operations import SCIKIT_LEARN
from benchmarks.grid.samples import COMMAND
from benchmarks.measure import LONGEST, MARGIN, Timing
from benchmarks.peers import OURS
from benchmarks.workers import Worker, WorkerError, Workers

ONCE = 1.0  # Seconds above which a call is timed once.
REPEAT_FOR, MOST_REPEATS = 0.15, 200
LIMIT, PEER_PATIENCE = 15.0, 2.0


def _time(worker: Worker, threads: int, limit: float, quick: bool) -> Timing:
    try:
        seconds = float(worker.ask("time", "call", 1, limit=limit)[0])
    except TimeoutError:
        return Timing(limit, "default", threads, 1, stopped=True)
    if seconds > ONCE:
        return Timing(seconds, "default", threads, 1, single=True)
    repeats = 1 if quick else min(1 + int(REPEAT_FOR / seconds), MOST_REPEATS)
    again = float(worker.ask("time", "call", repeats, limit=LONGEST)[0])
    return Timing(min(seconds, again), "default", threads, 1)


def _entry(cell: Cell, side: str, workers: Workers, request: Values, limit: float) -> Values:
    call, folder = getattr(cell, side), Path(request["scratch"]) / "request"
    exchange.save(folder, request | {"name": cell.name, "side": side})
    try:
        worker = workers.get(OURS, call.threads)
        worker.ask("prepare", "cell", folder, 1, limit=LONGEST)
        if call.form != COMMAND:
            worker.ask("time", "warm-up", 1, limit=LONGEST)
        if cell.memory:
            return {"bytes": int(worker.ask("trace", "call", limit=LONGEST)[0])}
        return {"every_core": asdict(_time(worker, call.threads, limit, request["quick"]))}
    except WorkerError as error:
        return {"error": str(error)}
    except TimeoutError:
        return {"error": f"not finished in {LONGEST:.0f} s"}


def measure(
    cells: Iterable[Cell], workers: Workers, seed: int, quick: bool
) -> Iterator[tuple[Cell, Values]]:
    """Each cell, with an entry for its "call" and one for what is "beside" it."""
    done: dict[tuple[Call, bool], Values] = {}
    with tempfile.TemporaryDirectory(prefix="parsimon-benchmark-") as scratch:
        request = {"seed": seed, "quick": quick, "scratch": scratch}
        for cell in cells:
            entries: Values = {}
            for side in ("call", "beside") if cell.call else ():
                if not (call := getattr(cell, side)):
                    continue
                limit = LIMIT
                if call.operation in SCIKIT_LEARN:  # Stopped once it has clearly lost.
                    ours = entries["call"].get("every_core", {"seconds": 0})["seconds"]
                    limit = max(PEER_PATIENCE, MARGIN * ours)
                if (call, cell.memory) not in done:
                    done[call, cell.memory] = _entry(cell, side, workers, request, limit)
                entries[side] = done[call, cell.memory]
            yield cell, entries
