"""Encoded rows, and their splits into training and held-out parts with nothing leaking across."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsimon.arrays import Integers
from parsimon.data.dataset import Dataset
from parsimon.data.encoding import Encoding
from parsimon.data.targets import read_groups
from parsimon.families import BINOMIAL, GAUSSIAN, Family
from parsimon.problem import Problem, rows_of
from parsimon.problem.moments import NotFiniteError
from parsimon.selection.folds import Folds, Roster, make_folds

SPARE_NUMBERS = 3_000_000
"""So many numbers may be held for the folds of even the smallest table."""


@dataclass(eq=False)
class Sample:
    """Some rows of a dataset, encoded exactly as a fit on them alone would encode them."""

    dataset: Dataset
    problem: Problem
    positions: Integers
    """Where each row stood in the input."""
    n_input: int
    _splits: dict[Any, Splits] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, family: Family = GAUSSIAN, jobs: int = 1) -> Sample:
        encoding = dataset.encoding
        rows = rows_of(dataset.matrix, dataset.response, dataset.weights, dataset.offset, family)
        problem = Problem(encoding.layout, encoding.intercept, rows, family, jobs)
        positions = rows.index if dataset.kept is None else dataset.kept
        return cls(dataset, problem, positions, dataset.n_input)

    @property
    def encoding(self) -> Encoding:
        return self.dataset.encoding

    @contextmanager
    def locating_bad_values(self) -> Iterator[None]:
        """Turn a pass's discovery of NaN or infinity into an error that says where."""
        try:
            yield
        except NotFiniteError:
            self.dataset.check_finite()
            raise

    @property
    def roster(self) -> Roster:
        rows, groups = self.problem.rows, self.dataset.groups
        groups = None if groups is None else groups[rows.index]
        stratify = self.problem.family is BINOMIAL
        return Roster(self.positions, self.n_input, rows.response, groups, stratify)

    def splits(self, cv: Any, seed: int) -> Splits:
        """The splits for a `cv` option; methods that ask for the same ones share their work."""
        if not isinstance(cv, int | float | str):
            return Splits(self, make_folds(cv, self.roster, seed))
        if (cv, seed) not in self._splits:
            self._splits[cv, seed] = Splits(self, make_folds(self._labels(cv), self.roster, seed))
        return self._splits[cv, seed]

    def _labels(self, cv: Any) -> Any:
        """The fold of each input row, if `cv` names the fold column; otherwise `cv` itself."""
        if cv != self.dataset.folds:
            return cv
        labels = np.zeros(self.n_input, np.int64)
        labels[self.positions] = read_groups(cv, self.dataset.sample.table, self.positions)
        return labels

    def encodes_alike(self, rows: Integers) -> bool:
        """Whether a fit on some of the rows would learn this same encoding."""
        return self.dataset.stateless or self.dataset.encodes_alike(self.problem.rows.index[rows])

    def part(self, rows: Integers, problem: Problem | None = None) -> Sample:
        """Some of the rows, encoded afresh if need be. `problem` is theirs if it is not."""
        if problem is None and not self.encodes_alike(rows):
            dataset = self.dataset.subset(self.problem.rows.index[rows])
            problem = Sample.of(dataset, self.problem.family).problem
        else:
            dataset, problem = self.dataset, problem or self.problem.take(rows)
        return Sample(dataset, problem, self.positions[rows], self.n_input)

    def seen_by(self, training: Sample, rows: Integers) -> Problem:
        """Some of the rows under the encoding that `training` learned."""
        if training.dataset is self.dataset:
            return self.problem.take(rows)
        dataset, index = self.dataset, self.problem.rows.index[rows]
        weights, offset = (
            None if v is None else v[index] for v in (dataset.weights, dataset.offset)
        )
        matrix = dataset.encode_rows(training.encoding, index)
        family = self.problem.family
        return training.problem.on(
            rows_of(matrix, dataset.response[index], weights, offset, family)
        )


@dataclass(frozen=True, eq=False)
class Split:
    training: Sample
    held_out: Problem


class Splits:
    """The splits of a sample. Tall least squares data is read once, into moments by fold."""

    def __init__(self, sample: Sample, folds: Folds, pieces: list[Problem] | None = None) -> None:
        self.sample, self.folds = sample, folds
        problem, spare = sample.problem, SPARE_NUMBERS
        self._by_moments = (
            problem.family is GAUSSIAN
            and folds.labels is not None
            and problem.tall_at(problem.n - max(map(len, folds.tests)))
        )
        self._held: dict[int, Split] = {}
        # Each split that is held costs four numbers a row, so only if other methods will want it.
        self._shared = pieces is not None or problem.n < 20_000
        size = folds.count * (problem.p + 10) ** 2
        self._small = folds.count <= 50 and size <= max(spare, problem.n * problem.p / 20)
        if pieces is None and self._by_moments and self._small:
            pieces = self._divide() if sample.encodes_alike(folds.train(0)) else None
        self.pieces = pieces

    def _divide(self) -> list[Problem]:
        problem, tests = self.sample.problem, self.folds.tests
        found = problem.rows.moments(tests, problem.jobs)
        pieces = [problem.take(test, moments) for test, moments in zip(tests, found, strict=True)]
        if "moments" not in vars(problem) and not problem.pieces:
            problem.pieces = pieces
        return pieces

    def __len__(self) -> int:
        return self.folds.count

    def __getitem__(self, fold: int) -> Split:
        split = self._held.get(fold) or self._split(fold)
        if self._small and self._by_moments and self._shared:
            self._held[fold] = split  # Its factorizations then serve other methods too.
        return split

    def _split(self, fold: int) -> Split:
        sample, problem = self.sample, self.sample.problem
        train, test = self.folds.train(fold), self.folds.tests[fold]
        if not (self._by_moments and sample.encodes_alike(train)):
            training = sample.part(train)
            return Split(training, sample.seen_by(training, test))
        if self.pieces is not None:
            merged = problem.on(problem.rows.take(train), pieces=self._others(fold))
            return Split(sample.part(train, merged), self.pieces[fold])
        # There are too many moments to hold, so subtract this fold's where that is accurate.
        held_out = problem.take(test)
        rest = problem.take(train, held_out.rows.taken_from(problem.moments))
        return Split(sample.part(train, rest), held_out)

    def _others(self, fold: int) -> list[Problem]:
        assert self.pieces is not None
        return self.pieces[:fold] + self.pieces[fold + 1 :]

    def within(self, fold: int, split: Split) -> Splits:
        """Split one training set by the other folds, which takes no new pass over tall data."""
        labels = self.folds.labels
        assert labels is not None
        inner = labels[labels != fold]
        folds = Folds(self.folds.count - 1, inner - (inner > np.int64(fold)))
        shared = self.pieces is not None and split.training.dataset is self.sample.dataset
        return Splits(split.training, folds, self._others(fold) if shared else None)
