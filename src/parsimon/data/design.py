"""The columns that a set of terms makes: their coding, their names and what they learned."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.coders import Coder, Levels, learn_basis
from parsimon.data.columns import Column, Factor, as_numbers
from parsimon.data.formula import Terms
from parsimon.data.tables import Table
from parsimon.data.variables import Variable, label, recipe, sources_of
from parsimon.errors import DataError
from parsimon.layout import Layout

MAX_COLUMNS = 1_000_000

_SPARSE_COLUMNS = 1_000
_SPARSE_FILL = 0.1


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a table. `values` has the factors and the calls, for all the table's rows."""

    table: Table
    values: Mapping[Variable, Column]
    rows: Integers | None = None

    def __len__(self) -> int:
        return self.table.n_rows if self.rows is None else len(self.rows)

    def value(self, variable: Variable) -> Column:
        """A variable in these rows."""
        column = self.values.get(variable)
        if column is None:
            column = as_numbers(self.table.column(label(variable)), label(variable))
        return column if self.rows is None else column[self.rows]

    def take(self, rows: Integers) -> "Sample":
        """The rows at these positions among ours."""
        return Sample(self.table, self.values, rows if self.rows is None else self.rows[rows])

    def plain(self, variables: tuple[Variable, ...]) -> tuple[str, ...]:
        """The variables that are numeric columns of the table."""
        return tuple(v for v in variables if isinstance(v, str) and v not in self.values)


@dataclass(frozen=True, eq=False)
class Design:
    """Terms, with a coder for each variable that is more than one column of numbers.

    `means` is None unless missing values are imputed.
    """

    terms: Terms
    coders: Mapping[Variable, Coder] = field(default_factory=dict)
    means: Mapping[Variable, float] | None = None
    sparse: bool = False

    @classmethod
    def learn(cls, terms: Terms, sample: Sample, weights: Floats | None, impute: bool) -> "Design":
        """The levels, means and bases of these rows."""
        means = _plain_means(sample, sample.plain(terms.variables), weights) if impute else None
        coders: dict[Variable, Coder] = {}
        for variable in sample.values:
            value = sample.value(variable)
            if isinstance(value, Factor):
                coders[variable] = Levels.learn(value, weights, label(variable))
                continue
            if means is not None:
                means[variable] = float(_means(value[:, None], weights)[0])
                value = np.where(np.isnan(value), means[variable], value)
            if not isinstance(variable, str) and recipe(variable).kind != "numbers":
                coders[variable] = learn_basis(value, recipe(variable))
        return cls(terms, coders, means)

    @cached_property
    def is_plain(self) -> bool:
        """Whether every term is a numeric column of the table, as it stands."""
        terms = self.terms
        return not (self.coders or terms.interactions) and set(map(type, terms.mains)) <= {str}

    @cached_property
    def derived(self) -> dict[int, tuple[bool, ...]]:
        """For each term that is not a column as it stands: which variables keep all their levels.

        A factor loses its first level when the rest of its term is spanned by an earlier term.
        Without an intercept, the first factor of all keeps it.
        """
        mains, has_baseline = self.terms.mains, self.terms.intercept
        members: dict[int, tuple[Variable, ...]] = {
            term: (main,)
            for term, main in enumerate(mains)
            if not isinstance(main, str) or main in self.coders
        }
        members |= dict(enumerate(self.terms.interactions, len(mains)))
        spanned: set[tuple[Variable, ...]] = {()}
        if self.terms.interactions:
            spanned.update(zip(mains))
        derived = {}
        for term, variables in members.items():
            rests = [variables[:k] + variables[k + 1 :] for k in range(len(variables))]
            full = []
            for variable, rest in zip(variables, rests, strict=True):
                is_factor = isinstance(self.coders.get(variable), Levels)
                full.append(is_factor and (rest not in spanned or not has_baseline))
                has_baseline |= is_factor
            spanned.update((variables, *rests))
            derived[term] = tuple(full)
        return derived

    def measured(self, variables: Iterable[Variable]) -> set[str]:
        """The columns behind these variables, other than those that are factors."""
        return {name for name in sources_of(variables) if name not in self.coders}

    def widths(self, term: int) -> list[int]:
        """The number of columns that each variable brings to a derived term."""
        coders = map(self.coders.get, self.terms.members(term))
        return [
            len(coder.levels) - 1 + full
            if isinstance(coder, Levels)
            else getattr(coder, "width", 1)
            for coder, full in zip(coders, self.derived[term], strict=True)
        ]

    @cached_property
    def starts(self) -> Integers:
        """The first column of each term, and the number of columns."""
        sizes = {term: math.prod(self.widths(term)) for term in self.derived}
        if (total := sum(sizes.values())) > MAX_COLUMNS:
            largest = self._label(max(sizes, key=sizes.__getitem__))
            raise DataError(
                f"The factors and interactions make {total:,} columns; the limit is "
                f"{MAX_COLUMNS:,}. Leave out {largest}, which makes the most."
            )
        counts = np.ones(len(self.terms.mains) + len(self.terms.interactions), dtype=np.int64)
        counts[list(sizes)] = list(sizes.values())
        return np.concatenate([[0], np.cumsum(counts)])

    def is_mostly_zeros(self) -> bool:
        """Whether factors make so many columns that a sparse matrix serves better."""
        if not self.coders or self.starts[-1] < _SPARSE_COLUMNS:
            return False
        filled = len(self.starts) - 1 - len(self.derived)
        for term in self.derived:
            coders = map(self.coders.get, self.terms.members(term))
            filled += math.prod(getattr(coder, "width", 1) for coder in coders)
        return bool(filled < _SPARSE_FILL * self.starts[-1])

    @cached_property
    def layout(self) -> Layout:
        """The names of the columns and the terms."""
        if self.is_plain:
            return Layout.plain(self.terms.mains)  # type: ignore[arg-type]
        labels = tuple(map(self._label, range(len(self.starts) - 1)))
        names: list[str] = []
        for term, text in enumerate(labels):
            names.extend(self._names(term) if term in self.derived else (text,))
        for texts in (names, labels):
            if len(set(texts)) < len(texts):
                raise DataError(
                    f"Two columns or terms would be called {Counter(texts).most_common(1)[0][0]!r}."
                    " Rename the column of the data that looks like a term."
                )
        return Layout(tuple(names), labels, self.starts, self._margins())

    def _label(self, term: int) -> str:
        return ":".join(map(label, self.terms.members(term)))

    def _names(self, term: int) -> list[str]:
        pieces = []
        for variable, full in zip(self.terms.members(term), self.derived[term], strict=True):
            coder, text = self.coders.get(variable), label(variable)
            if isinstance(coder, Levels):
                pieces.append([text + suffix for suffix in coder.suffixes(full)])
            elif coder is None or coder.width == 1:
                pieces.append([text])
            else:
                pieces.append([f"{text}{k + 1}" for k in range(coder.width)])
        # The first variable varies fastest.
        return [":".join(parts[::-1]) for parts in product(*pieces[::-1])]

    def _margins(self) -> dict[int, tuple[int, ...]]:
        if not self.terms.interactions:
            return {}
        known = {self.terms.members(term): term for term in range(len(self.starts) - 1)}
        margins = {}
        for term, variables in enumerate(self.terms.interactions, len(self.terms.mains)):
            parts = (part for k in range(1, len(variables)) for part in combinations(variables, k))
            margins[term] = tuple(sorted(known[part] for part in parts if part in known))
        return margins


def _plain_means(
    sample: Sample, names: tuple[str, ...], weights: Floats | None
) -> dict[Variable, float]:
    means = np.empty(len(names))
    if sample.table.is_sparse:
        matrix = sample.table.matrix(names, sample.rows)
        weights = np.ones(len(sample)) if weights is None else weights
        known, gaps = matrix.copy(), matrix.copy()
        known.data, gaps.data = np.nan_to_num(matrix.data), np.isnan(matrix.data) * 1.0
        totals = weights.sum() - weights @ gaps
        means = np.divide(weights @ known, totals, out=np.zeros(len(names)), where=totals > 0)
    else:
        for span, block in sample.table.blocks(names, sample.rows):
            means[span] = _means(block, weights)
    return dict(zip(names, means.tolist(), strict=True))


def _means(block: Floats, weights: Floats | None) -> Floats:
    """Weighted means of the values present; zero for a column that has none in these rows."""
    block = np.asfortranarray(block)  # One order of summation, however the rows were picked.
    present = ~np.isnan(block)
    shares = present if weights is None else present * weights[:, None]
    # Measured from one of its values, a constant column's mean is exact, so it stays constant.
    origin = np.nan_to_num(block[present.argmax(axis=0), np.arange(block.shape[1])])
    totals = shares.sum(axis=0)
    sums = (np.where(present, block - origin, 0) * shares).sum(axis=0)
    return origin + sums / np.where(totals > 0, totals, 1)
