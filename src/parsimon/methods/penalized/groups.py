"""Coordinates in which the group lasso penalizes each term by the size of its fit.

A group's columns are made orthonormal (Simon and Tibshirani, 2012), and an interaction's are first
cleared of its margins. The penalty then depends on the space that a term adds, not on its coding.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.families import GAUSSIAN
from parsimon.problem import Problem
from parsimon.problem.problem import LARGEST_STRETCH
from parsimon.problem.roots import ALIAS_TOLERANCE, stack

GRAM_TOLERANCE = 3e-6
"""The shortest direction that cross-products alone can tell from rounding."""


class _NewColumns(NamedTuple):
    """For each: its multiples of some old columns, those columns, and one of its own group."""

    entries: Floats
    rows: Integers
    leaders: Integers


def orthonormal_groups(
    problem: Problem, group_of: Integers, margins: Mapping[int, Sequence[int]]
) -> tuple[Any, Integers, Integers]:
    """A map from new coordinates to the standardized ones.

    Also each new column's group, and an old column of that group.
    """
    order = np.argsort(group_of, kind="stable")
    groups, starts, sizes = np.unique(group_of[order], return_index=True, return_counts=True)
    plain = ~np.isin(groups, list(margins))
    parts = [
        _whitened(order[starts[plain & (sizes == size), None] + np.arange(size)], problem)
        for size in np.unique(sizes[plain])
    ]
    for group in groups[~plain]:
        own = np.flatnonzero(group_of == group)
        parts.append(_cleared(own, np.flatnonzero(np.isin(group_of, margins[group])), problem))
    leaders = np.concatenate([part.leaders for part in parts])
    by_group = np.argsort(group_of[leaders], kind="stable")
    return _mapping(parts, by_group, problem.p), group_of[leaders[by_group]], leaders[by_group]


def _mapping(parts: list[_NewColumns], order: Integers, p: int) -> Any:
    """Sparse, unless it is so small that making it so would be most of the fit."""
    entries, rows = (np.concatenate([part[k].ravel() for part in parts]) for k in (0, 1))
    widths = np.concatenate([np.full(len(part.rows), part.rows.shape[1]) for part in parts])
    places = rows, np.argsort(order).repeat(widths)
    if p > 150:
        from scipy.sparse import csr_array

        return csr_array((entries, places), shape=(p, len(order)))
    mapping = np.zeros((p, len(order)))
    mapping[places] = entries
    return mapping


def _grams(members: Integers, problem: Problem) -> Floats:
    """The Gram matrix of each row of `members`."""
    if problem.tall and problem.family is GAUSSIAN:
        return problem.gram[members[:, :, None], members[:, None, :]]
    parts, step = [], max(1, 500_000 // (problem.n * members.shape[1]))
    for start in range(0, len(members), step):
        some = members[start : start + step]
        columns = np.ascontiguousarray(problem.columns(some.ravel()).T).reshape(*some.shape, -1)
        parts.append(columns @ columns.transpose(0, 2, 1))
    return np.concatenate(parts)


def _axes(members: Integers, problem: Problem) -> tuple[Floats, Floats]:
    """For each row of `members`, the singular values of those columns, and their directions."""
    values, vectors = np.linalg.eigh(_grams(members, problem))
    lengths, directions = np.sqrt(np.maximum(values, 0)), vectors.transpose(0, 2, 1)
    if problem.source is not None:
        padding = np.zeros(directions.shape[1:])
        for group in np.flatnonzero(lengths[:, 0] * LARGEST_STRETCH < 1):
            triangle = stack([problem.columns(members[group]), padding])
            _, lengths[group], directions[group] = np.linalg.svd(triangle)
    return lengths * (lengths > _tolerance(members, problem)), directions


def _tolerance(members: Integers, problem: Problem) -> Floats:
    least = GRAM_TOLERANCE if problem.source is None else ALIAS_TOLERANCE
    return problem.noise[members].max(axis=-1, keepdims=True, initial=least)


def _whitened(members: Integers, problem: Problem) -> _NewColumns:
    lengths, directions = _axes(members, problem)
    group, which = np.nonzero(lengths)
    entries = directions[group, which] / lengths[group, which, None]
    return _NewColumns(entries, members[group], members[group, 0])


def _cleared(own: Integers, lower: Integers, problem: Problem) -> _NewColumns:
    both, count = np.append(lower, own), len(lower)
    ((lengths,), (directions,)), (tolerance,) = (
        _axes(both[None], problem),
        _tolerance(both, problem),
    )
    root = lengths[:, None] * directions
    slopes = np.linalg.lstsq(root[:, :count], root[:, count:], rcond=tolerance)[0]
    clearing = np.vstack([-slopes, np.eye(len(own))])
    _, lengths, directions = np.linalg.svd(root @ clearing, full_matrices=False)
    real = lengths > tolerance
    entries = directions[real] @ clearing.T / lengths[real, None]
    rows = np.broadcast_to(both, entries.shape)
    return _NewColumns(entries, rows, np.full(len(entries), own[0]))
