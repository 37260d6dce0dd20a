"""Tell a last row of totals by its numbers, whatever its label."""

from collections.abc import Iterable

import numpy as np

from parsimon.arrays import Floats

_FEWEST_ROWS = 4  # Above the total. Among fewer, a row is the sum of the others by chance.
_ROUNDING = 1e-3  # A sheet adds up its numbers before it rounds them for export.
# A total is at least so many times the largest value above it, in one of these:
_WHERE_ALL_AGREE, _IN_TWO_COLUMNS, _IN_THE_ONLY_COLUMN = 1.25, 3, 5


def may_be_total(tail: Floats) -> bool:
    """Whether the last of these rows stands out as a total must. That spares most files a pass."""
    sizes = np.abs(_finite(tail))
    largest = sizes[:-1].max(axis=0, initial=0)
    return len(tail) > _FEWEST_ROWS and bool((sizes[-1] / _WHERE_ALL_AGREE > largest).any())


def is_total(last: Floats, blocks_above: Iterable[Floats]) -> bool:
    """Whether a row holds the sums of the rows above, in more columns than chance explains."""
    last, sums, largest = _finite(last), np.zeros(len(last)), np.zeros(len(last))
    with np.errstate(over="ignore", invalid="ignore"):
        for block in map(_finite, blocks_above):
            sums += block.sum(axis=0)
            largest = np.maximum(largest, np.abs(block).max(axis=0, initial=0))
        agrees = (last != 0) & np.isclose(sums, last, rtol=_ROUNDING, atol=0)
    ratios, filled = np.abs(last[agrees]) / largest[agrees], np.count_nonzero(last)
    if len(ratios) == filled > 0:
        return bool(ratios.max() > (_WHERE_ALL_AGREE if filled > 1 else _IN_THE_ONLY_COLUMN))
    return bool(np.count_nonzero(ratios > _IN_TWO_COLUMNS) > 1)  # The rest may be averages.


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0)
