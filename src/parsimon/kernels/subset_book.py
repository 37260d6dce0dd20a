"""The best models found so far, and the accurate fit by which a model gets among them.

A model's RSS here depends on its columns alone, never on the route by which a search came to it,
and models are totally ordered. So any order of offers leaves the same book.
"""

from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.kernels.compiler import kernel, routine
from parsimon.kernels.lanes import Pointer, pointer, shifted

OUT, IN, FREE = 0, 1, 2
NONE, ALL = -1, -2
"""In place of a column to add to a model."""
GRADES = 2.0**33
"""Two models tie if the logarithms of their RSS agree to one part in so many."""
TIED = 1 + 2 / GRADES
"""No RSS ties with one that is so many times larger."""


class Book(NamedTuple):
    vectors: Floats
    """A row for each column and then for y, with their cross-products."""
    reach: Integers
    """Where each vector's trailing zeros start."""
    links: Integers
    """Each column's row in `needs`, or -1 if it comes and goes alone."""
    linked: Integers
    """The column for each row of `needs`."""
    needs: Mask
    """Whether one linked column can only be in a model that has another."""
    start: Integers
    """IN for the columns that every model has, else FREE."""
    tolerance: float
    floor: float
    rss: Floats
    """Sizes by ranks; infinite where there is no model yet."""
    members: Integers
    """Sizes by ranks by columns: IN or OUT."""
    limit: Floats
    """For each size, the RSS above which a model is of no interest."""
    block: Floats
    order: Integers
    model: Integers
    """Room for a fit: the vectors, whose they are, and three models."""


@routine
def dot(first: Pointer, second: Pointer, start: int, stop: int) -> float:
    result = 0.0
    for i in range(start, stop):
        result += first[i] * second[i]
    return result


@routine
def reflect(block: Pointer, depth: int, row: int, rows: int, rank: int, stop: int) -> None:
    """A Householder step that moves all of a row's tail to place `rank`; later rows follow."""
    own = shifted(block, row * depth)
    length = -np.copysign(np.sqrt(dot(own, own, rank, stop)), own[rank])
    own[rank] -= length
    scale = 1 / (length * own[rank])
    for later in range(row + 1, rows):
        other = shifted(block, later * depth)
        along = dot(own, other, rank, stop) * scale
        for i in range(rank, stop):
            other[i] += along * own[i]
    own[rank] = length


@routine
def regress(book: Book, status: Pointer, free: bool) -> tuple[int, int, int, float]:
    """Regress y, and the FREE columns if asked, on the columns that are IN.

    The block gets those that are IN, the others, then y. A column that depends on earlier ones is
    complemented in `order`. Returns how many are IN, their rank, the row of y, and the RSS.
    """
    p, depth = len(book.start), book.vectors.shape[1]
    vectors, block, order = pointer(book.vectors), pointer(book.block), pointer(book.order)
    count = fixed = 0
    for wanted in range(IN, FREE + free):
        for column in range(p):
            order[count] = column
            count += status[column] == wanted
        if wanted == IN:
            fixed = count
    order[count] = p
    for row in range(count + 1):
        source, target = shifted(vectors, order[row] * depth), shifted(block, row * depth)
        for i in range(depth):
            target[i] = source[i]
    rank = stop = 0
    for row in range(fixed):
        own, stop = shifted(block, row * depth), max(stop, pointer(book.reach)[order[row]])
        if dot(own, own, rank, stop) > book.tolerance**2:
            reflect(block, depth, row, count + 1, rank, stop)
            rank += 1
        else:
            order[row] = ~order[row]
    y = shifted(block, count * depth)
    return fixed, rank, count, max(dot(y, y, rank, depth), book.floor)


@routine
def decide(book: Book, status: Pointer, column: int, verdict: int) -> None:
    """Put a column in with all that it needs, or out with all that need it."""
    status[column] = verdict
    link, count, needs = pointer(book.links)[column], len(book.linked), pointer(book.needs)
    if link >= 0:
        for other in range(count):
            if needs[link * count + other if verdict == IN else other * count + link]:
                status[pointer(book.linked)[other]] = verdict


@routine
def _is_whole(book: Book, model: Pointer) -> bool:
    count, linked, needs = len(book.linked), pointer(book.linked), pointer(book.needs)
    for link in range(count):
        if model[linked[link]] == IN:
            for other in range(count):
                if needs[link * count + other] and model[linked[other]] != IN:
                    return False
    return True


@routine
def _substitute(block: Pointer, order: Pointer, depth: int, count: int, rank: int) -> None:
    """After `regress`, turn the last row into coefficients on the independent columns."""
    y = shifted(block, count * depth)
    for row in range(count - 1, -1, -1):
        if order[row] >= 0:
            rank -= 1
            value = y[rank] = y[rank] / block[row * depth + rank]
            for i in range(rank):
                y[i] -= value * block[row * depth + i]


@routine
def _has_idle_term(book: Book, model: Pointer, count: int, rank: int) -> bool:
    """After `regress`, whether some term could leave, with all that need it, at no loss of rank."""
    p, depth = len(book.start), book.vectors.shape[1]
    block, order = pointer(book.block), pointer(book.order)
    spare, involved, mix = shifted(model, p), shifted(model, 2 * p), shifted(block, count * depth)
    # Only columns in a dependence can be spared. One mix of all the dependences shows which.
    for i in range(rank):
        mix[i] = 0.0
    for row in range(count):
        for i in range(rank if order[row] < 0 else 0):
            mix[i] += np.sqrt(row + 0.3) * block[row * depth + i]
    _substitute(block, order, depth, count, rank)
    place = 0
    for row in range(count):
        involved[max(order[row], ~order[row])] = order[row] < 0 or abs(mix[place]) > 1e-9
        place += order[row] >= 0
    for column in range(p):
        if model[column] == IN and involved[column] and pointer(book.start)[column] == FREE:
            for other in range(p):
                spare[other] = model[other]
            decide(book, spare, column, OUT)
            possible = True
            for other in range(p):
                possible &= spare[other] == model[other] or involved[other] != 0
            if possible and regress(book, spare, False)[1] == rank:
                return True
    return False


@routine
def _precedence(model: Pointer, rival: Pointer, p: int) -> int:
    """Positive if `model` wins a tie, by fewer columns and then earlier ones; zero if the same."""
    fewer = earlier = 0
    for column in range(p - 1, -1, -1):
        difference = int(model[column]) - rival[column]
        fewer -= difference
        earlier = difference if difference else earlier
    return fewer if fewer else earlier


@routine
def offer(book: Book, status: Pointer, first: int, second: int, deviance: float) -> int:
    """Enter the columns that are IN and two more, if allowed and good enough. Returns the work.

    A `deviance` above zero is recorded in place of the RSS.
    """
    sizes, ranks, p = book.members.shape
    members, model, count = pointer(book.members), pointer(book.model), 0
    for column in range(p):
        added = status[column] == FREE and (first == ALL or column in (first, second))
        model[column] = added or status[column] == IN
        count += model[column]
    for place in range(count * ranks, min(count + 1, sizes) * ranks):
        known = pointer(book.rss)[place] < np.inf
        if known and _precedence(model, shifted(members, place * p), p) == 0:
            return 4 * ranks * p
    if not _is_whole(book, model):
        return 4 * p
    _, size, _, rss = regress(book, model, False)
    rss = deviance if deviance > 0 else rss
    work = (count + 4) ** 2 * book.vectors.shape[1] + 8 * ranks * p
    if size >= sizes:
        return work
    members, held = shifted(members, size * ranks * p), shifted(pointer(book.rss), size * ranks)
    grade, place = np.floor(np.log(rss) * GRADES), 0
    for rank in range(ranks):
        rival = np.floor(np.log(held[rank]) * GRADES)
        precedence = _precedence(model, shifted(members, rank * p), p) if rival == grade else 1
        if precedence == 0:
            return work
        place += rival < grade or precedence < 0
    if place == ranks:
        return work
    if size < count and _has_idle_term(book, model, count, size):
        return work
    for rank in range(ranks - 1, place - 1, -1):
        held[rank] = held[rank - 1] if rank > place else rss
        source = shifted(members, (rank - 1) * p) if rank > place else model
        for column in range(p):
            members[rank * p + column] = source[column]
    limit = pointer(book.limit)
    limit[size] = min(limit[size], held[ranks - 1] * TIED)
    return work


@kernel
def solve_all(book: Book, models: Integers, values: Floats) -> None:
    """Write each model's coefficients into its row of `values`, which starts as zeros."""
    p, depth = len(book.start), book.vectors.shape[1]
    block, order = pointer(book.block), pointer(book.order)
    for point in range(len(models)):
        count, rank, _, _ = regress(book, shifted(pointer(models), point * p), False)
        _substitute(block, order, depth, count, rank)
        place = count * depth
        for row in range(count):
            if order[row] >= 0:
                pointer(values)[point * p + order[row]] = block[place]
                place += 1
