"""Find numeric columns that nearly repeat others, without a full correlation matrix when wide."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from parsimon.arrays import Floats, Integers

THRESHOLD = 0.99  # For a correlation, and for the share of a column's variance that others explain.
_MOST_EXACT_COLUMNS = 1000
_SKETCH_ROWS = 64
_BLOCK_CELLS = 1 << 22


def nearly_collinear(columns: list[Floats]) -> tuple[list[tuple[list[int], float]], list[int]]:
    """Groups linked by high correlations, with the strongest of each; and the remaining columns
    that a combination of others explains. No column may be constant or infinite."""
    if len(columns) < 2:
        return [], []
    complete = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        complete &= ~np.isnan(column)
    # Filling gaps with the mean weakens correlations, so it is the second choice.
    rows = np.flatnonzero(complete if 2 * complete.sum() >= len(complete) else complete | True)
    if len(rows) < max(10, 2 * np.log2(len(columns))):
        return [], []  # With so few rows, high correlations arise by chance.
    blocks = _Standardized(columns, rows)
    if len(columns) > _MOST_EXACT_COLUMNS:
        partners = _closest(_sketch(blocks))
        strengths = sum(np.einsum("ij,ij->i", block, block[partners]) for block in blocks)
        return _groups(partners, np.asarray(strengths)), []
    correlations = np.asarray(sum(block @ block.T for block in blocks))
    others = correlations - np.diag(np.diag(correlations))
    partners = np.abs(others).argmax(axis=1)
    groups = _groups(partners, others[np.arange(len(columns)), partners], others)
    if len(rows) < 2 * len(columns) + 10:
        return groups, []
    grouped = {at for group, _ in groups for at in group}
    return groups, [at for at in _explained(correlations) if at not in grouped]


class _Standardized:
    """Blocks of rows, a column to a line, centred and scaled so that each column has length 1."""

    def __init__(self, columns: list[Floats], rows: Integers) -> None:
        self.columns, self.rows = columns, rows
        self.size, self.mean, self.length = np.array([_moments(c[rows]) for c in columns]).T

    def __iter__(self) -> Iterator[Floats]:
        step = max(1, _BLOCK_CELLS // len(self.columns))
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            block = np.array([column[rows] for column in self.columns])
            block = (block / self.size[:, None] - self.mean[:, None]) / self.length[:, None]
            yield np.nan_to_num(block, copy=False)


def _moments(values: Floats) -> tuple[float, float, float]:
    """The largest size; then, in that unit, the mean and the length about it."""
    present = values[~np.isnan(values)]
    if not present.size or present.min() == present.max():
        return 1.0, 0.0, np.inf
    size = np.abs(present).max()
    present /= size
    mean = present.mean()
    return size, mean, float(np.linalg.norm(present - mean)) or np.inf


def _sketch(blocks: _Standardized) -> Floats:
    """A random projection of the rows, under which nearly parallel columns stay so."""
    random = np.random.default_rng(0)
    parts = (block @ random.normal(size=(block.shape[1], _SKETCH_ROWS)) for block in blocks)
    sketch = np.asarray(sum(parts))
    return sketch / np.maximum(np.linalg.norm(sketch, axis=1, keepdims=True), 1e-300)


def _closest(sketch: Floats) -> Integers:
    """For each column, the other one that is most nearly parallel in the sketch."""
    single = sketch.astype(np.float32)
    step = max(1, _BLOCK_CELLS // len(single))
    partners = []
    for start in range(0, len(single), step):
        cosines = single[start : start + step] @ single.T
        np.abs(cosines, out=cosines)
        np.fill_diagonal(cosines[:, start:], -1)
        partners.append(cosines.argmax(axis=1))
    return np.concatenate(partners)


def _groups(
    partners: Integers, strengths: Floats, correlations: Floats | None = None
) -> list[tuple[list[int], float]]:
    """Connected columns: by all their correlations where known, else by the strongest of each."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    linked = np.flatnonzero(np.abs(strengths) >= THRESHOLD)
    edges = (
        (linked, partners[linked])
        if correlations is None
        else np.nonzero(np.abs(correlations) >= THRESHOLD)
    )
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(partners), len(partners)))
    members = defaultdict(list)
    for at, label in enumerate(connected_components(graph, directed=False)[1]):
        members[label].append(at)
    groups = [group for group in members.values() if len(group) > 1]
    return [(group, float(max(strengths[group], key=abs))) for group in groups]


def _explained(correlations: Floats) -> list[int]:
    """Columns whose variance inflation factor, the inverse's diagonal, passes the threshold."""
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    inflation = vectors**2 @ (1 / np.maximum(values, 1e-10))
    return np.flatnonzero(inflation >= 1 / (1 - THRESHOLD)).tolist()
