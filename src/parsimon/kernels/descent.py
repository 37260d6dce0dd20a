"""The group elastic net by block coordinate descent, accelerated with conjugate gradients.

Sweeps find which blocks are in the model. Between them a truncated Newton step on those blocks
does what sweeps are slow at, and is kept only if it lowers the objective. A block of one column is
the ordinary elastic net.

Only column access depends on how the data is held. `columns` is `(values, rows, starts, is_gram)`:
column j is `values[starts[j]:starts[j + 1]]`, at `rows` or, if there are none, dense. `state` is
the residual; for a Gram matrix it is the gradient itself.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.active_set import L1, L2, LOWER, UPPER
from parsimon.kernels.compiler import kernel, routine

Columns = tuple[Floats, Integers, Integers, bool]


@routine
def _product(columns: Columns, j: int, state: Floats) -> float:
    values, rows, starts, is_gram = columns
    if is_gram:
        return state[j]
    total, first = 0.0, np.uint64(starts[j])
    if len(rows) == 0:
        for i in range(np.uint64(len(state))):
            total += values[first + i] * state[i]
    else:
        for i in range(first, np.uint64(starts[j + 1])):
            total += values[i] * state[rows[i]]
    return total


@routine
def _subtract(columns: Columns, j: int, amount: float, state: Floats) -> None:
    values, rows, starts, _ = columns
    first = np.uint64(starts[j])
    if len(rows) == 0:
        for i in range(np.uint64(len(state))):
            state[i] -= amount * values[first + i]
    else:
        for i in range(first, np.uint64(starts[j + 1])):
            state[rows[i]] -= amount * values[i]


@routine
def _length(vector: Floats, start: int, stop: int) -> float:
    if stop == start + 1:
        return abs(vector[start])
    total = 0.0
    for j in range(start, stop):
        total += vector[j] * vector[j]
    return np.sqrt(total)


@routine
def _sweep(
    columns: Columns,
    state: Floats,
    blocks: Integers,
    curvature: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    trial: Floats,
) -> float:
    """Minimize over each block in turn. Return about the duality gap that its moves showed."""
    worst, worst_free, size, size_free = 0.0, 0.0, 0.0, 0.0
    for block in range(len(blocks) - 1):
        start, stop, bound = blocks[block], blocks[block + 1], curvature[block]
        for j in range(start, stop):
            trial[j] = bound * coef[j] + _product(columns, j, state)
        length, price = _length(trial, start, stop), lam * penalty[L1, start]
        bound += lam * penalty[L2, start]
        shrink = (1 - price / length) / bound if length > price * (1 + 1e-11) and bound > 0 else 0.0
        moved = 0.0
        for j in range(start, stop):
            value = min(max(shrink * trial[j], penalty[LOWER, j]), penalty[UPPER, j])
            if value != coef[j]:
                _subtract(columns, j, value - coef[j], state)
                moved += (value - coef[j]) ** 2
                coef[j] = value
        violation, length = np.sqrt(moved) * bound, _length(coef, start, stop)
        if price > 0:
            worst, size = max(worst, violation / price), size + price * length
        else:
            worst_free, size_free = max(worst_free, violation), size_free + length
    return worst * (size + 1e-4) + worst_free * (size_free + 1)


@routine
def _add_across(
    blocks: Integers, groups: Integers, coef: Floats, factors: Floats, vector: Floats, out: Floats
) -> None:
    """Add each group's factor times the part of `vector` that is across the group's direction."""
    for block in groups:
        start, stop, along, square = blocks[block], blocks[block + 1], 0.0, 0.0
        for j in range(start, stop):
            along, square = along + coef[j] * vector[j], square + coef[j] * coef[j]
        for j in range(start, stop):
            out[j] += factors[block] * (vector[j] - along / square * coef[j])


@kernel
def _newton_direction(
    columns: Columns,
    state: Floats,
    blocks: Integers,
    curvature: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    active: Integers,
    chosen: Integers,
    gradient: Floats,
    most: int,
) -> Floats:
    """Conjugate gradients on the `active` blocks, whose columns are `chosen`."""
    image, work, bends = np.empty(len(state)), np.zeros((6, len(coef))), np.zeros((2, len(blocks)))
    step, residual, direction, mapped = work[0], work[1], work[2], work[3]
    inverse, guess, groups, count = work[4], work[5], np.empty(len(active), np.int64), 0
    for block in active:
        start, stop = blocks[block], blocks[block + 1]
        bend = lam * penalty[L1, start] / _length(coef, start, stop)
        diagonal = curvature[block] + lam * penalty[L2, start]
        for j in range(start, stop):
            gradient[j], inverse[j] = _product(columns, j, state), 1 / diagonal
            residual[j] = gradient[j] - (bend + lam * penalty[L2, j]) * coef[j]
        if stop > start + 1:  # A group's norm curves across it; the preconditioner undoes that.
            bends[0, block], bends[1, block] = bend, 1 / (diagonal + bend) - 1 / diagonal
            groups[count], count = block, count + 1
    previous, goal, groups = 1.0, -1.0, groups[:count]
    for _ in range(most):
        energy, bending = 0.0, 0.0
        for j in chosen:
            guess[j] = residual[j] * inverse[j]
        _add_across(blocks, groups, coef, bends[1], residual, guess)
        for j in chosen:
            energy += residual[j] * guess[j]
        goal = 1e-3 * energy if goal < 0 else goal
        if energy <= goal:
            break
        for i in range(len(image)):
            image[i] = 0.0
        for j in chosen:
            direction[j] = guess[j] + energy / previous * direction[j]
            _subtract(columns, j, -direction[j], image)
        for j in chosen:
            mapped[j] = _product(columns, j, image) + lam * penalty[L2, j] * direction[j]
        _add_across(blocks, groups, coef, bends[0], direction, mapped)
        for j in chosen:
            bending += direction[j] * mapped[j]
        if not bending > 1e-12 * energy:
            break
        for j in chosen:
            step[j] += energy / bending * direction[j]
            residual[j] -= energy / bending * mapped[j]
        previous = energy
    return step


@kernel
def _newton_step(
    columns: Columns,
    state: Floats,
    blocks: Integers,
    curvature: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    most: int,
) -> None:
    active, chosen = np.empty(len(blocks), np.int64), np.empty(len(coef), np.int64)
    count, width, gradient, move = 0, 0, np.empty(len(coef)), np.empty(len(coef))
    for block in range(len(blocks) - 1):
        start, stop = blocks[block], blocks[block + 1]
        inside = penalty[LOWER, start] < coef[start] < penalty[UPPER, start]
        if inside and _length(coef, start, stop) > 0:
            active[count], count = block, count + 1
            for j in range(start, stop):
                chosen[width], width = j, width + 1
    active, chosen, image = active[:count], chosen[:width], np.empty(len(state))
    step = _newton_direction(
        columns, state, blocks, curvature, penalty, lam, coef, active, chosen, gradient, most
    )
    for halvings in range(24):
        share, change = 0.5**halvings, 0.0
        for i in range(len(image)):
            image[i] = 0.0
        for moved in active:
            start, stop, along, growth = blocks[moved], blocks[moved + 1], 0.0, 0.0
            for j in range(start, stop):
                along += coef[j] * (coef[j] + share * step[j])
            crossed = along <= 0 and lam * penalty[L1, start] > 0
            for j in range(start, stop):
                room_below, room_above = penalty[LOWER, j] - coef[j], penalty[UPPER, j] - coef[j]
                move[j] = -coef[j] if crossed else min(max(share * step[j], room_below), room_above)
                growth += move[j] * (2 * coef[j] + move[j])
                _subtract(columns, j, -move[j], image)
            # The change of the norm, written so that a tiny move does not vanish in rounding.
            old = _length(coef, start, stop)
            new = np.sqrt(max(old * old + growth, 0.0))
            change += lam * growth * (penalty[L1, start] / (old + new) + penalty[L2, start] / 2)
        for k in chosen:
            change += move[k] * (_product(columns, int(k), image) / 2 - gradient[k])
        if change <= 0:
            for k in chosen:
                coef[k] += move[k]
            for i in range(len(state)):
                state[i] -= image[i]
            return


@kernel
def descend(
    columns: Columns,
    state: Floats,
    blocks: Integers,
    curvature: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    gap: float,
    rounds: int,
    most: int,
) -> float:
    """Work for some `rounds`, or until the duality `gap` is reached; return the gap that is left.

    `curvature` bounds each block's own Gram matrix. A Newton step takes at `most` so many products.
    """
    trial, left = np.empty(len(coef)), np.inf
    for _ in range(rounds):
        for _ in range(2):
            left = 2 * _sweep(columns, state, blocks, curvature, penalty, lam, coef, trial)
            if left <= gap:
                return left
        _newton_step(columns, state, blocks, curvature, penalty, lam, coef, most)
    return left
