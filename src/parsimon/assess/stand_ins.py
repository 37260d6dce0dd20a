"""Terms that take one another's place in repeated selections."""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.assess.results import StandIns
from parsimon.problem import Problem

MOST_SHOWN = 10


def find_stand_ins(chosen: Mask, problem: Problem) -> tuple[StandIns, ...]:
    """Correlated terms that are selected together less than by chance, and near copies."""
    layout, frequency = problem.layout, chosen.mean(axis=0)
    leading = np.argsort(-frequency, kind="stable")[: 3 * MOST_SHOWN]
    spread = np.sqrt(frequency * (1 - frequency))
    found: dict[frozenset[int], StandIns] = {}
    for term in leading[frequency[leading] >= 0.2].tolist():
        both = chosen[chosen[:, term]].sum(axis=0) / len(chosen)
        apart = both - frequency[term] * frequency < -0.25 * spread[term] * spread - 1e-12
        correlation = _correlations(problem, term)
        close = np.abs(correlation)
        for other in np.flatnonzero((apart & (close >= 0.5) & (frequency >= 0.1)) | (close > 0.99)):
            either = float(frequency[term] + frequency[other] - both[other])
            names = layout.terms[term], layout.terms[other]
            pair = StandIns(names, float(correlation[other]), either, float(both[other]))
            found.setdefault(frozenset((term, int(other))), pair)
    return tuple(sorted(found.values(), key=lambda pair: pair.both - pair.either)[:MOST_SHOWN])


def _correlations(problem: Problem, term: int) -> Floats:
    """With each other term: the strongest between any of their columns."""
    layout = problem.layout
    own = layout.columns_of([term])
    block = problem.gram[own] if problem.tall else problem.correlate(problem.columns(own).T)
    by_column = block[np.abs(block).argmax(axis=0), np.arange(problem.p)]
    by_column[own] = 0
    high, low = np.zeros((2, len(layout.terms)))
    np.maximum.at(high, layout.term_of, by_column)
    np.minimum.at(low, layout.term_of, by_column)
    return np.clip(np.where(high >= -low, high, low), -1, 1)
