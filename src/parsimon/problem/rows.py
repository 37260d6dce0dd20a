"""The rows of a problem, read in blocks so that the user's matrix is never copied whole."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Self

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels import rows as kernels
from parsimon.lazy import lazy
from parsimon.problem.moments import LARGEST_CANCELLATION, Margins, Moments, lost_digits
from parsimon.problem.products import add_products
from parsimon.threads import checkpoint, parallel_map, spans

THREADED_CELLS = 500_000
"""A pass over fewer numbers than this is done before threads could start."""


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows `index` of a dense matrix, with their responses, weights and offsets."""

    matrix: Any
    index: Integers
    response: Floats
    weights: Floats
    offset: Floats | None = None
    _shared: dict[str, Any] = field(default_factory=dict)

    sparse = False

    @classmethod
    def of(
        cls, matrix: Any, response: Floats, weights: Floats | None, offset: Floats | None
    ) -> Self:
        count = matrix.shape[0]
        weights = np.ones(count) if weights is None else np.array(weights, dtype=np.float64)
        return cls(cls._held(matrix), np.arange(count), response, weights, offset)

    @classmethod
    def _held(cls, matrix: Any) -> Any:
        if matrix.dtype not in (np.float64, np.float32):
            matrix = matrix.astype(np.float64)
        # One kind of array, read-only, means one compiled version of each kernel.
        matrix = matrix.view()
        matrix.flags.writeable = False
        return matrix

    def densified(self) -> "Rows":
        return self

    def __len__(self) -> int:
        return len(self.index)

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @lazy
    def roots(self) -> Floats:
        """Square roots of the weights, scaled so that their squares sum to one."""
        return np.sqrt(self.weights / self.weights.sum())

    @property
    def column_major(self) -> bool:
        return self.width > 1 and abs(self.matrix.strides[0]) < abs(self.matrix.strides[1])

    def take(self, positions: Integers | slice) -> Self:
        return replace(
            self,
            index=np.ascontiguousarray(self.index[positions]),
            response=self.response[positions],
            weights=np.ascontiguousarray(self.weights[positions]),
            offset=None if self.offset is None else self.offset[positions],
        )

    def blocks(self, width: int, least: int = 1024) -> Iterator[tuple[slice, Self]]:
        """Consecutive pieces, each small enough to stay in cache at this `width`."""
        for span in spans(len(self), block_count(len(self), width, least)):
            checkpoint()
            yield span, self.take(span)

    def empty(self, width: int, dtype: type = np.float64) -> Floats:
        """An array that `gather` can fill."""
        return np.empty((len(self), width), dtype, order="F" if self.column_major else "C")

    def gather(
        self,
        columns: Integers,
        centre: Floats | None = None,
        scale: Floats | None = None,
        roots: Floats | None = None,
        out: Floats | None = None,
    ) -> Floats:
        """Dense `(X[:, columns] - centre) * scale * roots[:, None]`, in the left part of `out`."""
        out = self.empty(len(columns)) if out is None else out
        if len(columns):
            self._fill(
                columns,
                np.zeros(len(columns)) if centre is None else centre,
                np.ones(len(columns)) if scale is None else scale,
                np.ones(len(self)) if roots is None else roots,
                out,
            )
        return out

    def _fill(
        self, columns: Integers, centre: Floats, scale: Floats, roots: Floats, out: Floats
    ) -> None:
        if self.column_major:
            kernels.gather_down(self.matrix.T, self.index, columns, centre, scale, roots, out.T)
        else:
            kernels.gather(self.matrix, self.index, columns, centre, scale, roots, out)

    def transposed(self, columns: Integers, centre: Floats, scale: Floats) -> tuple[Any, Floats]:
        """Standardized columns as the rows of a matrix, and the mean that is left in each."""
        return self.gather(columns, centre, scale, self.roots).T, np.zeros(len(columns))

    def joined(self, origin: Floats, room: Floats | None = None) -> Floats:
        """Predictors and responses less `origin`, times the root of the weight.

        Flat `room` is used if given: fresh memory for each block would cost more than filling it.
        """
        p, shape, roots = self.width, (len(self), len(origin)), np.sqrt(self.weights)
        room = np.empty(math.prod(shape)) if room is None else room[: math.prod(shape)]
        block = room.reshape(shape, order="F" if self.column_major else "C")
        self.gather(np.arange(p), origin[:p], None, roots, block)
        block[:, p:] = (self.response - origin[p:]) * roots[:, None]
        return block

    def multiply(self, columns: Integers, values: Floats) -> Floats:
        """`values @ X[:, columns].T`: a row for each row of `values`."""
        out = np.empty((len(values), len(self)))
        for span, block in self.blocks(len(columns), least=64):
            out[:, span] = values @ block.gather(columns).T
        return out

    def moments(self, pieces: Sequence[Integers] | None, jobs: int = 1) -> list[Moments]:
        """The moments of each piece, or of all the rows as one, from one pass."""
        pieces = [np.arange(len(self))] if pieces is None else pieces
        with np.errstate(invalid="ignore", over="ignore"):
            found = self._moments_about(pieces, self._typical(), jobs)
            for number, piece in enumerate(pieces):
                for attempt in range(2):  # Its own values keep a constant exact; its mean is safe.
                    moments = found[number]
                    if not lost_digits(moments.weight, moments.shift, moments.cross.diagonal()):
                        break
                    origin = moments.mean if attempt else self.take(piece)._typical()
                    found[number] = self._moments_about([piece], origin, jobs)[0]
        return found

    def _typical(self) -> Floats:
        """Each column's median over three rows. A constant column less this is exactly zero."""
        picks = [0, len(self) // 2, len(self) - 1]
        first, second, third = np.hstack([self._three_rows(picks), self.response[picks]])
        return np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))

    def _three_rows(self, picks: list[int]) -> Floats:
        return self.matrix[self.index[picks]]

    def _moments_about(
        self, pieces: Sequence[Integers], origin: Floats, jobs: int
    ) -> list[Moments]:
        width, count, lengths = len(origin), len(pieces), list(map(len, pieces))
        # Each thread has sums of its own, which should not outweigh the rows.
        threaded = sum(lengths) * width > THREADED_CELLS
        lanes = min(jobs, max(2, sum(lengths) // (width * count))) if threaded else 1
        least = max(256, 768 // count, 80_000 // width)  # Shorter products would be mostly calls.
        steps = lanes * block_count(-(-max(lengths) // lanes), width * count, least)
        cuts = [spans(length, steps) for length in lengths]

        def sweep(lane: slice) -> tuple[Floats, Floats]:
            totals, products = np.zeros((count, width)), np.zeros((count, width, width))
            room = np.empty((sum(lengths) // steps + count) * width)
            # Pieces interleave, so at one step they share a stretch of the matrix, read once.
            for step in range(lane.start, lane.stop):
                checkpoint()
                parts = [piece[cut[step]] for piece, cut in zip(pieces, cuts, strict=True)]
                some = self.take(np.concatenate(parts))
                block, roots, stop = some.joined(origin, room), np.sqrt(some.weights), 0
                for number, part in enumerate(parts):
                    own = slice(stop, stop := stop + len(part))
                    totals[number] += roots[own] @ block[own]
                    add_products(products[number], block[own])
            return totals, products

        (totals, products), *others = parallel_map(sweep, spans(steps, lanes), lanes)
        for more_totals, more_products in others:
            totals += more_totals
            products += more_products
        return [
            Moments.from_sums(len(piece), float(self.weights[piece].sum()), origin, *sums)
            for piece, *sums in zip(pieces, totals, products, strict=True)
        ]

    def taken_from(self, whole: Moments) -> Moments | None:
        """The moments of `whole` without these rows; None if that would cancel too many digits."""
        weight = whole.weight - float(self.weights.sum())
        if self.sparse or weight * LARGEST_CANCELLATION < whole.weight:
            return None
        totals, products = np.zeros(len(whole.origin)), whole.cross.copy()
        for _, some in self.blocks(len(totals), least=512):
            block, roots = some.joined(whole.origin), np.sqrt(some.weights)
            block -= roots[:, None] * whole.shift
            totals -= roots @ block
            add_products(products, block, -1.0)
        rest = Moments.from_sums(whole.count - len(self), weight, whole.origin, totals, products)
        if (rest.cross.diagonal() * LARGEST_CANCELLATION < whole.cross.diagonal()).any():
            return None
        return replace(rest, shift=rest.shift + whole.shift)

    def margins(self, jobs: int = 1) -> Margins:
        """Means and sums of squares, from one pass."""
        weight, origin = float(self.weights.sum()), self._typical()
        with np.errstate(invalid="ignore", over="ignore"):
            for _ in range(2):
                totals, squares, products = self._sums_about(origin, jobs)
                shift = totals / weight
                origin, squares = origin + shift, squares - totals * shift
                if not lost_digits(weight, shift, squares):
                    break
        return Margins(weight, origin, squares, products)

    def _sums_about(self, origin: Floats, jobs: int) -> tuple[Floats, Floats, Floats]:
        p, weights = self.width, self.weights
        response = self.response - origin[p:]
        totals = weights @ response
        pull = weights * (response[:, 0] - totals[0] / weights.sum())
        sums = self._column_sums(origin[:p], pull, jobs)
        squares = np.concatenate([sums[1], weights @ response**2])
        return np.concatenate([sums[0], totals]), squares, sums[2]

    def _column_sums(self, origin: Floats, pull: Floats, jobs: int) -> Floats:
        def sweep(span: slice) -> Floats:
            out = np.zeros((3, self.width))
            arguments = self.index[span], origin, self.weights[span], pull[span], out
            if self.column_major:
                kernels.column_sums_down(self.matrix.T, *arguments)
            else:
                kernels.column_sums(self.matrix, *arguments)
            return out

        lanes = jobs if len(self) * self.width > 4 * THREADED_CELLS else 1
        return np.sum(parallel_map(sweep, spans(len(self), lanes), lanes), axis=0)

    def screen(
        self, vectors: Floats, centre: Floats, scale: Floats, jobs: int = 1
    ) -> tuple[Floats, Floats]:
        """Nearly `(vectors * roots) @ (X - centre) * scale`, and a bound on each column's error.

        The bound is for vectors of length one, which must be orthogonal to `roots` if there is a
        centre. The first caller makes a single-precision copy that serves every fold.
        """
        with self._shared.setdefault("lock", Lock()):
            if "coarse" not in self._shared:
                self._shared["coarse"] = self._coarse_copy(centre, scale, jobs)
        coarse, its_centre, its_scale = self._shared["coarse"]
        padded = np.zeros((len(vectors), len(coarse)), np.float32)
        padded[:, self.index] = vectors * self.roots
        rounding = (len(self) + 4) * 2.0**-24
        error = rounding * np.sqrt(1 + ((centre - its_centre) * scale) ** 2)
        products, factors = np.empty((len(vectors), self.width)), scale / its_scale

        def fill(span: slice) -> None:
            np.multiply(padded @ coarse[:, span], factors[span], out=products[:, span])

        lanes = jobs if coarse.size > 4 * THREADED_CELLS else 1
        parallel_map(fill, spans(self.width, lanes), lanes)
        return products, error

    def _coarse_copy(self, centre: Floats, scale: Floats, jobs: int) -> tuple[Floats, ...]:
        scale, columns = np.where(scale > 0, scale, 1.0), np.arange(self.width)
        everything = replace(self, index=np.arange(len(self.matrix)))
        coarse = everything.empty(self.width, np.float32)

        def fill(span: slice) -> None:
            if self.column_major:
                everything.gather(columns[span], centre[span], scale[span], out=coarse[:, span])
            else:
                part = replace(self, index=everything.index[span])
                part.gather(columns, centre, scale, out=coarse[span])

        lanes = jobs if coarse.size > 4 * THREADED_CELLS else 1
        parallel_map(fill, spans(self.width if self.column_major else len(coarse), lanes), lanes)
        return coarse, centre, scale


def block_count(rows: int, width: int, least: int) -> int:
    return max(1, -(-rows // max(least, 200_000 // max(width, 1))))
