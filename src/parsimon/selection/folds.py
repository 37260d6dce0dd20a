"""Which rows each fold trains and tests on."""

from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.errors import OptionError
from parsimon.lazy import lazy

MOST_FOLDS = 20_000
SHUFFLED_BLOCK = 65_536
"""Rows are shuffled within blocks of this many, so that a stream gets the same folds."""


@dataclass(frozen=True, eq=False)
class Folds:
    """Either a fold number for each row, or any pairs of training and test positions."""

    count: int
    labels: Integers | None = None
    pairs: tuple[tuple[Integers, Integers], ...] = ()

    @classmethod
    def from_labels(cls, labels: Any) -> "Folds":
        names, numbers = np.unique(labels, return_inverse=True)
        return cls(len(names), numbers)

    @lazy
    def tests(self) -> list[Integers]:
        if self.labels is None:
            return [test for _, test in self.pairs]
        order = np.argsort(self.labels.astype(np.uint16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.labels))[:-1])

    def train(self, fold: int) -> Integers:
        return self.pairs[fold][0] if self.labels is None else np.flatnonzero(self.labels != fold)


@dataclass(frozen=True, eq=False)
class Roster:
    """The rows to be split: their positions among `n_input` rows given, and what binds them."""

    positions: Integers
    n_input: int
    response: Floats
    groups: Integers | None
    stratify: bool


def make_folds(cv: Any, roster: Roster, seed: int) -> Folds:
    """The folds for any form of the `cv` option."""
    if isinstance(cv, Integral):
        folds = _dealt(int(cv), roster, seed)
    elif isinstance(cv, Real):
        folds = _validation_set(float(cv), roster, seed)
    elif isinstance(cv, str):
        folds = _named(cv, roster, seed)
    elif hasattr(cv, "split"):
        folds = _from_splitter(cv, roster)
    else:
        folds = _from_sequence(cv, roster)
    if folds.count > MOST_FOLDS:
        raise OptionError(
            f"{folds.count:,} folds would mean as many fits; the limit is {MOST_FOLDS:,}. "
            "Use select='cv' with cv=10, which estimates the same error."
        )
    if folds.labels is not None:
        require_folds(folds.count, len(roster.positions))
    return folds


def fold_column(cv: Any) -> str | None:
    """The column of fold labels that the `cv` option names, if it may be one."""
    return cv if isinstance(cv, str) and cv not in ("loo", "time") else None


def require_count(count: int) -> None:
    if count < 2:
        raise OptionError(f"cv={count} is too few folds. Use 2 or more; 10 is usual.")


def require_folds(count: int, n: int) -> None:
    if count < 2:
        raise OptionError(
            f"Cross-validation needs at least two folds, but there is one, with "
            f"n_samples={n}. Give more rows, groups or fold labels."
        )


def shuffled_labels(block: int, length: int, count: int, seed: int) -> Integers:
    """Fold numbers for the `length` rows of one block."""
    return np.random.default_rng([seed, block]).permutation(length) % count


def _dealt(count: int, roster: Roster, seed: int) -> Folds:
    require_count(count)
    n = len(roster.positions)
    if roster.groups is not None:
        return _dealt_by_group(count, roster.groups, seed)
    count = min(count, n)
    if roster.stratify:
        order = np.lexsort((np.random.default_rng(seed).random(n), roster.response[:, 0]))
        labels = np.empty(n, np.int64)
        labels[order] = np.arange(n) % count
        return Folds(count, labels)
    blocks = [
        shuffled_labels(block, min(SHUFFLED_BLOCK, n - start), count, seed)
        for block, start in enumerate(range(0, n, SHUFFLED_BLOCK))
    ]
    return Folds(count, np.concatenate(blocks))


def _dealt_by_group(count: int, groups: Integers, seed: int) -> Folds:
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return Folds(min(count, len(sizes)), deal_groups(count, sizes, seed)[group_of])


def deal_groups(count: int, sizes: Integers, seed: int) -> Integers:
    """The fold of each group."""
    count = min(count, len(sizes))
    # Groups of like size go to different folds, in a random order, which keeps folds even.
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(sizes)), -sizes))
    rounds = np.tile(np.arange(count), (-(-len(sizes) // count), 1))
    fold_of = np.empty(len(sizes), np.int64)
    fold_of[order] = random.permuted(rounds, axis=1).ravel()[: len(sizes)]
    return fold_of


def _validation_set(share: float, roster: Roster, seed: int) -> Folds:
    if not 0 < share < 1:
        raise OptionError(
            f"cv={share} is neither a whole number of folds nor a share of rows between 0 and 1."
        )
    fine = _dealt(100, roster, seed)
    assert fine.labels is not None
    # Spaced evenly over the folds, so that a stratum with few rows is shared out too.
    quota = min(max(round(share * fine.count), 1), fine.count - 1) / fine.count
    tested = np.floor((fine.labels + 1) * quota + 1e-9) > np.floor(fine.labels * quota + 1e-9)
    return _from_pairs([(np.flatnonzero(~tested), np.flatnonzero(tested))], len(tested))


def _named(name: str, roster: Roster, seed: int) -> Folds:
    n = len(roster.positions)
    if name == "loo":
        return (
            _dealt(max(n, 2), roster, seed) if roster.groups is not None else Folds(n, np.arange(n))
        )
    if name != "time":
        raise OptionError(
            f"cv={name!r} is not known. Give a fold count, a share of rows to validate on, "
            "'loo', 'time', a fold column's name, a fold label for each row, or a scikit-learn "
            "splitter."
        )
    starts = np.arange(n) if roster.groups is None else _runs(roster.groups)
    edges = np.unique(np.append(starts[len(starts) * np.arange(6) // 6], n))[1:]
    pairs = [(np.arange(a), np.arange(a, b)) for a, b in pairwise(edges)]
    return _from_pairs(pairs, n)


def _runs(groups: Integers) -> Integers:
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    if len(starts) > len(np.unique(groups)):
        raise OptionError("cv='time' needs the rows of each group together. Sort the rows first.")
    return starts


def _from_splitter(splitter: Any, roster: Roster) -> Folds:
    n = len(roster.positions)
    if len(getattr(splitter, "test_fold", ())) == roster.n_input:
        return _from_sequence(splitter.split(), roster)
    try:
        pairs = list(splitter.split(np.empty((n, 0)), roster.response[:, 0], roster.groups))
    except ValueError as error:
        raise OptionError(f"The splitter given as cv cannot split these rows: {error}") from error
    return _from_pairs(pairs, n)


def _from_sequence(given: Any, roster: Roster) -> Folds:
    """Labels, or pairs of positions, that refer to the rows as the user gave them."""
    try:
        items = given if hasattr(given, "__array__") else list(given)
    except TypeError:
        return _named(repr(given), roster, 0)
    if isinstance(items, list) and items and isinstance(items[0], tuple | list):
        used = np.full(roster.n_input, -1)
        used[roster.positions] = np.arange(len(roster.positions))
        try:
            pairs = [(used[np.asarray(train)], used[np.asarray(test)]) for train, test in items]
        except (IndexError, ValueError) as error:
            raise OptionError(f"cv must hold pairs of training and test rows: {error}") from error
        return _from_pairs([(a[a >= 0], b[b >= 0]) for a, b in pairs], len(roster.positions))
    labels = np.asarray(items)
    if labels.shape != (roster.n_input,):
        raise OptionError(
            f"cv has {labels.size:,} fold labels for {roster.n_input:,} rows. "
            "Give one label for each input row, incomplete rows included."
        )
    labels = labels[roster.positions]
    if labels.dtype.kind not in "iubU" and any(
        v is None or str(v) in ("nan", "<NA>") for v in labels
    ):
        raise OptionError("cv has a missing fold label. Give every row a label.")
    return Folds.from_labels(labels.astype(str) if labels.dtype.kind == "O" else labels)


def _from_pairs(pairs: list[tuple[Any, Any]], n: int) -> Folds:
    if not pairs or not all(len(train) and len(test) for train, test in pairs):
        raise OptionError("cv leaves a fold with no training or no test rows. Use fewer folds.")
    labels = np.full(n, -1)
    for fold, (_, test) in enumerate(pairs):
        labels[test] = fold
    if (labels >= 0).all() and all(
        np.array_equal(train, np.flatnonzero(labels != fold)) and len(train) + len(test) == n
        for fold, (train, test) in enumerate(pairs)
    ):
        return Folds(len(pairs), labels)
    as_positions = (tuple(np.asarray(part, dtype=np.int64) for part in pair) for pair in pairs)
    return Folds(len(pairs), pairs=tuple((train, test) for train, test in as_positions))
