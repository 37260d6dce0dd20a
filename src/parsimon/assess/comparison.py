"""Every method on the same held-out rows, with all its tuning and searching redone without them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from parsimon.arrays import Integers
from parsimon.assess.entrants import NULL, Entrant, Methods, common_family, enter, labelled
from parsimon.assess.ranking import Evidence
from parsimon.assess.refitting import changed, count_lanes, formula_of, seeds, sharing_time
from parsimon.assess.results import Comparison, Standing
from parsimon.assess.trials import Outcome, TestSet, Trial, nests, on_folds, on_test_set
from parsimon.assess.verdict import Judgement
from parsimon.errors import DataError, OptionError, counted
from parsimon.families import GAUSSIAN
from parsimon.fitting import fit_sample
from parsimon.intake import sample_for
from parsimon.methods import make_method
from parsimon.methods.base import check_count, check_number
from parsimon.model import Model
from parsimon.run import Run, running

MOST_FITS = 2_000
"""Of each method. Far fewer already leave no noise from the choice of folds."""


@dataclass(frozen=True, eq=False)
class Contest:
    """What the entrants that were run did on each held-out part. The rest is as in `Evidence`."""

    design: str
    outcomes: list[list[Outcome]]
    final_fit: Callable[[str], Model]
    groups: Integers | None
    repeats: int = 1
    overlap: float = 0.0
    shuffled: bool = True
    notes: Sequence[str] = ()


def compare(
    formula: str | None,
    data: Any,
    y: Any = None,
    *,
    methods: Methods = None,
    cv: Any = 10,
    repeats: int = 1,
    weights: Any = None,
    groups: Any = None,
    test: Any = None,
    family: str | None = None,
    missing: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    time_limit: float = 10.0,
) -> Comparison:
    """Compare methods by nested cross-validation, or on `test`: a table, or a pair (X, y)."""
    _check(cv, repeats, test, time_limit)
    given = labelled(methods)
    shared: dict[str, Any] = {"missing": missing, "random_state": random_state, "n_jobs": n_jobs}
    template = make_method("lasso", formula, family=common_family(given, family), cv=cv, **shared)
    template.check()
    template.random_state = seed = template.seed()
    with running(n_jobs) as run:
        entrants, notes = enter(
            given, methods is None, template, lambda m: sample_for(m, data, y, weights, groups, run)
        )
        able = [entrant for entrant in entrants if not entrant.reason]
        with entrants[0].sample.locating_bad_values():
            if test is None:
                fold_seeds, grouped = seeds(seed, repeats), groups is not None
                contest = _cross_validated(able, cv, fold_seeds, grouped, time_limit, run)
            else:
                able = [_tuned_by(entrant, cv) for entrant in able]
                samples = list(dict.fromkeys(entrant.sample for entrant in able))
                contest = _tested(
                    able, TestSet.read(test, samples, weights, groups), time_limit, run
                )
            return _concluded(entrants, contest, notes)


def _check(cv: Any, repeats: int, test: Any, time_limit: float) -> None:
    check_count("repeats", repeats, 1, required=True)
    check_number("time_limit", time_limit, 0, required=True)
    if repeats > 1 and (test is not None or not isinstance(cv, Real)):
        raise OptionError(
            "repeats draws new random folds, so it needs cv as a number, and no test set. "
            "Leave repeats out."
        )
    _require_few(repeats * (int(cv) if isinstance(cv, Integral) and repeats > 1 else 1))


def _require_few(fits: int) -> None:
    if fits > MOST_FITS:
        raise OptionError(
            f"That would tune and fit each method {fits:,} times; the limit is {MOST_FITS:,}. "
            "Use cv=10, with up to 10 repeats."
        )


def _timed(entrants: list[Entrant], seconds: float, fits: int, lanes: int) -> list[Entrant]:
    """Searches that have a time limit share `seconds` equally."""
    each = seconds / max(1, sum(hasattr(entrant.method, "time_limit") for entrant in entrants))
    return [replace(e, method=sharing_time(e.method, fits, lanes, each)) for e in entrants]


def _cross_validated(
    entrants: list[Entrant],
    cv: Any,
    fold_seeds: list[int],
    grouped: bool,
    time_limit: float,
    run: Run,
) -> Contest:
    sample, repeats = entrants[0].sample, len(fold_seeds)
    outer = [sample.splits(cv, seed) for seed in fold_seeds]
    folds, problem = outer[0].folds, sample.problem
    _require_few(fits := folds.count * repeats)
    nested, ordered = nests(folds, problem), isinstance(cv, str) and cv == "time"
    if nested or ordered:
        entrants = [_tuned_by(entrant, cv) for entrant in entrants]
    lanes = count_lanes(problem, fits, run)
    entrants = _timed(entrants, time_limit, fits + lanes, lanes)  # One more round: the final fit.
    outcomes = on_folds(entrants, outer, run)

    def final_fit(label: str) -> Model:
        entrant = next(entrant for entrant in entrants if entrant.label == label)
        splits = outer[0] if nested and entrant.by_name and entrant.sample is sample else None
        run.report(f"Fitting {label} to all rows")
        fresh = Run(run.jobs, progress=run.progress)
        return fit_sample(entrant.method, entrant.sample, fresh, splits)

    groups = None
    if sample.dataset.groups is not None:
        known = np.asarray(sample.roster.groups)
        scored = (known[np.hstack(splits.folds.tests)] for splits in outer)
        groups = np.hstack([part * repeats + repeat for repeat, part in enumerate(scored)])
    overlap = 1 / (folds.count - 1) if folds.count > 1 else 0.0
    if folds.labels is None:
        overlap = float(np.mean([len(test) / len(train) for train, test in folds.pairs]))
    design = "a validation set" if folds.count == 1 else f"{folds.count:,}-fold cross-validation"
    design += " in time order" * ordered + ", keeping groups together" * grouped
    design += f", repeated {repeats:,} times" * (repeats > 1)
    # A stream deals its groups to folds, and then forgets them.
    shuffled = isinstance(cv, Real) and grouped == (groups is not None)
    return Contest(design, outcomes, final_fit, groups, repeats, overlap, shuffled)


def _tuned_by(entrant: Entrant, cv: Any) -> Entrant:
    if not (entrant.by_name and hasattr(entrant.method, "cv")):
        return entrant
    return replace(entrant, method=changed(entrant.method, cv=cv))


def _tested(entrants: list[Entrant], test: TestSet, time_limit: float, run: Run) -> Contest:
    outcomes, models = on_test_set(_timed(entrants, time_limit, 1, 1), test, run)
    design = f"a test set of {counted(test.problems[entrants[0].sample].n, 'row')}"
    return Contest(design, [outcomes], models.__getitem__, test.groups, notes=test.notes)


def _concluded(entrants: list[Entrant], contest: Contest, notes: list[str]) -> Comparison:
    sample, problem = entrants[0].sample, entrants[0].sample.problem
    reasons = {entrant.label: entrant.reason for entrant in entrants}
    able = [label for label in reasons if not reasons[label]]
    trials: dict[str, list[Trial]] = {}
    for label, outcomes in zip(able, zip(*contest.outcomes, strict=True), strict=True):
        reasons[label] = next((each for each in outcomes if isinstance(each, str)), "")
        if not reasons[label]:
            trials[label] = list(outcomes)
    if reasons[NULL]:
        raise DataError(f"Not even the null model can be assessed. {reasons[NULL]}")
    judgement = _judgement(trials, contest, entrants[0])
    ran = {standing.method: standing for standing in judgement.standings()}
    best = judgement.labels[judgement.best]
    model = contest.final_fit(best)
    return Comparison(
        formula_of(sample),
        problem.family,
        problem.n,
        problem.p,
        contest.design,
        tuple(ran.get(label) or Standing(label, reason=reasons[label]) for label in reasons),
        judgement.labels[judgement.lowest],
        best,
        replace(model, title="Null model") if best == NULL else model,
        judgement.verdict(),
        (*notes, *contest.notes, *_time_notes(trials)),
    )


def _judgement(trials: dict[str, list[Trial]], contest: Contest, null: Entrant) -> Judgement:
    scores = [[trial.score for trial in each] for each in trials.values()]
    family = null.sample.problem.family
    design = contest.repeats, contest.overlap, contest.groups, contest.shuffled
    return Judgement(
        list(trials),
        np.array([np.mean([trial.size for trial in each]) for each in trials.values()]),
        np.array([sum(trial.seconds for trial in each) for each in trials.values()]),
        Evidence(scores, *design, least_dispersion=float(family is not GAUSSIAN)),
        family,
    )


def _time_notes(trials: dict[str, list[Trial]]) -> list[str]:
    return [
        f"The search of {label} was not proven exact in {late:,} of {counted(len(each), 'fit')}, "
        "and used the best subset found by then. A longer time limit may change its row."
        for label, each in trials.items()
        if (late := sum(trial.unproven for trial in each))
    ]
