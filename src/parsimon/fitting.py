"""From data to a model: encode, solve the path, score it, choose a point."""

import copy
import time
from dataclasses import replace
from typing import Any

import numpy as np

from parsimon.errors import DataError, OptionError, listing
from parsimon.families import GAUSSIAN
from parsimon.intake import sample_for
from parsimon.intervals import residual_quantiles
from parsimon.methods import make_method
from parsimon.methods.base import Method, SelectingMethod
from parsimon.model import Model, plain_options
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run, running
from parsimon.selection.choice import VALIDATED, choose
from parsimon.selection.samples import Sample, Splits
from parsimon.selection.validation import Validation, cross_validate
from parsimon.threads import one_blas_thread, parallel_map

QUICK_SECONDS = 0.002
"""Solves quicker than this mostly hold the interpreter's lock, so threads would slow them."""


def fit(method: Method, data: Any, y: Any = None, weights: Any = None, groups: Any = None) -> Model:
    """Fit a method to a table, to X and y, or to a stream."""
    method.check()
    if method.random_state is None:  # One draw, so that a stream is dealt to its folds once.
        method = copy.copy(method)
        method.random_state = method.seed()
        model = fit(method, data, y, weights, groups)
        return replace(model, options=model.options | {"random_state": None})
    with running(method.n_jobs) as run:
        sample = sample_for(method, data, y, weights, groups, run)
        with sample.locating_bad_values():
            return fit_sample(method, sample, run)


def fit_sample(method: Method, sample: Sample, run: Run, splits: Splits | None = None) -> Model:
    """Fit to encoded rows. `splits`, if given, stand in for the method's `cv`."""
    problem, names = sample.problem, sample.encoding.response_names
    if len(names) > 1 and not (method.takes_several_responses and problem.family is GAUSSIAN):
        raise DataError(
            f"{method.title} takes one response, but there are {len(names)}: {listing(names)}. "
            "Fit them one at a time, or use least squares, ridge, PCR or PLS."
        )
    rule = method.rule(problem)
    with one_blas_thread(_shuns_blas_threads(method, problem)):
        path, point = _path_and_point(method, sample, rule, run, splits)
    if run.reported:
        method.refine(problem, path, point)
    notes = [*sample.dataset.notes, *_degenerate_notes(problem, path, rule), *path.notes]
    notes += method.remarks(problem, path, point)
    if run.reported:
        notes += _family_notes(problem, path, point)
    return Model(
        method.name,
        method.title,
        plain_options(method.options()),
        sample.encoding,
        problem.family,
        path,
        point,
        None if method.pinned() else rule,
        tuple(notes),
    )


def _by_moments(problem: Problem) -> bool:
    """Whether the fit is one pass, on our own threads, and then work on a small matrix."""
    return problem.family is GAUSSIAN and problem.tall and problem.p <= 1500


def _shuns_blas_threads(method: Method, problem: Problem) -> bool:
    """Once woken, BLAS's threads spin for a tenth of a second, on the cores that ours need."""
    small = problem.n * problem.p * min(problem.n, problem.p) < 1e9
    return _by_moments(problem) or small or not method.gains_from_blas_threads


def _path_and_point(
    method: Method, sample: Sample, rule: str | None, run: Run, splits: Splits | None
) -> tuple[Path, int]:
    """Solve, score and choose, on a grid that grows while its best point lies on the edge."""
    problem, pinned = sample.problem, method.pinned()
    # A method's own shortcut leaves out single rows, which would split groups.
    if rule not in VALIDATED or (
        method.scores_itself(rule, problem) and sample.dataset.groups is None
    ):
        splits = None
    elif splits is None or rule == "loo":
        assert isinstance(method, SelectingMethod)
        splits = sample.splits("loo" if rule == "loo" else method.cv, method.seed())
    grid: Grid | None = None
    while True:
        path = _scored_path(method, problem, grid, splits, rule, run)
        point = choose(path, rule, pinned) if path.chosen is None else path.chosen
        if path.chosen is not None or rule is None or pinned:
            return path, point
        grid = method.extend(problem, path, choose(path, "cv", {}) if rule == "1se" else point)
        if grid is None:
            return path, point


def refit_to(method: Method, model: Model, data: Any, y: Any, weights: Any) -> Model:
    """`refit` on a table, with a warning about what its tests mean."""
    with running(method.n_jobs) as run:
        sample = sample_for(method, data, y, weights, None, run)
        with sample.locating_bad_values():
            plain = refit(model, sample)
    caution = (
        "These p-values and intervals ignore that the terms were selected, so they are too "
        "optimistic if these rows chose them. Use infer for valid ones."
    )
    return plain if model.classical else replace(plain, notes=(caution, *plain.notes))


def refit(model: Model, sample: Sample) -> Model:
    """The plain fit of a model's chosen terms to a sample, with classical inference."""
    from parsimon.methods.glm import maximum_likelihood

    problem, layout = sample.problem, sample.problem.layout
    try:
        chosen = layout.columns_of(layout.find_terms(model.selected, "The model"))
    except OptionError:
        absent = [term for term in model.selected if term not in layout.terms]
        raise DataError(
            f"The data does not give the model's terms {listing(absent)}. Pass a table with the "
            "columns that the model was fitted on."
        ) from None
    if model.options.get("whole_terms") is False and "size" in model.path.grid:
        names = {model.encoding.layout.names[j] for j in model.columns}
        chosen = chosen[[layout.names[j] in names for j in chosen]]
    plain = make_method("ols" if problem.family is GAUSSIAN else "glm")
    path = maximum_likelihood(problem, chosen)
    _describe(path, problem)
    options = {name: model.options[name] for name in plain.options()}
    title = f"{plain.title}, refitted on the terms chosen"
    notes = (*sample.dataset.notes, *path.notes, *_family_notes(problem, path, 0))
    return Model(plain.name, title, options, sample.encoding, problem.family, path, 0, None, notes)


def _family_notes(problem: Problem, path: Path, point: int) -> list[str]:
    if problem.family is GAUSSIAN:
        return []
    from parsimon.methods.glm import family_notes

    return family_notes(problem, path, point)


def _scored_path(
    method: Method,
    problem: Problem,
    grid: Grid | None,
    splits: Splits | None,
    rule: str | None,
    run: Run,
) -> Path:
    started = time.monotonic()
    path = _solved(
        method, problem, grid, run if splits is None else replace(run, share=run.share / 3)
    )
    _describe(path, problem)
    if splits is not None:
        assert isinstance(method, SelectingMethod)
        if time.monotonic() - started < QUICK_SECONDS:
            run = replace(run, jobs=1)
        validation = cross_validate(
            splits, lambda part, inner: method.solve(part, path.grid, inner), method.scoring, run
        )
        _record(path, validation, rule, method.scoring, run)
    return path


def _solved(method: Method, problem: Problem, grid: Grid | None, run: Run) -> Path:
    """The criteria take a factorization of their own, which can run beside the solver."""
    if not (run.jobs > 1 and problem.p > 300 and _by_moments(problem)):
        return method.solve(problem, grid, run)
    _ = problem.cross
    tasks: list[Any] = [lambda: method.solve(problem, grid, run), lambda: problem.criteria]
    return parallel_map(lambda task: task(), tasks, 2)[0]


def _describe(path: Path, problem: Problem) -> None:
    """Keep with the path what is needed to judge and to show it once the rows are gone."""
    path.criteria = problem.criteria
    path.details["loss_floor"] = path.criteria.floor / problem.weight
    path.details["deviation"] = problem.deviation[: problem.p]


def _record(path: Path, validation: Validation, rule: str | None, scoring: str, run: Run) -> None:
    loss = 1 - validation.loss if scoring == "auc" else validation.loss
    if rule == "loo":
        path.measures["loo"] = loss
    path.measures |= {"cv": loss, "cv_se": validation.standard_error}
    path.details |= {"scoring": scoring, "folds": len(validation.scores)}
    if run.reported and (residuals := validation.residuals) is not None:
        path.details |= residual_quantiles(residuals)
    from_folds = dict.fromkeys(note for score in validation.scores for note in score.notes)
    path.notes += [f"In cross-validation: {note}" for note in from_folds if note not in path.notes][
        :3
    ]


def _degenerate_notes(problem: Problem, path: Path, rule: str | None) -> list[str]:
    """What the user should know about constant and dependent columns, whatever the method."""
    names, notes = problem.layout.names, []
    constant = problem.norm[: problem.p] == 0
    if not problem.norm[problem.p :].all():
        notes.append("The response is constant, so no predictor can explain anything.")
    if constant.any():
        shown = listing([names[j] for j in np.flatnonzero(constant)])
        notes.append(f"Constant, and so given a coefficient of zero: {shown}.")
    full = None if problem.criteria.wide else problem.full_model
    if full is not None and (aliased := np.flatnonzero(full.aliased & ~constant)).size:
        effect = "left out" if "aliased" in path.details else "interchangeable with them"
        shown = listing([names[j] for j in aliased])
        notes.append(f"Aliased (exact combinations of earlier columns), and so {effect}: {shown}.")
    if problem.criteria.wide and rule in ("aic", "bic", "adjr2", "gcv"):
        notes.append(
            f"With no more rows than columns, select={rule!r} tends to pick a model that fits the "
            "noise. Prefer 'cv' or 'ebic'."
        )
    return notes
