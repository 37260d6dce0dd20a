"""A stream's totals as a sample, which fits and splits as one in memory does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import accumulate as running_sums
from numbers import Integral
from typing import Any

import numpy as np

from parsimon.data.columns import Factor, as_factor
from parsimon.data.dataset import check_options, response_note, zero_weight_note
from parsimon.data.encoding import Encoding
from parsimon.data.gaps import dropped_note
from parsimon.data.predictors import review
from parsimon.data.targets import binary_note
from parsimon.errors import DataError, NeedsRowsError, listing
from parsimon.run import Run
from parsimon.selection.folds import Folds, deal_groups, fold_column, require_count, require_folds
from parsimon.selection.samples import SPARE_NUMBERS, Sample, Split, Splits
from parsimon.streaming.codings import Coding
from parsimon.streaming.encoder import Ledger, changed_error
from parsimon.streaming.plan import IN_MEMORY, Plan, Planner, Roles
from parsimon.streaming.sources import Source, source_of
from parsimon.streaming.totals import (
    NARROW,
    Dealing,
    Fold,
    Totals,
    accumulate,
    census,
    merge_censuses,
    require_room,
)
from parsimon.threads import one_blas_thread

_MOST_READING_NOTES = 20


def needs_rows(what: str, instead: str) -> NeedsRowsError:
    return NeedsRowsError(
        f"{what} needs the rows themselves, but streamed data keeps only their cross-products. "
        f"Use {instead}, {IN_MEMORY}"
    )


@dataclass(frozen=True, eq=False)
class Described:
    """The part of a `Dataset` that is not rows."""

    encoding: Encoding
    notes: list[str]
    groups: None = None


class StreamedSample(Sample):
    """Some folds of a stream, encoded exactly as a fit on them alone would encode them."""

    dataset: Any

    def __init__(self, plan: Plan, folds: Sequence[Fold], stream: Stream | None = None) -> None:
        self.coding, self.folds, self._stream = Coding(plan, folds), folds, stream
        self.dataset = Described(self.coding.encoding, [])
        self.problem = self.coding.problem(folds)
        self.n_input = self.problem.n
        self._splits = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stream": None}  # A worker needs the totals, and not the source.

    def locating_bad_values(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()

    @property
    def positions(self) -> Any:  # type: ignore[override]
        raise needs_rows("Choosing among rows", "fit, or compare with one formula")

    def splits(self, cv: Any, seed: int) -> Splits:
        """Folds other than those that were added up take a further pass."""
        _check_cv(cv)
        if self._stream is None:
            raise needs_rows("Dealing new folds within a fold", "methods by name and 3 to 20 folds")
        if (cv, seed) not in self._splits:
            folds = self._stream.folds(cv, seed)
            require_folds(len(folds), self.problem.n)
            self._splits[cv, seed] = StreamedSplits(self, folds)
        return self._splits[cv, seed]


class StreamedSplits(Splits):
    def __init__(self, sample: StreamedSample, folds: Sequence[Fold]) -> None:
        # The folds share out the rows, as labels do, though no row is held.
        self.sample, self.folds, self.pieces = sample, Folds(len(folds), np.arange(0)), None
        self._plan, self._totals = sample.coding.plan, list(folds)
        self._held = {}
        self._small = len(folds) * self._plan.width**2 <= SPARE_NUMBERS

    def __getitem__(self, fold: int) -> Split:
        if fold in self._held:
            return self._held[fold]
        training = StreamedSample(self._plan, self._totals[:fold] + self._totals[fold + 1 :])
        split = Split(training, training.coding.problem([self._totals[fold]]))
        if self._small:
            self._held[fold] = split  # Its factorizations then serve other methods too.
        return split

    def within(self, fold: int, split: Split) -> Splits:
        assert isinstance(split.training, StreamedSample)
        return StreamedSplits(split.training, split.training.folds)


class Stream:
    """A source, its plan, and the passes that add it up."""

    def __init__(self, source: Source, roles: Roles, grouped: bool, run: Run) -> None:
        self.source, self.grouped, self.run = source, grouped, run
        self.planner = Planner(source, roles)
        self.plan = self.planner.plan()
        self._last: tuple[Any, Totals] | None = None

    def sample(self, cv: Any, seed: int) -> StreamedSample:
        totals = self._totals(cv, seed)
        rows, gaps = totals.ledger.rows, totals.ledger.gaps
        empty = [name for name, count in gaps.items() if count == rows["answered"]]
        if unwanted := [name for name in empty if isinstance(name, str)]:
            self.planner.predictors.leave_out(list(unwanted), "every value is missing")
            if (plan := self.planner.plan()).width < self.plan.width:
                self.source.require_another_pass(f"Leaving out the empty {listing(unwanted)}")
                self.plan, self._last = plan, None
                return self.sample(cv, seed)
        notes = self._notes(totals.ledger)
        sample = StreamedSample(self.plan, self.folds(cv, seed), self)
        sample.n_input, sample.problem.jobs = rows["read"], self.run.jobs
        sample.dataset.notes.extend(notes + review(sample.encoding.design))
        if len(names := sample.encoding.response_names) == 1 and (
            0 < rows["one"] == rows["nonzero"] < rows["used"]
        ):
            sample.dataset.notes.append(binary_note(names[0]))
        if not sample.problem.root.safe:
            sample.dataset.notes.append(
                "The columns are dependent or nearly so, or the fit is nearly exact. Streamed "
                "data keeps only cross-products, so results may have fewer than 8 correct digits, "
                "and a column within 1e-6 of a combination of others counts as aliased."
            )
        return sample

    def folds(self, cv: Any, seed: int) -> list[Fold]:
        folds = self._totals(cv, seed).folds
        # Labels go in the order that they have in memory.
        keys = as_factor(Factor(np.arange(len(folds)), list(folds))).values
        return [folds[key] for key in keys]

    def _totals(self, cv: Any, seed: int) -> Totals:
        key = cv, seed if isinstance(cv, Integral) else None
        if self._last is None or self._last[0] != key:
            dealing = self._dealing(cv, seed)
            run = Run() if self.source.remote else self.run
            overlap = self.source.any_thread and run.jobs > 1
            work = partial(accumulate, self.plan, dealing, run, overlap)
            with one_blas_thread(self.plan.width < NARROW):
                totals = self.source.reduce(work, Totals.merge, self.plan.columns)
            if self._last is not None and self._last[1].ledger.rows != totals.ledger.rows:
                raise changed_error("the number of rows differs")
            self._last = key, totals
        return self._last[1]

    def _dealing(self, cv: Any, seed: int) -> Dealing:
        count = 1 if cv is None else None if isinstance(cv, str) else int(cv)
        require_room(self.plan, count or 2)
        if isinstance(cv, Integral) and self.plan.roles.folds is not None:
            raise needs_rows("Dealing folds beside a fold column", "the fold column throughout")
        by_group = self.grouped and isinstance(cv, Integral)
        if cv is None or not (by_group or self.source.parts > 1):
            return Dealing(count, seed)
        self.source.require_another_pass("Dealing the groups to folds")
        used, groups = self.source.reduce(
            partial(census, self.plan), merge_censuses, self.plan.columns
        )
        fold_of = None
        if by_group and groups.counts:
            labels = as_factor(groups.column()).labels
            sizes = np.array([groups.counts[text] for text in labels])
            fold_of = dict(zip(labels, deal_groups(cv, sizes, seed).tolist(), strict=True))
        return Dealing(count, seed, fold_of, [0, *running_sums(used)])

    def _notes(self, ledger: Ledger) -> list[str]:
        """What was dropped, in the words used in memory; an error if too much was."""
        read, weighted, answered, used = (
            ledger.rows[stage] for stage in ("read", "weighted", "answered", "used")
        )
        if not read:
            raise changed_error("it has no rows now")
        if not weighted:
            raise DataError("The weights are all zero. At least one must be positive.")
        notes = list(dict.fromkeys([*self.planner.reading_notes, *ledger.notes]))
        del notes[_MOST_READING_NOTES:]
        if weighted < read:
            notes.append(zero_weight_note(read - weighted))
        if answered < weighted:
            notes.append(response_note(self.plan.encoding.response_names, answered, weighted))
        notes += self.plan.notes
        if used < answered:
            order = {variable: at for at, variable in enumerate(self.plan.design.terms.variables)}
            variables = sorted(ledger.gaps, key=lambda variable: order.get(variable, len(order)))
            gaps = {variable: range(ledger.gaps[variable]) for variable in variables}
            notes.append(dropped_note(gaps, used, answered))
        return notes


def streamed_sample(
    formula: str | None,
    data: Any,
    y: Any,
    run: Run,
    *,
    weights: Any,
    groups: Any,
    missing: str | None,
    fit_intercept: bool,
    family: str,
    folds: str | None,
    dealt: tuple[Any, int] | None,
) -> StreamedSample:
    """Add up a stream. `dealt` has the `cv` and seed that will be asked for, to save a pass."""
    missing = check_options(formula, missing, family)
    if family != "gaussian":
        raise needs_rows(f"family={family!r}", "family='gaussian'")
    if missing == "impute":
        raise needs_rows("Imputing within each training set", "missing='drop'")
    if dealt is not None:
        _check_cv(dealt[0])
    source = source_of(data, y, weights, groups)
    names = (role if isinstance(role, str) else None for role in (weights, groups))
    roles = Roles(formula, missing, bool(fit_intercept), *names, folds)  # type: ignore[call-arg]
    return Stream(source, roles, groups is not None, run).sample(*(dealt or (None, 0)))


def _check_cv(cv: Any) -> None:
    if isinstance(cv, Integral):
        require_count(int(cv))
    elif fold_column(cv) is None:
        what = f"cv={cv!r}" if isinstance(cv, str | float) else "A cv given row by row"
        raise needs_rows(what, "a fold count or the name of a fold column")
