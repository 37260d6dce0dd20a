"""Worker processes, one for each peer and thread count, kept alive between cases.

A request is a line of tab-separated words: `prepare TASK FOLDER JOBS`, `time SETTING REPEATS`,
`weigh SETTING`, `trace SETTING`, `answer FOLDER` or `release`. A reply is a line that starts with
`@ok`, `@error` or `@absent`.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from benchmarks.peers import PEERS, Peer

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class WorkerError(Exception):
    """The call raised an error, or its process died."""


class AbsentError(WorkerError):
    """The peer is not installed."""


def run_command(arguments: list, **variables: str) -> None:
    """Run `parsimon` as a process."""
    command = [Path(sys.executable).with_name("parsimon"), *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-300:])


def _command(peer: Peer) -> list[str]:
    named = os.environ.get(peer.variable or "")
    if peer.adapter.endswith(".R"):
        command = [named or "Rscript", "benchmarks/serve.R", f"benchmarks/peers/{peer.adapter}"]
    else:
        command = [named or sys.executable, "-m", "benchmarks.serve", peer.adapter]
    if not shutil.which(command[0]):
        raise AbsentError(f"no interpreter; set {peer.variable}")
    return command


class Worker:
    def __init__(self, peer: Peer, threads: int) -> None:
        self.process = subprocess.Popen(
            [*_command(peer), str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=ROOT,
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
            start_new_session=True,  # So that stopping it also stops the folds that it forked.
        )
        self.replies: SimpleQueue[str] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()
        self.prepared: tuple[Path, int] | None = None
        self.settings: list[str] = []
        (self.version,) = self._receive(None)

    def _listen(self) -> None:
        last = ""
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith("@"):
                    self.replies.put(line[1:].rstrip("\n"))
                last = line.strip() or last
        self.replies.put(f"error\tthe worker died: {last}")

    def _receive(self, limit: float | None) -> list[str]:
        try:
            status, *words = self.replies.get(timeout=limit).split("\t")
        except Empty:
            self.stop()
            raise TimeoutError from None
        if status != "ok":
            self.stop()
            raise (AbsentError if status == "absent" else WorkerError)(*words)
        return words

    def ask(self, *words: object, limit: float | None = None) -> list[str]:
        """Send a request. After an error, or `limit` seconds (TimeoutError), the worker is gone."""
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        return self._receive(limit)

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    def stop(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process.stdin.close()


class Workers:
    def __init__(self) -> None:
        self._started: dict[tuple[str, int], Worker] = {}

    def get(self, name: str, threads: int) -> Worker:
        key = name, threads
        if key not in self._started or not self._started[key].alive:
            self._started[key] = Worker(PEERS[name], threads)
        return self._started[key]

    def release(self) -> None:
        """Make every worker drop the data of the last case."""
        for worker in self._started.values():
            if worker.alive and worker.prepared:
                worker.ask("release")
                worker.prepared = None

    def stop(self) -> None:
        for worker in self._started.values():
            worker.stop()
