"""Stability selection on complementary halves.

Meinshausen and Buhlmann (2010) bound the expected number of noise terms that are selected often;
Shah and Samworth (2013) give the complementary halves, and the sharper bound used here.
"""

from collections import Counter
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.assess.refitting import (
    changed,
    count_lanes,
    each_part,
    fit_part,
    formula_of,
    is_unproven,
    require_one_response,
    require_selector,
    seeds,
    within_own_time,
)
from parsimon.assess.results import FrequentModel, Stability
from parsimon.assess.stand_ins import find_stand_ins
from parsimon.errors import DataError, OptionError, counted, listing
from parsimon.intake import sample_for
from parsimon.layout import Layout
from parsimon.methods.base import Method, check_count, check_number, names_in
from parsimon.problem import Problem
from parsimon.run import Run, running
from parsimon.selection.folds import make_folds
from parsimon.selection.samples import Sample

MOST_PAIRS = 5_000
LEAST_ROWS = 8
MANY_TERMS = 250
"""With fewer, the bound at a threshold of 0.6 would let a half select only a handful of terms."""
FEW_TERMS = 100
"""With fewer, even the bound at a threshold of 0.75 caps a half at nine terms or less."""
MOST_MODELS = 5


def stability(
    method: Method,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    pairs: int = 50,
    threshold: float | None = None,
    false_selections: float | str | None = "auto",
) -> Stability:
    """Fit to both halves of `pairs` random splits. The seed and threads are the method's."""
    require_selector(method, "stability")
    _check(pairs, threshold, false_selections)
    with running(method.n_jobs) as run:
        sample = sample_for(method, data, y, weights, groups, run, "stability")
        problem, layout = sample.problem, sample.problem.layout
        _require_enough(sample)
        kept = np.unique(layout.term_of[layout.find_columns(_kept(method), "keep")])
        candidates = int(np.count_nonzero(np.diff(layout.starts))) - len(kept)
        threshold = threshold or (0.6 if candidates >= MANY_TERMS else 0.75)
        cap = bound = None
        notes = list(sample.dataset.notes)
        if false_selections is not None and _tunes_a_lasso(method) and candidates:
            if false_selections == "auto" and _suits_bic(problem):
                # Ridge shrinkage makes an idle column so cheap that only a refit shows its worth.
                relax = method.options()["relax"] if _mixes(method)[0] == 1 else True
                method = changed(method, select="bic", relax=relax)
                notes.append(
                    "Each half chose its penalty by BIC. With so few terms, a bound on false "
                    "selections needs a cap that shuts out real terms; false_selections=1 sets one."
                )
            else:
                allowed = 1.0 if isinstance(false_selections, str) else false_selections
                cap = _largest_cap(allowed, candidates, threshold, pairs, problem.n)
                bound = false_selection_bound(cap, candidates, threshold, pairs)
        with sample.locating_bad_values():
            chosen, unproven = _selections(method, sample, pairs, cap, kept, run)
            stand_ins = find_stand_ins(chosen, problem)
    frequencies = chosen.mean(axis=0)
    order = np.argsort(-frequencies, kind="stable")
    notes += _notes(layout, kept, unproven)
    if cap is not None and cap < min(candidates, 2 * int(np.sum(frequencies >= 0.5))):
        notes.append(
            f"The leading terms take up most of the cap of {cap:,}, so others that matter may be "
            "crowded out. Allow more false selections to raise it."
        )
    return Stability(
        method.title,
        formula_of(sample),
        problem.family,
        problem.n,
        len(chosen),
        tuple(layout.terms[term] for term in order),
        frequencies[order],
        threshold,
        float(frequencies.sum()),
        cap,
        bound,
        stand_ins,
        _frequent_models(chosen, layout),
        tuple(notes),
    )


def _check(pairs: int, threshold: float | None, false_selections: Any) -> None:
    check_count("pairs", pairs, 1, required=True)
    check_number("pairs", pairs, 1, MOST_PAIRS)
    check_number("threshold", threshold, 0, 1)
    if false_selections != "auto":
        check_number("false_selections", false_selections, 0)
    if threshold is not None and threshold <= 0.5:
        raise OptionError(f"threshold={threshold} must be above 0.5. From 0.6 to 0.9 is usual.")


def _require_enough(sample: Sample) -> None:
    require_one_response(sample, "stability")
    if sample.problem.n < LEAST_ROWS:
        raise DataError(
            f"Halves of {counted(sample.problem.n, 'row')} are too small to select on. "
            f"stability needs at least {LEAST_ROWS} rows."
        )


def _kept(method: Method) -> list[Any]:
    return names_in(getattr(method, "keep", None))


def _mixes(method: Method) -> Floats:
    return np.ravel(getattr(method, "l1_ratio", 1.0))


def _tunes_a_lasso(method: Method) -> bool:
    """Whether there is one path of penalties, and the user left the choice on it open."""
    options = method.options()
    is_open = all(options.get(name) is None for name in ("lam", "bound", "select"))
    mix = _mixes(method)
    return "lam" in options and is_open and len(mix) == 1 and bool(mix[0] > 0)


def _suits_bic(problem: Problem) -> bool:
    """Few terms, and two rows for each column in a half, short of which BIC fits the noise."""
    return len(problem.layout.terms) < FEW_TERMS and problem.n >= 4 * problem.p


def false_selection_bound(cap: int, candidates: int, threshold: float, pairs: int) -> float:
    """The expected number of noise terms at the threshold, if each half selects `cap` terms."""
    share, step, factor = cap / candidates, 1 / (2 * pairs), 1 / (2 * threshold - 1)
    least = 0.5 + min(share**2, step + 0.75 * share**2)
    if share**2 <= 1 / 3 and threshold > least and threshold >= 0.5 + 2 * step:  # Unimodal case.
        if threshold <= 0.75:
            factor = min(factor, 1 / (2 * (2 * threshold - 1 - step)))
        else:
            factor = min(factor, 4 * (1 - threshold + step) / (1 + 2 * step))
    return min(factor * cap * share, candidates)


def _largest_cap(allowed: float, candidates: int, threshold: float, pairs: int, n: int) -> int:
    """At least one; fewer than all the terms, and at most half the rows of a half-sample."""
    cap, most = 1, min(candidates - 1, n // 4)
    while cap < most and false_selection_bound(cap + 1, candidates, threshold, pairs) <= allowed:
        cap += 1
    return cap


def _selections(
    method: Method, sample: Sample, pairs: int, cap: int | None, kept: Integers, run: Run
) -> tuple[Mask, int]:
    """Halves by terms, and how many of the searches ran out of time."""
    problem, roster, count = sample.problem, sample.roster, 2 * pairs
    pair_seeds = seeds(method.seed(), pairs)
    method = within_own_time(method, count, count_lanes(problem, count, run))

    def one_half(number: int, run: Run) -> tuple[Integers, bool]:
        run.report(f"Selecting on half-sample {number + 1} of {count}")
        half = sample.part(make_folds(2, roster, pair_seeds[number // 2]).tests[number % 2])
        if cap is not None:
            return _first_terms(method, half.problem, cap, kept, run), False
        try:
            model = fit_part(method, half, run)
        except DataError as error:
            raise DataError(f"On half of the rows: {error}") from error
        return half.problem.layout.term_of[model.columns], is_unproven(model)

    found = each_part(one_half, count, problem, run)
    chosen = np.zeros((count, len(problem.layout.terms)), np.bool_)
    for row, (terms, _) in zip(chosen, found, strict=True):
        row[terms] = True
    return chosen, sum(unproven for _, unproven in found)


def _first_terms(method: Method, problem: Problem, cap: int, kept: Integers, run: Run) -> Integers:
    """The terms of the last model before the path first holds more than `cap`."""
    widths = np.diff(problem.layout.starts)
    enough = np.sort(widths)[::-1][:cap].sum() + widths[kept].sum()
    run = Run(run.jobs, in_fold=True, enough=enough)
    path = changed(method, relax=False).solve(problem, None, run)
    terms, first = np.unique(problem.layout.term_of[path.support], return_index=True)
    if not len(terms):
        return terms
    held = np.logical_or.reduceat(path.values[:, 0] != 0, first, axis=1)
    over = held[:, ~np.isin(terms, kept)].sum(axis=1) > cap
    if over[0]:
        return kept
    return terms[held[np.argmax(over) - 1]]  # The last point, if none is over.


def _frequent_models(chosen: Mask, layout: Layout) -> tuple[FrequentModel, ...]:
    counts = Counter(tuple(np.flatnonzero(row).tolist()) for row in chosen)
    return tuple(
        FrequentModel(tuple(layout.terms[term] for term in terms), count / len(chosen))
        for terms, count in counts.most_common(MOST_MODELS)
    )


def _notes(layout: Layout, kept: Integers, unproven: int) -> list[str]:
    notes = []
    if len(kept):
        names = listing([layout.terms[term] for term in kept])
        notes.append(f"Always kept, so their frequency is no evidence: {names}.")
    if unproven:
        notes.append(
            f"The search was not proven exact in {counted(unproven, 'half-sample')}, which share "
            "the time limit. A longer one may change the frequencies."
        )
    return notes
