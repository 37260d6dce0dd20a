"""A Python worker: loads one adapter and answers requests. `workers.py` has the protocol."""

import gc
import re
import sys
import time
import tracemalloc
import warnings
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType, SimpleNamespace

from benchmarks import exchange


class Session:
    def __init__(self, adapter: ModuleType, threads: int) -> None:
        self.adapter, self.threads = adapter, threads

    def prepare(self, task: str, folder: str, jobs: str) -> list[str]:
        self.calls = self.read = self.fitted = None
        data = SimpleNamespace(**exchange.load(Path(folder)), threads=self.threads, jobs=int(jobs))
        self.calls, self.read = getattr(self.adapter, task)(data)
        return list(self.calls)

    def time(self, setting: str, repeats: str) -> list[float]:
        call, seconds = self.calls[setting], []
        for _ in range(int(repeats)):
            self.fitted = None
            start = time.perf_counter()
            self.fitted = call()
            seconds.append(time.perf_counter() - start)
        return [min(seconds)]

    def weigh(self, setting: str) -> list[float]:
        """Seconds, then resident bytes before the call and at its peak. Needs Linux."""
        Path("/proc/self/clear_refs").write_text("5")  # Forget this process's earlier peaks.
        before = _resident("VmRSS")
        return [*self.time(setting, "1"), before, _resident("VmHWM")]

    def trace(self, setting: str) -> list[int]:
        """The peak of the bytes that the call allocates. Unlike `weigh`, needs no fresh process."""
        tracemalloc.start()
        self.time(setting, "1")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [peak]

    def answer(self, folder: str) -> list[str]:
        exchange.save(Path(folder), self.read(self.fitted))
        return []

    def release(self) -> list[str]:
        self.calls = self.read = self.fitted = None
        gc.collect()
        return []


def _resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def reply(*words: object) -> None:
    print("\n@" + "\t".join(" ".join(str(word).split()) for word in words), flush=True)


def main(file: str, threads: str) -> None:
    try:
        adapter = import_module(f"benchmarks.peers.{Path(file).stem}")
    except ModuleNotFoundError as error:
        return reply("absent", error)
    warnings.simplefilter("ignore")  # The checker reports how well a peer converged.
    session = Session(adapter, int(threads))
    reply("ok", version(adapter.PACKAGE))
    for line in sys.stdin:
        request, *arguments = line.rstrip("\n").split("\t")
        try:
            reply("ok", *getattr(session, request)(*arguments))
        except Exception as error:
            reply("error", f"{type(error).__name__}: {error}")
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
