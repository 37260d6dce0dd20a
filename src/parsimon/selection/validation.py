"""The one cross-validation driver."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError
from parsimon.families import BINOMIAL, GAUSSIAN, Family
from parsimon.path import Path
from parsimon.problem import Problem, Rows
from parsimon.problem.scoring import linear_predictor, squared_error
from parsimon.run import Run
from parsimon.selection.samples import Splits
from parsimon.selection.spreading import spread

SCORINGS = ("deviance", "mse", "mae", "misclassification", "auc")
KEPT_RESIDUALS = 4000
"""About this many out-of-fold residuals are enough to place a prediction interval."""


@dataclass(frozen=True, eq=False)
class Score:
    """Each point's loss on one held-out part, and its loss on each of a sample of those rows."""

    weight: float
    loss: Floats
    row_losses: Floats
    residuals: Floats | None
    """Points by responses by sampled rows, times the root of the weight; Gaussian only."""
    count: int
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Validation:
    """Each point's estimated loss and its standard error: glmnet's `cvm` and `cvsd`."""

    loss: Floats
    standard_error: Floats
    scores: list[Score]

    @property
    def residuals(self) -> Floats | None:
        parts = [score.residuals for score in self.scores if score.residuals is not None]
        return np.concatenate(parts, axis=2) if parts else None


def check_scoring(scoring: str, family: Family) -> None:
    if scoring in ("misclassification", "auc") and family is not BINOMIAL:
        raise OptionError(f"scoring={scoring!r} needs family='binomial'. Use 'deviance' or 'mae'.")


def cross_validate(
    splits: Splits, solve: Callable[[Problem, Run], Path], scoring: str, run: Run
) -> Validation:
    """Solve on each training set, side by side, and score on the rows held out from it."""
    count = len(splits)
    lanes = min(run.jobs, count)
    kept = max(KEPT_RESIDUALS // count, 1) if run.reported or count == 1 else 0

    def one_fold(fold: int) -> Score:
        run.report(f"Cross-validating: fold {fold + 1} of {count}")
        split, rounds_left = splits[fold], -(-count // lanes) - fold // lanes
        inner = replace(run, jobs=max(1, run.jobs // count), in_fold=True, share=1 / rounds_left)
        path = solve(split.training.problem, inner)
        found = score(split.held_out, path, scoring, kept)
        return found if count == 1 else replace(found, row_losses=np.empty((len(path), 0)))

    return pool(spread(one_fold, count, lanes))


def pool(scores: list[Score]) -> Validation:
    """Average the folds by their weight. One split takes its error from the spread of its rows."""
    losses = np.array([score.loss for score in scores])
    shares = np.array([score.weight for score in scores])
    if not shares.any():
        raise OptionError("No fold holds both outcomes, so AUC is undefined. Use fewer folds.")
    shares /= shares.sum()
    loss = shares @ losses
    if len(scores) == 1:
        variance = scores[0].row_losses.var(axis=1) / max(scores[0].count - 1, 1)
    else:
        variance = shares @ (losses - loss) ** 2 / (len(scores) - 1)
    return Validation(loss, np.sqrt(variance), scores)


def score(held_out: Problem, path: Path, scoring: str, kept: int = KEPT_RESIDUALS) -> Score:
    """Score a path on held-out rows, and keep the losses of at most `kept` of them."""
    family, rows, whole = held_out.family, held_out.examples, None
    if held_out.source is None or held_out.n > kept:
        whole = _whole_loss(held_out, path, scoring)
        if kept == 0:
            return Score(whole[1], whole[0], np.empty((len(path), 0)), None, held_out.n, path.notes)
        rows = rows.take(np.linspace(0, len(rows) - 1, min(kept, len(rows))).astype(np.int64))
    eta = linear_predictor(rows, path)
    row_losses = _row_losses(rows, eta, family, scoring)
    loss, weight = whole or _average(rows, row_losses, scoring)
    residuals = (rows.response.T - eta) * np.sqrt(rows.weights) if family is GAUSSIAN else None
    row_losses *= rows.weights / rows.weights.mean()
    return Score(weight, loss, row_losses, residuals, held_out.n, path.notes)


def _whole_loss(held_out: Problem, path: Path, scoring: str) -> tuple[Floats, float]:
    """The loss on all the rows, and their weight: from moments where those are cheaper."""
    by_squares = held_out.family is GAUSSIAN and scoring in ("deviance", "mse")
    ample = held_out.source is None or (held_out.known and held_out.n > 4 * len(path.support))
    if by_squares and ample and (loss := squared_error(held_out, path)) is not None:
        return loss, held_out.moments.weight
    return _mean_loss(held_out.rows, path, held_out.family, scoring)


def _mean_loss(rows: Rows, path: Path, family: Family, scoring: str) -> tuple[Floats, float]:
    # AUC ranks all the rows together; the other losses add up block by block.
    blocks = [rows] if scoring == "auc" else [block for _, block in rows.blocks(len(path))]
    losses, weights = [], []
    for block in blocks:
        eta = linear_predictor(block, path)
        loss, weight = _average(block, _row_losses(block, eta, family, scoring), scoring)
        losses.append(loss * weight)
        weights.append(weight)
    return np.sum(losses, axis=0) / (sum(weights) or 1), sum(weights)


def _average(rows: Rows, row_losses: Floats, scoring: str) -> tuple[Floats, float]:
    weight = float(rows.weights.sum())
    if scoring == "auc" and np.ptp(rows.response) == 0:
        weight = 0.0  # With one outcome there is nothing to rank, so the fold does not count.
    return row_losses @ rows.weights / (weight or np.inf), weight


def _row_losses(rows: Rows, eta: Floats, family: Family, scoring: str) -> Floats:
    """Points by rows. For AUC, the share of the other class that a row is wrongly ranked with."""
    y = rows.response.T
    if scoring == "auc":
        return np.array([_misranked(y[0], rows.weights, point[0]) for point in eta])
    if scoring == "deviance":
        losses = family.deviance(y, eta)
    elif scoring == "misclassification":
        losses = ((eta > 0) != (y > 0.5)).astype(float)
    else:
        losses = np.abs(y - family.mean(eta)) ** (2 if scoring == "mse" else 1)
    return losses[:, 0] if len(y) == 1 else losses.mean(axis=1)


def _misranked(y: Floats, weights: Floats, eta: Floats) -> Floats:
    """Placement values (DeLong, 1988), whose weighted mean is 1 - AUC. Ties count half."""
    _, rank = np.unique(eta, return_inverse=True)
    events, others = np.bincount(rank, weights * y), np.bincount(rank, weights * (1 - y))
    events_below = (np.cumsum(events) - events / 2) / (events.sum() or 1)
    others_above = 1 - (np.cumsum(others) - others / 2) / (others.sum() or 1)
    return np.where(y > 0.5, others_above[rank], events_below[rank])
