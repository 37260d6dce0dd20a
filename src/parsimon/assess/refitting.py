"""Running a whole procedure again on a part of the rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from parsimon.errors import DataError, OptionError, listing
from parsimon.families import GAUSSIAN
from parsimon.fitting import fit_sample
from parsimon.methods.base import Method
from parsimon.model import Model
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.selection.samples import Sample, Splits
from parsimon.selection.spreading import spread
from parsimon.selection.validation import Score, score
from parsimon.threads import one_blas_thread

Result = TypeVar("Result")

SELECTORS = ("stepwise", "best-subset", "lasso", "elastic-net")
THREADED_CELLS = 10_000
"""Least squares on fewer numbers mostly holds the interpreter's lock, so threads would slow it."""


def changed(method: Method, **options: Any) -> Method:
    """An unfitted copy with other options."""
    return replace(method, **options)


def count_lanes(problem: Problem, count: int, run: Run) -> int:
    """How many of `count` refits run side by side."""
    quick = problem.family is GAUSSIAN and problem.n * problem.p < THREADED_CELLS
    return 1 if quick else min(run.jobs, count)


def each_part(
    work: Callable[[int, Run], Result], count: int, problem: Problem, run: Run
) -> list[Result]:
    """Call `work` for each of `count` parts of a problem, with that part's share of the threads."""
    lanes = count_lanes(problem, count, run)
    inner = replace(run, jobs=max(1, run.jobs // count))
    with one_blas_thread(inner.jobs == 1):
        return spread(lambda part: work(part, inner), count, lanes)


def sharing_time(method: Method, fits: int, lanes: int, seconds: float = np.inf) -> Method:
    """The method with a time limit, if it has one, at which `fits` fits take `seconds` in all."""
    if not hasattr(method, "time_limit"):
        return method
    own = np.inf if method.time_limit is None else method.time_limit
    limit = min(own, seconds / -(-fits // lanes))
    return changed(method, time_limit=limit) if limit < own else method


def within_own_time(method: Method, fits: int, lanes: int) -> Method:
    """The method with its one time limit spread over `fits` fits."""
    return sharing_time(method, fits, lanes, getattr(method, "time_limit", None) or np.inf)


def fit_part(method: Method, sample: Sample, run: Run, splits: Splits | None = None) -> Model:
    """One fit of many: it shows no progress of its own, and its time limit starts now."""
    return fit_sample(method, sample, Run(run.jobs, reported=False), splits)


def score_model(model: Model, held_out: Problem, kept: int) -> Score:
    """The deviance, or squared error, of the chosen point alone."""
    return score(held_out, model.path.only(model.point), "deviance", kept)


def is_unproven(model: Model) -> bool:
    """Whether an exact search ran out of time."""
    proven = model.path.measures.get("proven")
    return proven is not None and not proven[model.point]


def seeds(first: int, count: int) -> list[int]:
    """`first`, then others that the next seed up would not repeat."""
    return [first, *np.random.default_rng(first).integers(2**32, size=count - 1).tolist()]


def formula_of(sample: Sample) -> str:
    return sample.encoding.formula or f"{sample.encoding.response_names[0]} ~ ."


def require_one_response(sample: Sample, caller: str) -> None:
    if len(names := sample.encoding.response_names) > 1:
        raise DataError(
            f"{caller} takes one response, but there are {len(names)}: {listing(names)}. "
            "Take them one at a time."
        )


def require_selector(method: Any, caller: str) -> None:
    if not isinstance(method, Method):
        raise OptionError(
            f"{caller} takes a parsimon estimator first, such as Lasso('y ~ .'), and then the "
            f"data, but it was given {type(method).__name__}."
        )
    method.check()
    if method.name not in SELECTORS:
        raise OptionError(
            f"{method.title} keeps every term, so {caller} has no selection to assess. Use the "
            "lasso, the elastic net, stepwise or best subset selection; a plain OLS or GLM fit "
            "has valid p-values of its own."
        )
