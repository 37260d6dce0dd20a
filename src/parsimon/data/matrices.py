"""Building the matrix of a design for some rows, dense or sparse."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, require_memory
from parsimon.data.coders import Levels
from parsimon.data.columns import MISSING, UNSEEN, Factor
from parsimon.data.design import Design, Sample
from parsimon.data.gaps import refuse_cells
from parsimon.data.tables import BLOCK_CELLS, Matrix, allocate, is_sparse
from parsimon.data.variables import Variable, label


def build(design: Design, sample: Sample, columns: Integers | None = None) -> Matrix:
    """The encoded columns at these sorted positions, or all."""
    builder = _Builder(design, sample)
    if design.is_plain:
        mains: Any = design.terms.mains
        return builder.plain(mains if columns is None else tuple(mains[j] for j in columns))
    wanted = np.arange(design.starts[-1]) if columns is None else columns
    with np.errstate(over="ignore", invalid="ignore"):
        return (
            builder.sparse(wanted)
            if design.sparse or sample.table.is_sparse
            else builder.dense(wanted)
        )


class _Builder:
    def __init__(self, design: Design, sample: Sample) -> None:
        self.design, self.sample = design, sample
        self.coded: dict[Variable, Any] = {}

    def plain(self, names: tuple[str, ...]) -> Matrix:
        matrix = self.sample.table.matrix(names, self.sample.rows)
        return self._imputed(matrix, names)

    def dense(self, wanted: Integers) -> Floats:
        matrix = allocate(len(self.sample), len(wanted))
        places, names = self._plain_columns(wanted)
        for span, block in self.sample.table.blocks(names, self.sample.rows):
            matrix[:, places[span]] = self._imputed(block, names[span])
        step = max(1, BLOCK_CELLS // max(1, len(matrix)))
        for term, first, own in self._derived_columns(wanted):
            for start in range(0, len(own), step):
                part = own[start : start + step]
                matrix[:, first + start : first + start + len(part)] = self._dense_term(term, part)
        return matrix

    def sparse(self, wanted: Integers) -> Matrix:
        from scipy.sparse import csc_array, hstack

        places, names = self._plain_columns(wanted)
        blocks, order = [csc_array(self.plain(names), dtype=np.float64)], [places]
        for term, first, own in self._derived_columns(wanted):
            blocks.append(self._sparse_term(term, own))
            order.append(np.arange(first, first + len(own)))
        return hstack(blocks, format="csc")[:, np.argsort(np.concatenate(order))]

    def _plain_columns(self, wanted: Integers) -> tuple[Integers, tuple[str, ...]]:
        """Where the columns that come straight from the table go, and their names."""
        design = self.design
        terms = np.searchsorted(design.starts, wanted, side="right") - 1
        is_plain = np.ones(len(design.starts), dtype=bool)
        is_plain[list(design.derived)] = False
        places = np.flatnonzero(is_plain[terms])
        return places, tuple(str(design.terms.mains[term]) for term in terms[places].tolist())

    def _derived_columns(self, wanted: Integers) -> Iterator[tuple[int, int, Integers]]:
        """Each other term, where its first wanted column goes, and which of its own are wanted."""
        starts = self.design.starts
        bounds = np.searchsorted(wanted, starts).tolist()
        for term in self.design.derived:
            if bounds[term] < bounds[term + 1]:
                yield term, bounds[term], wanted[bounds[term] : bounds[term + 1]] - starts[term]

    def _dense_term(self, term: int, own: Integers) -> Floats:
        design = self.design
        picks = np.unravel_index(own, design.widths(term), order="F")
        parts = []
        members = zip(design.terms.members(term), design.derived[term], picks, strict=True)
        for variable, full, pick in members:
            coder, coded = design.coders.get(variable), self._coded(variable)
            if isinstance(coder, Levels):
                parts.append(coder.indicators(coded, pick + 1 - full))
            else:
                parts.append(coded[:, pick])
        return reduce(np.multiply, parts)

    def _sparse_term(self, term: int, own: Integers) -> Matrix:
        members = list(zip(self.design.terms.members(term), self.design.derived[term], strict=True))
        if len(members) == 1:
            return self._sparse_variable(*members[0], own).tocsc()
        whole = reduce(_row_products, (self._sparse_variable(*member) for member in members))
        return whole.tocsc()[:, own]

    def _sparse_variable(
        self, variable: Variable, full: bool, own: Integers | None = None
    ) -> Matrix:
        from scipy.sparse import csr_array, eye_array, vstack

        coder, coded = self.design.coders.get(variable), self._coded(variable)
        if not isinstance(coder, Levels):
            return csr_array(coded if own is None else coded[:, own])
        count = len(coder.levels)
        picked = slice(1 - full, None) if own is None else own + 1 - full
        # As indices from the end, UNSEEN and MISSING pick these two rows.
        special = np.empty((2, count))
        special[UNSEEN], special[MISSING] = coder.shares, np.nan
        coding = vstack([eye_array(count), csr_array(special)], format="csr")[:, picked]
        _require_entries(int(np.count_nonzero(coded < 0)) * coding.shape[1])
        return coding[coded]

    def _coded(self, variable: Variable) -> Any:
        """A factor's positions among the training levels, or any other variable's columns."""
        if variable not in self.coded:
            coder, value = self.design.coders.get(variable), self.sample.value(variable)
            if isinstance(coder, Levels):
                assert isinstance(value, Factor)
                codes = value.positions_in(coder.levels)
                self.coded[variable] = codes if self.design.means is None else coder.imputed(codes)
            else:
                assert not isinstance(value, Factor)
                column = self._imputed(value[:, None], (variable,))
                refuse_cells(column, np.isinf, [label(variable)], self.sample.rows)
                self.coded[variable] = column if coder is None else coder.basis(column[:, 0])
        return self.coded[variable]

    def _imputed(self, matrix: Matrix, variables: tuple[Variable, ...]) -> Matrix:
        """The matrix with means in its gaps: a new one, since it may be the user's."""
        if self.design.means is None:
            return matrix
        gaps = np.isnan(matrix.data if is_sparse(matrix) else matrix)
        if not gaps.any():
            return matrix
        means = np.array([self.design.means[variable] for variable in variables])
        if not is_sparse(matrix):
            return np.where(gaps, means, matrix)
        filled = matrix.copy()
        filled.data[gaps] = np.repeat(means, np.diff(matrix.indptr))[gaps]
        return filled


def _row_products(left: Matrix, right: Matrix) -> Matrix:
    """Every product of a column of each, the left varying fastest; both are compressed by rows."""
    from scipy.sparse import csr_array

    lengths = np.diff(left.indptr).astype(np.int64)
    counts = lengths * np.diff(right.indptr)
    _require_entries(counts.sum())
    pointers = np.concatenate([[0], np.cumsum(counts)])
    rows = np.repeat(np.arange(len(counts)), counts)
    slow, fast = np.divmod(np.arange(len(rows)) - pointers[rows], lengths[rows])
    first, second = left.indptr[rows] + fast, right.indptr[rows] + slow
    columns = left.indices[first] + left.shape[1] * right.indices[second].astype(np.int64)
    shape = (left.shape[0], left.shape[1] * right.shape[1])
    products = csr_array((left.data[first] * right.data[second], columns, pointers), shape=shape)
    # A missing value times a zero that is not stored is still missing.
    gaps = np.flatnonzero(np.isnan(left.sum(axis=1) + right.sum(axis=1)))
    if not len(gaps):
        return products
    _require_entries(len(gaps) * shape[1])
    cells = (np.repeat(gaps, shape[1]), np.tile(np.arange(shape[1]), len(gaps)))
    return products + csr_array((np.full(len(cells[0]), np.nan), cells), shape=shape)


def _require_entries(count: float) -> None:
    require_memory(4 * count, "The sparse matrix", "Encode fewer rows at a time.")
