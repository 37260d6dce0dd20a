"""The group elastic net by block coordinate descent, accelerated with Newton steps.

Sweeps find which blocks are in the model. Between them a truncated Newton step on those blocks
does what sweeps are slow at, and is kept only if it lowers the objective. A block of one column is
the ordinary elastic net.
"""

from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.active_set import L1, L2, LOWER, UPPER
from parsimon.kernels.columns import Columns, product, subtract, subtract_all
from parsimon.kernels.compiler import lean_kernel, routine
from parsimon.kernels.continuation import continue_rows
from parsimon.kernels.newton_system import (
    ACROSS,
    ALONG,
    DIRECTION,
    Frozen,
    combine,
    newton_direction,
)

LOWEST, IDLE, SPENT, PRODUCTS = 0, 1, 2, 3
ROUGH, FINE = 3e-2, 2e-3
"""How far a Newton step cuts the residual while blocks still come and go, and once they do not."""


class System(NamedTuple):
    columns: Columns
    blocks: Integers
    curvature: Floats
    """For each block, a bound on its own Gram matrix."""
    penalty: Floats


class Room(NamedTuple):
    state: Floats
    image: Floats
    work: Floats
    bends: Floats
    """The last Newton system's tables. A block with no direction was not in it."""
    lists: Integers
    progress: Floats
    """For the point in hand, its lowest gap and the rounds that have not halved it. Then the
    products spent on slow Newton steps, and in this call."""


class Limits(NamedTuple):
    tight_gap: float
    loose_gap: float
    many: int
    """With more columns than this in the model, the loose gap will do."""
    patience: int
    """So many idle rounds are a stall."""
    products: int
    price: float
    """The products that a preconditioner would cost."""


@routine
def _length(vector: Floats, start: int, stop: int) -> float:
    if stop == start + 1:
        return abs(vector[start])
    total = 0.0
    for j in range(start, stop):
        total += vector[j] * vector[j]
    return np.sqrt(total)


@routine
def _sweep(system: System, lam: float, coef: Floats, room: Room) -> tuple[float, bool, int]:
    """Minimize over each block in turn.

    Returns about the duality gap that its moves showed, whether any block entered or left, and
    the number of columns in the model.
    """
    columns, blocks, curvature, penalty = system
    worst, worst_free, size, size_free, changed, count = 0.0, 0.0, 0.0, 0.0, False, 0
    state, trial = room.state, room.work[0]
    for block in range(len(blocks) - 1):
        start, stop, bound = blocks[block], blocks[block + 1], curvature[block]
        for j in range(start, stop):
            trial[j] = bound * coef[j] + product(columns, j, state)
        length, price = _length(trial, start, stop), lam * penalty[L1, start]
        bound += lam * penalty[L2, start]
        shrink = (1 - price / length) / bound if length > price * (1 + 1e-11) and bound > 0 else 0.0
        moved = 0.0
        for j in range(start, stop):
            value = min(max(shrink * trial[j], penalty[LOWER, j]), penalty[UPPER, j])
            if value != coef[j]:
                subtract(columns, j, value - coef[j], state)
                moved += (value - coef[j]) ** 2
                changed |= value == 0 or coef[j] == 0
                coef[j] = value
            count += value != 0
        violation, length = np.sqrt(moved) * bound, _length(coef, start, stop)
        if price > 0:
            worst, size = max(worst, violation / price), size + price * length
        else:
            worst_free, size_free = max(worst_free, violation), size_free + length
    return 2 * (worst * (size + 1e-4) + worst_free * (size_free + 1)), changed, count


@routine
def _linearize(system: System, lam: float, coef: Floats, room: Room) -> tuple[int, int]:
    """Fill in the Newton system, and list its blocks and their columns; return how many."""
    columns, blocks, curvature, penalty = system
    (bends, inverse), residual, gradient = (
        (room.bends[0], room.bends[1]),
        room.work[1],
        room.work[5],
    )
    count, width = 0, 0
    for block in range(len(blocks) - 1):
        start, stop = blocks[block], blocks[block + 1]
        length, ridge = _length(coef, start, stop), lam * penalty[L2, start]
        if not (length > 0 and penalty[LOWER, start] < coef[start] < penalty[UPPER, start]):
            for j in range(start, stop):
                bends[DIRECTION, j], residual[j] = 0.0, 0.0
            continue
        across = ridge + lam * penalty[L1, start] / length
        room.lists[0, count], count = block, count + 1
        for j in range(start, stop):
            room.lists[1, width], width = j, width + 1
            bends[DIRECTION, j] = inverse[DIRECTION, j] = coef[j] / length
            bends[ALONG, j], inverse[ALONG, j] = ridge, 1 / (curvature[block] + ridge)
            bends[ACROSS, j], inverse[ACROSS, j] = across, 1 / (curvature[block] + across)
            gradient[j] = product(columns, j, room.state)
            residual[j] = gradient[j] - across * coef[j]
    return count, width


@routine
def _take_step(
    system: System, lam: float, coef: Floats, room: Room, active: Integers, chosen: Integers
) -> None:
    """As much of the Newton step as lowers the objective. A block stops at zero or at its limit."""
    columns, blocks, _, penalty = system
    step, move, gradient, share = room.work[0], room.work[2], room.work[5], 2.0
    for _ in range(24):
        share, change = share / 2, 0.0
        for block in active:
            start, stop, along, growth = blocks[block], blocks[block + 1], 0.0, 0.0
            for j in range(start, stop):
                along += coef[j] * (coef[j] + share * step[j])
            crossed = along <= 0 and lam * penalty[L1, start] > 0
            for j in range(start, stop):
                room_below, room_above = penalty[LOWER, j] - coef[j], penalty[UPPER, j] - coef[j]
                move[j] = -coef[j] if crossed else min(max(share * step[j], room_below), room_above)
                growth += move[j] * (2 * coef[j] + move[j])
            # The change of the norm, written so that a tiny move does not vanish in rounding.
            old = _length(coef, start, stop)
            new = np.sqrt(max(old * old + growth, 0.0))
            change += lam * growth * (penalty[L1, start] / (old + new) + penalty[L2, start] / 2)
        combine(columns, chosen, move, room.image)
        room.progress[PRODUCTS] += 1
        for j in chosen:
            change += move[j] * (product(columns, j, room.image) / 2 - gradient[j])
        if change <= 0:
            for j in chosen:
                coef[j] += move[j]
            for i in range(len(room.state)):
                room.state[i] -= room.image[i]
            return


@routine
def _begin(system: System, lams: Floats, coefs: Floats, point: int) -> None:
    """Continue the path, but stop at zero a block that would pass through it."""
    continue_rows(lams, coefs, point, point + 1)
    blocks, penalty, coef, last = system.blocks, system.penalty, coefs[point], coefs[point - 1]
    for block in range(len(blocks) - 1):
        along = 0.0
        for j in range(blocks[block], blocks[block + 1]):
            along += coef[j] * last[j]
        for j in range(blocks[block], blocks[block + 1]):
            coef[j] = min(max(coef[j], penalty[LOWER, j]), penalty[UPPER, j]) if along > 0 else 0.0


@routine
def _settle(
    system: System, lam: float, coef: Floats, limits: Limits, frozen: Frozen, room: Room
) -> bool:
    """Sweeps and Newton steps in turn. Returns whether they reached the gap within the limits."""
    progress, (columns, blocks, _, _) = room.progress, system
    while True:
        for _ in range(3):
            left, changed, count = _sweep(system, lam, coef, room)
            gap = limits.loose_gap if count > limits.many else limits.tight_gap
            progress[PRODUCTS] += 1
            if not left > gap:
                return True
            if not changed:
                break
        progress[IDLE] += 1
        if left < progress[LOWEST] / 2:
            progress[LOWEST], progress[IDLE] = left, 0
        count, width = _linearize(system, lam, coef, room)
        active, chosen = room.lists[0, :count], room.lists[1, :width]
        if progress[SPENT] > limits.price or progress[IDLE] >= limits.patience:
            return False
        # Go no further than the gap needs, nor than a set that is still changing deserves.
        shrink = min(max(gap / left / 4, ROUGH if changed else FINE), 0.3)
        most = min(max(limits.products, 50), 4 * width + 20, limits.price - progress[SPENT] + 10)
        used = newton_direction(
            columns,
            blocks,
            active,
            chosen,
            frozen,
            shrink,
            int(most),
            room.bends,
            room.image,
            room.work,
        )
        _take_step(system, lam, coef, room, active, chosen)
        progress[SPENT] += max(used - 4, 0)
        progress[PRODUCTS] += used
        if progress[PRODUCTS] > limits.products:
            return False


@lean_kernel
def descend(
    system: System,
    targets: Floats,
    lams: Floats,
    coefs: Floats,
    point: int,
    guessed: bool,
    limits: Limits,
    frozen: Frozen,
    room: Room,
) -> int:
    """Solve from `point` until a limit is met; return the point in hand.

    Unless `guessed`, a point starts from those before it. `targets` has a row for each point or
    one for all.
    """
    progress, state = room.progress, room.state
    progress[PRODUCTS] = 0
    while point < len(lams) and progress[PRODUCTS] <= limits.products:
        coef, target = coefs[point], targets[point % len(targets)]
        if progress[LOWEST] == np.inf and not guessed:
            _begin(system, lams, coefs, point)
        for i in range(len(state)):
            state[i] = target[i]
        subtract_all(system.columns, coef, state)
        if not _settle(system, lams[point], coef, limits, frozen, room):
            break
        point, progress[LOWEST], progress[IDLE] = point + 1, np.inf, 0
    return point
