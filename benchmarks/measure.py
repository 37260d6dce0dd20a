"""The timing rules: which settings are tried, how often, and when a call is stopped."""

import math
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks import exchange
from benchmarks.case import Case
from benchmarks.exchange import Values
from benchmarks.peers import OURS, PEERS
from benchmarks.workers import CORES, AbsentError, Worker, WorkerError, Workers

LONG = 2.0  # Seconds above which a call is timed once.
SHORT = 0.05  # Seconds below which a call is repeated many times.
REPEATS, MANY_REPEATS = 3, 20
MARGIN = 1.5  # A call that has taken this many times the best so far cannot win.
FAR_SLOWER = 2.5
LONGEST = 120.0


@dataclass(frozen=True)
class Timing:
    seconds: float
    setting: str
    threads: int
    jobs: int
    """Folds run side by side."""
    single: bool = False
    stopped: bool = False


def _fastest(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: (timing.stopped, timing.seconds))


class Contest:
    """One case's data on disk, and the contenders' turns on it."""

    def __init__(self, case: Case, workers: Workers, scratch: Path, seed: int, quick: bool) -> None:
        self.case, self.workers, self.scratch, self.quick = case, workers, scratch, quick
        exchange.save(scratch / "tiny", case.make(seed, True))
        self.data = case.make(seed, quick)
        exchange.save(scratch / "data", self.data)
        self.check = case.checker(self.data)
        self.accuracy: dict[tuple[str, str], Values] = {}
        self.limit = case.limit
        self.best_peer = {"every_core": math.inf, "one_thread": math.inf}

    def run(self, name: str) -> Values:
        """One contender's entry in the results."""
        try:
            if self.case.memory:
                self.workers.stop()
            version = self.workers.get(name, CORES if PEERS[name].threads else 1).version
            return {"version": version} | (self._weigh if self.case.memory else self._time)(name)
        except AbsentError:
            return {"absent": True}
        except WorkerError as error:
            return {"error": str(error)}
        except TimeoutError:
            return {"error": f"not finished in {LONGEST:.0f} s"}

    def _time(self, name: str) -> Values:
        timings = self._race(name, "every_core", self._ways(name))
        columns = {"every_core": _fastest(timings)}
        if self.case.one_thread:
            columns["one_thread"] = alone = self._alone(name, timings)
            if name != OURS and not alone.stopped:  # One thread may be a peer's fastest setting.
                columns["every_core"] = _fastest([*timings, alone])
        best = columns["every_core"]
        if name == OURS:  # Let peers run long enough for the target to show.
            needed = MARGIN * self.case.targets.get("ratio", 1) * best.seconds
            self.limit = min(max(self.limit, math.ceil(needed)), LONGEST)
        else:
            for column, timing in columns.items():
                if not timing.stopped:
                    self.best_peer[column] = min(self.best_peer[column], timing.seconds)
        entry = {column: asdict(timing) for column, timing in columns.items()}
        return entry | {"accuracy": self.accuracy.get((name, best.setting), {})}

    def _ways(self, name: str) -> list[tuple[int, int]]:
        """The (threads, jobs) by which a contender can use every core."""
        peer = PEERS[name]
        ways = [(1, CORES)] if peer.parallel_folds and "folds" in self.data else []
        return ways + [(CORES, 1)] * peer.threads or [(1, 1)]

    def _alone(self, name: str, timings: list[Timing]) -> Timing:
        """The time at one thread, of the settings that came near the best at every core."""
        best = _fastest(timings)
        if best.stopped or best.threads == best.jobs == 1:
            return best
        near = [t for t in timings if not t.stopped and t.seconds < FAR_SLOWER * best.seconds]
        settings = dict.fromkeys(t.setting for t in sorted(near, key=lambda t: t.seconds))
        return _fastest(self._race(name, "one_thread", [(1, 1)], list(settings)))

    def _race(
        self, name: str, column: str, ways: list[tuple[int, int]], settings: list[str] | None = None
    ) -> list[Timing]:
        timings: list[Timing] = []
        for setting in settings or self._prepared(name, *ways[0]).settings:
            for threads, jobs in ways:
                best = min((t.seconds for t in timings if not t.stopped), default=math.inf)
                cutoff = max(self.case.patience, MARGIN * min(best, self.best_peer[column]))
                limit = LONGEST if name == OURS else min(self.limit, cutoff)
                timing = self._attempt(name, setting, threads, jobs, limit, best)
                if timing:
                    timings.append(timing)
                if not timing or timing.stopped:
                    break
            if timings and self.case.required_gap:  # The remaining settings are only stricter.
                break
        if not timings:
            raise WorkerError(f"no setting reaches a gap of {self.case.required_gap:g}")
        return timings

    def _attempt(
        self, name: str, setting: str, threads: int, jobs: int, limit: float, best: float
    ) -> Timing | None:
        """Probe one setting, and repeat it if it may win. None if it is not accurate enough."""
        worker = self._prepared(name, threads, jobs)
        try:
            seconds = float(worker.ask("time", setting, 1, limit=limit)[0])
        except TimeoutError:
            if name == OURS:
                raise
            return Timing(limit, setting, threads, jobs, stopped=True)
        if seconds > max(SHORT, FAR_SLOWER * best):
            return Timing(seconds, setting, threads, jobs, single=True)
        accuracy = self._checked(name, setting, worker)
        if name != OURS and self.case.required_gap and accuracy["gap"] > self.case.required_gap:
            return None
        if name == OURS and seconds > LONG and not self.case.once:  # It may have been compiling.
            seconds = float(worker.ask("time", setting, 1)[0])
        if seconds > LONG or self.case.once:
            return Timing(seconds, setting, threads, jobs, single=True)
        repeats = 1 if self.quick else MANY_REPEATS if seconds < SHORT else REPEATS
        return Timing(float(worker.ask("time", setting, repeats)[0]), setting, threads, jobs)

    def _prepared(self, name: str, threads: int, jobs: int) -> Worker:
        """A worker that has warmed up on the tiny input and holds the real one."""
        worker = self.workers.get(name, threads)
        if worker.prepared != (self.scratch, jobs):
            if name != OURS or self.case.once or self.case.memory:  # Else the probe warms it up.
                for setting in worker.ask("prepare", self.case.task, self.scratch / "tiny", jobs):
                    worker.ask("time", setting, 1, limit=LONGEST)
            worker.settings = worker.ask("prepare", self.case.task, self.scratch / "data", jobs)
            worker.prepared = self.scratch, jobs
        return worker

    def _checked(self, name: str, setting: str, worker: Worker) -> Values:
        if (name, setting) not in self.accuracy:
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                worker.ask("answer", folder)
                self.accuracy[name, setting] = self.check(exchange.load(Path(folder)))
            time.sleep(0.05)  # The checker's BLAS threads spin for a moment before they rest.
        return self.accuracy[name, setting]

    def _weigh(self, name: str) -> Values:
        worker = self._prepared(name, CORES, 1)
        setting = worker.settings[0]
        seconds, before, peak = map(float, worker.ask("weigh", setting, limit=LONGEST))
        X = self.data["X"]
        return {
            "every_core": asdict(Timing(seconds, setting, CORES, 1, single=True)),
            "accuracy": self._checked(name, setting, worker),
            "memory": {"copies": (peak - before) / (8 * X.size), "gigabytes": peak / 1e9},
        }


def measure(
    case: Case, names: list[str], workers: Workers, seed: int, quick: bool
) -> Iterator[tuple[str, Values]]:
    """The entry of each contender in `names` that takes part in `case`, ours first."""
    with tempfile.TemporaryDirectory(prefix="parsimon-benchmark-") as scratch:
        contest = Contest(case, workers, Path(scratch), seed, quick)
        for name in (OURS, *case.peers):
            if name in names:
                yield name, contest.run(name)
        workers.release()
