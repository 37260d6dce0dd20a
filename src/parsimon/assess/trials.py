"""Fitting every method to the same training rows, and scoring it on the same other rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parsimon.arrays import Integers
from parsimon.assess.entrants import Entrant
from parsimon.assess.refitting import each_part, fit_part, is_unproven, score_model
from parsimon.data.inputs import as_table
from parsimon.data.targets import check_response, read_groups, read_weights
from parsimon.errors import DataError, OptionError, ParsimonError, counted
from parsimon.fitting import fit_sample
from parsimon.model import Model
from parsimon.problem import Problem, rows_of
from parsimon.run import Run
from parsimon.selection.folds import Folds
from parsimon.selection.samples import Sample, Splits
from parsimon.selection.validation import Score

SCORED_ROWS = 10_000
"""The losses of so many rows, over all folds, are enough to tell their variance."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One method on one held-out part."""

    score: Score
    size: int
    seconds: float
    unproven: bool


Outcome = Trial | str
"""A trial, or why it failed."""


def _judged(model: Model, held_out: Problem, kept: int, started: float) -> Outcome:
    with np.errstate(over="ignore", invalid="ignore"):
        score = score_model(model, held_out, kept)
    if not score.loss[0] < 1e100 * max(model.criteria.tss, 1.0):
        return "Its predictions for held-out rows overflow. Use a method that shrinks more."
    return Trial(score, len(model.columns), time.monotonic() - started, is_unproven(model))


def nests(folds: Folds, problem: Problem) -> bool:
    """Whether the other outer folds make good inner folds; a stream has no others."""
    least = 3 if problem.source is None else 5
    return folds.labels is not None and least <= folds.count <= 20


def on_folds(entrants: Sequence[Entrant], outer: Sequence[Splits], run: Run) -> list[list[Outcome]]:
    """Each fold's outcomes, repeat after repeat. `outer` splits the first entrant's sample."""
    base, count = entrants[0].sample, len(outer[0])
    samples = dict.fromkeys(entrant.sample for entrant in entrants)
    by_sample = [
        {sample: splits if sample is base else Splits(sample, splits.folds) for sample in samples}
        for splits in outer
    ]
    total, nested = count * len(outer), nests(outer[0].folds, base.problem)
    every_row = total == 1 or base.dataset.groups is not None

    def one_fold(number: int, run: Run) -> list[Outcome]:
        repeat, fold = divmod(number, count)
        outcomes: dict[Entrant, Outcome] = {}
        for sample, splits in by_sample[repeat].items():
            split, inner = splits[fold], None
            kept = split.held_out.n if every_row else -(-SCORED_ROWS // count)
            for entrant in (entrant for entrant in entrants if entrant.sample is sample):
                run.report(f"Comparing: fold {number + 1} of {total}, {entrant.label}")
                started, shares = time.monotonic(), nested and entrant.by_name
                try:
                    if shares and inner is None:
                        inner = splits.within(fold, split)
                    model = fit_part(entrant.method, split.training, run, inner if shares else None)
                    outcomes[entrant] = _judged(model, split.held_out, kept, started)
                except ParsimonError as error:
                    outcomes[entrant] = f"In a training fold: {error}"
        return [outcomes[entrant] for entrant in entrants]

    return each_part(one_fold, total, base.problem, run)


@dataclass(frozen=True, eq=False)
class TestSet:
    """Independent rows, as each training sample encodes them."""

    problems: dict[Sample, Problem]
    groups: Integers | None
    notes: list[str]

    @classmethod
    def read(cls, test: Any, samples: Sequence[Sample], weights: Any, groups: Any) -> "TestSet":
        """Weights and groups that are columns of the training table are read from `test` too."""
        encoding, family = samples[0].encoding, samples[0].problem.family
        data, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        if y is None and encoding.formula is None:
            raise OptionError("Without a formula, give the test set as a pair: test=(X, y).")
        table, response = as_table(data), encoding.transform_response(data, y)
        weights = read_weights(weights, table) if isinstance(weights, str) else None
        encoded = [(s.encoding.transform(data), s.encoding.transform_offset(data)) for s in samples]
        total = response[:, 0] + sum(
            matrix @ np.zeros(matrix.shape[1]) + (0 if offset is None else offset)
            for matrix, offset in encoded
        )
        used = np.flatnonzero(~np.isnan(total) & (True if weights is None else weights > 0))
        if len(used) < 2:
            raise DataError(
                f"The test set has {counted(len(used), 'complete row')}, and errors cannot be "
                "compared on fewer than two. Give more rows, or use missing='impute'."
            )
        check_response(response[used], encoding.response_names, family.name, used)
        problems = {
            sample: sample.problem.on(rows_of(matrix, response, weights, offset, family).take(used))
            for sample, (matrix, offset) in zip(samples, encoded, strict=True)
        }
        lost = len(response) - len(used)
        notes = [f"Left out {counted(lost, 'test row')} with missing values or no weight."]
        grouped = isinstance(groups, str) and groups in table.names
        return cls(problems, read_groups(groups, table, used) if grouped else None, notes[:lost])


def on_test_set(
    entrants: Sequence[Entrant], test: TestSet, run: Run
) -> tuple[list[Outcome], dict[str, Model]]:
    """The outcomes, and the models by label, which are fitted to all the training rows."""
    outcomes: list[Outcome] = []
    models = {}
    for entrant in entrants:
        run.report(f"Comparing: {entrant.label}")
        started, held_out = time.monotonic(), test.problems[entrant.sample]
        try:
            model = fit_sample(entrant.method, entrant.sample, Run(run.jobs, progress=run.progress))
        except ParsimonError as error:
            outcomes.append(str(error))
        else:
            models[entrant.label] = model
            outcomes.append(_judged(model, held_out, held_out.n, started))
    return outcomes, models
