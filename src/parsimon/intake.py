"""From whatever a user passes as data to the sample that a method is fitted to."""

from dataclasses import replace
from typing import Any

from parsimon.arrays import require_memory
from parsimon.data.dataset import prepare
from parsimon.errors import NeedsRowsError
from parsimon.methods.base import Method, SelectingMethod
from parsimon.run import Run
from parsimon.selection.choice import VALIDATED
from parsimon.selection.folds import fold_column
from parsimon.selection.samples import Sample
from parsimon.streaming import is_stream


def sample_for(
    method: Method,
    data: Any,
    y: Any,
    weights: Any,
    groups: Any,
    run: Run,
    rows_for: str | None = None,
) -> Sample:
    """Encode the input as `method` asks. `rows_for` names a caller that moments do not serve."""
    family, notes = method.distribution(), []
    options: dict[str, Any] = {
        "weights": weights,
        "groups": groups,
        "folds": fold_column(getattr(method, "cv", None)),
        "missing": method.missing,
        "fit_intercept": method.fit_intercept,
        "family": family.name,
    }
    if is_stream(data):
        from parsimon.streaming.files import read_if_possible, read_if_small

        if (frame := read_if_small(data)) is None:
            try:
                return _streamed(method, data, y, options, run, rows_for)
            except NeedsRowsError:
                if (frame := read_if_possible(data)) is None:
                    raise
        data, notes = frame, frame.attrs.pop("notes")
    dataset = prepare(method.formula, data, y, allow_sparse=method.takes_sparse(), **options)
    dataset.notes[:0] = notes
    sample = Sample.of(dataset, family, run.jobs)
    if sample.problem.sparse and not (method.takes_sparse() or sample.problem.tall):
        n, p = dataset.matrix.shape
        what = f"{method.title} makes the sparse matrix dense, which"
        require_memory(2 * n * p, what, "Use the lasso, ridge, PLS or forward selection.")
        sample.problem = replace(sample.problem, source=sample.problem.rows.densified(), memo={})
    return sample


def _streamed(
    method: Method, data: Any, y: Any, options: dict[str, Any], run: Run, rows_for: str | None
) -> Sample:
    """Add up a stream, by the folds that the method is going to ask for."""
    from parsimon.streaming.sample import needs_rows, streamed_sample

    if rows_for is not None:
        raise needs_rows(rows_for, "fit or compare")
    dealt = None
    if isinstance(method, SelectingMethod):
        if method.select == "loo":
            raise needs_rows("select='loo'", "select='cv' or 'gcv'")
        if method.scoring == "mae":
            raise needs_rows("scoring='mae'", "scoring='mse'")
        usually = type(method).default_rule is SelectingMethod.default_rule and not method.pinned()
        if method.select in VALIDATED or (method.select is None and usually):
            dealt = method.cv, method.seed()
    return streamed_sample(method.formula, data, y, run, dealt=dealt, **options)
