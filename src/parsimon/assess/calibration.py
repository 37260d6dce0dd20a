"""Out-of-fold residuals of a whole procedure, for prediction intervals."""

from dataclasses import replace
from numbers import Real
from typing import Any

from parsimon.arrays import Floats
from parsimon.assess.refitting import (
    changed,
    count_lanes,
    each_part,
    fit_part,
    score_model,
    within_own_time,
)
from parsimon.errors import DataError, OptionError
from parsimon.families import GAUSSIAN
from parsimon.intake import sample_for
from parsimon.intervals import residual_quantiles
from parsimon.methods.base import Method
from parsimon.model import Model
from parsimon.run import Run, running
from parsimon.selection.samples import Sample, Splits
from parsimon.selection.validation import KEPT_RESIDUALS, Score, pool

FOLDS = 10


def calibrate(
    method: Method, model: Model, data: Any, y: Any = None, weights: Any = None, groups: Any = None
) -> Model:
    """The model, with the residuals of repeating all that led to it without each fold's rows."""
    if model.family is not GAUSSIAN:
        raise OptionError(
            f"A {model.family.name} response has no prediction interval, so there is nothing to "
            "calibrate. Use compare to learn how well the model predicts."
        )
    if model.classical is not None:
        return model  # Nothing was selected, so its classical intervals stand.
    method = changed(method, random_state=method.seed())
    cv = method.options()["cv"]
    if isinstance(cv, Real) or (isinstance(cv, str) and cv == "loo"):
        cv = FOLDS  # Other folds follow the user's knowledge of the rows, such as their order.
    with running(method.n_jobs) as run:
        sample = sample_for(changed(method, select="cv", cv=cv), data, y, weights, groups, run)
        _require_training_data(sample, model)
        with sample.locating_bad_values():
            found = residual_quantiles(
                _residuals(method, model, sample.splits(cv, method.seed()), run)
            )
    details = model.path.details | {
        "calibrated_point": model.point,
        "calibrated_quantiles": found["residual_quantiles"][0],
        "calibrated_count": found["residual_count"],
    }
    return replace(model, path=replace(model.path, details=details))


def _require_training_data(sample: Sample, model: Model) -> None:
    """Fewer rows only widen the intervals; more, or other columns, would be another model."""
    ours, theirs = sample.encoding, model.encoding
    if set(ours.layout.terms) != set(theirs.layout.terms):
        difference = "has other columns than"
    elif len(ours.response_names) != len(theirs.response_names):
        difference = "has other responses than"
    elif sample.problem.n > model.criteria.n:
        difference = f"has {sample.problem.n:,} rows, more than the {model.criteria.n:,} that"
    else:
        return
    raise DataError(
        f"calibrate repeats the fit on parts of the training data, but this data {difference} the "
        "model was fitted to. Pass the same data as to fit."
    )


def _residuals(method: Method, model: Model, splits: Splits, run: Run) -> Floats:
    problem, count = splits.sample.problem, len(splits)
    # `at` may have moved the model: by another rule, or to a point that is then held fixed.
    fixed = model.rule is None and not method.pinned()
    if model.rule not in (None, method.rule(problem)):
        method = changed(method, select=model.rule)
    method = within_own_time(method, count, count_lanes(problem, count, run))

    def one_fold(fold: int, run: Run) -> Score:
        run.report(f"Calibrating: fold {fold + 1} of {count}")
        split = splits[fold]
        if fixed:
            path = method.solve(split.training.problem, model.path.grid, Run(run.jobs, True))
            fitted = replace(model, path=path)
        else:
            fitted = fit_part(method, split.training, run)
        return score_model(fitted, split.held_out, max(KEPT_RESIDUALS // count, 1))

    residuals = pool(each_part(one_fold, count, problem, run)).residuals
    assert residuals is not None
    return residuals
