"""Dask, on a real local cluster with worker processes."""

import os
import signal
import time
from dataclasses import replace

import joblib
import numpy as np
import pytest

from parsimon import OLS, Lasso, ParsimonError, Ridge, compare
from parsimon.intake import sample_for
from parsimon.run import Run
from parsimon.selection.spreading import spread
from parsimon.streaming.files import Files
from tests.streaming.tables import assert_same, cut, numbers, untidy, write
from tests.support import simulate

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def client():
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    # Without this the scheduler's status pages would take the usual dashboard port.
    quiet["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_frames(client):
    frame = untidy().assign(site=np.arange(900) // 37)
    for parts, groups in ((7, None), (3, "site")):
        found = Lasso("y ~ .").fit(dd.from_pandas(frame, parts), sample_weight="w", groups=groups)
        assert_same(found, Lasso("y ~ .").fit(frame, sample_weight="w", groups=groups))
    lazy = found.predict(dd.from_pandas(frame, 3))
    assert isinstance(lazy, dd.Series)
    assert lazy.compute().values == pytest.approx(found.predict(frame), nan_ok=True)


def test_a_frame_with_a_series(client, tmp_path):
    frame = numbers()
    lazy = dd.read_parquet(write(tmp_path, cut(frame, (200, 500))))
    assert_same(Lasso("y ~ x0").fit(lazy), Lasso("y ~ x0").fit(frame))
    found = Lasso().fit(lazy.drop(columns="y"), lazy.y)
    assert_same(found, Lasso().fit(frame.drop(columns="y"), frame.y))
    with pytest.raises(ParsimonError, match="Compute it first"):
        found.predict_interval(lazy)
    with pytest.raises(ParsimonError, match="partitions of X"):
        Lasso().fit(lazy, dd.from_pandas(frame.y, 2))


def test_arrays(client):
    X, y = simulate(70_000, 4)
    weights = np.arange(70_000) % 3
    lazy = da.from_array(X, (16_000, 3))
    found = Ridge().fit(lazy, da.from_array(y, 9999), sample_weight=weights)
    assert_same(found, Ridge().fit(X, y, sample_weight=weights))
    assert found.predict(lazy)[:50].compute() == pytest.approx(found.predict(X[:50]))
    both = OLS().fit(X[:99], np.column_stack([y, -y])[:99])
    assert both.predict(lazy)[:50].compute() == pytest.approx(both.predict(X[:50]))


def test_files_are_read_by_the_workers(client, tmp_path):
    from parsimon.streaming.cluster import connected

    frame = numbers()
    files = Files(write(tmp_path, cut(frame)), dask=True)
    with connected(client.scheduler.address):
        found, expected = (compare("y ~ .", data, ["lasso"]).table for data in (files, frame))
    assert found.error.values == pytest.approx(expected.error.values, rel=1e-9)
    (tmp_path / "part.12.parquet").write_bytes(b"PAR1\0\0")
    with pytest.raises(ParsimonError, match=r"part\.12\.parquet"):
        OLS("y ~ .").fit(files)


def test_wide_folds_on_the_joblib_back_end(client):
    X, y = simulate(40, 3000)
    method = Ridge(lam=1.0)
    run = Run(started=time.monotonic() - 100)
    sample = sample_for(method, X, y, None, None, run)
    sample.problem.screen(sample.problem.y.T)  # Leaves a lock with the rows.
    splits = sample.splits(4, 0)

    def fold(number):
        path = method.solve(splits[number].training.problem, None, replace(run, in_fold=True))
        return path.values, os.getpid(), time.monotonic() - run.started

    expected = spread(fold, 4, 2)
    with joblib.parallel_config("dask"):
        found = spread(fold, 4, 1)
    for (values, process, elapsed), (wanted, ours, _) in zip(found, expected, strict=True):
        assert values == pytest.approx(wanted, rel=1e-9)
        assert process != ours == os.getpid()
        assert 100 < elapsed < 1000


def test_a_worker_killed_in_mid_run(client, tmp_path):
    frame, marks, parent = numbers(), str(tmp_path), os.getpid()
    pieces = cut(frame, range(100, 900, 100))

    def piece(number):
        """Its second reading, which is for the moments, kills the worker."""
        if number == 5 and os.getpid() != parent:
            readings = len(os.listdir(marks))
            open(os.path.join(marks, str(readings)), "w").close()
            if readings == 1:
                os.kill(os.getpid(), signal.SIGKILL)
        return pieces[number]

    found = Lasso("y ~ .").fit(dd.from_map(piece, range(9), meta=frame[:0]))
    assert len(os.listdir(marks)) > 2
    assert_same(found, Lasso("y ~ .").fit(frame))
