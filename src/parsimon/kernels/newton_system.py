"""The Newton step of the group elastic net, on the blocks in the model, by conjugate gradients.

The matrix is `Z'Z + D`. On each block the penalty's part D has one value along the block's
direction and another across it: a *bends* table has those three for each column.
"""

from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.columns import Columns, product, subtract
from parsimon.kernels.compiler import kernel, routine
from parsimon.kernels.triangular import solve

DIRECTION, ALONG, ACROSS = 0, 1, 2


class Frozen(NamedTuple):
    """The system as it once was on some `blocks` and their `members`, to precondition with.

    For a Gram matrix, `factor` is its Cholesky factor. Otherwise it is that of `I + Z D^-1 Z'`,
    for Woodbury's identity, and `inverse` is the bends table of `D^-1`.
    """

    blocks: Integers
    members: Integers
    inverse: Floats
    factor: Floats


@routine
def _bend(starts: Integers, blocks: Integers, bends: Floats, vector: Floats, out: Floats) -> None:
    """The block-diagonal matrix times a vector, on some `blocks`."""
    for block in blocks:
        start, stop, along = starts[block], starts[block + 1], 0.0
        if stop == start + 1:
            out[start] = bends[ALONG, start] * vector[start]
            continue
        for j in range(start, stop):
            along += bends[DIRECTION, j] * vector[j]
        along *= bends[ALONG, start] - bends[ACROSS, start]
        for j in range(start, stop):
            out[j] = bends[ACROSS, j] * vector[j] + along * bends[DIRECTION, j]


@kernel
def bend_columns(
    columns: Floats, starts: Integers, blocks: Integers, bends: Floats, along: Floats, out: Floats
) -> None:
    """The same on dense columns, which are the rows of both matrices; `out` has no others."""
    row = 0
    for block in blocks:
        for i in range(len(along)):
            along[i] = 0.0
        for j in range(starts[block], starts[block + 1]):
            share = bends[DIRECTION, j] * (bends[ALONG, j] - bends[ACROSS, j])
            for i in range(len(along)):
                along[i] += share * columns[j, i]
        for j in range(starts[block], starts[block + 1]):
            across, direction = bends[ACROSS, j], bends[DIRECTION, j]
            for i in range(len(along)):
                out[row, i] = across * columns[j, i] + direction * along[i]
            row += 1


@routine
def combine(columns: Columns, chosen: Integers, amounts: Floats, image: Floats) -> None:
    for i in range(len(image)):
        image[i] = 0.0
    for j in chosen:
        subtract(columns, j, -amounts[j], image)


@routine
def _thaw(
    columns: Columns, starts: Integers, frozen: Frozen, residual: Floats, image: Floats, out: Floats
) -> None:
    """Solve the frozen system. Columns that have joined since keep what is in `out`."""
    members = frozen.members
    if columns[3]:
        for i in range(len(members)):
            image[i] = residual[members[i]]
        solve(frozen.factor, len(members), image)
        for i in range(len(members)):
            out[members[i]] = image[i]
    elif len(members):
        _bend(starts, frozen.blocks, frozen.inverse, residual, out)
        combine(columns, members, out, image)
        solve(frozen.factor, len(image), image)
        for j in members:
            out[j] = residual[j] - product(columns, j, image)
        _bend(starts, frozen.blocks, frozen.inverse, out, out)


@routine
def newton_direction(
    columns: Columns,
    starts: Integers,
    active: Integers,
    chosen: Integers,
    frozen: Frozen,
    shrink: float,
    most: int,
    bends: Floats,
    image: Floats,
    work: Floats,
) -> int:
    """Turn the residual in `work[1]` into the step in `work[0]`; return the products it took.

    It stops once the residual has shrunk by `shrink`. `bends` holds D and the inverse diagonal.
    """
    step, residual, direction, mapped, guess = work[0], work[1], work[2], work[3], work[4]
    previous, goal = np.inf, -1.0
    for j in chosen:
        step[j], direction[j] = 0.0, 0.0
    for count in range(most):
        left, energy, bending, reach = 0.0, 0.0, 0.0, 0.0
        for j in chosen:
            left += residual[j] * residual[j]
        goal = shrink * shrink * left if goal < 0 else goal
        if left <= goal:
            return count
        _bend(starts, active, bends[1], residual, guess)
        _thaw(columns, starts, frozen, residual, image, guess)
        for j in chosen:
            energy += residual[j] * guess[j]
        for j in chosen:
            direction[j] = guess[j] + energy / previous * direction[j]
        combine(columns, chosen, direction, image)
        _bend(starts, active, bends[0], direction, mapped)
        for j in chosen:
            mapped[j] += product(columns, j, image)
            bending, reach = bending + direction[j] * mapped[j], reach + direction[j] ** 2
        if not (bending > 1e-12 * reach and energy > 0):  # It has met a dependence.
            return count + 1
        for j in chosen:
            step[j] += energy / bending * direction[j]
            residual[j] -= energy / bending * mapped[j]
        previous = energy
    return most
