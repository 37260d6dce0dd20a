"""Which encoded columns belong to which term: all that numerical code knows of a formula."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from parsimon.arrays import Integers
from parsimon.errors import OptionError, suggestion


@dataclass(frozen=True, eq=False)
class Layout:
    """Column names and term labels, in R's order: main effects before interactions.

    Term `t` owns the columns `starts[t]:starts[t + 1]`, which may be none. `margins` maps an
    interaction to every term of the formula that it contains.
    """

    names: tuple[str, ...]
    terms: tuple[str, ...]
    starts: Integers
    margins: Mapping[int, tuple[int, ...]] = field(default_factory=dict)

    @classmethod
    def plain(cls, names: tuple[str, ...]) -> "Layout":
        """A layout in which each column is a term of its own."""
        return cls(names, names, np.arange(len(names) + 1))

    @cached_property
    def term_of(self) -> Integers:
        """The term of each column."""
        return np.repeat(np.arange(len(self.terms)), np.diff(self.starts))

    def columns_of(self, terms: Iterable[int]) -> Integers:
        """The columns of the given terms, term by term."""
        spans = (range(self.starts[term], self.starts[term + 1]) for term in terms)
        return np.array([column for span in spans for column in span], dtype=np.int64)

    def find_terms(self, wanted: Iterable[str | int], option: str) -> list[int]:
        """The terms that a user named by label or position in `option`."""
        return [self._find(name, option) for name in wanted]

    def find_columns(self, wanted: Iterable[str | int], option: str) -> Integers:
        """The columns that a user named in `option`, by term or by encoded column."""
        found: list[int] = []
        for name in wanted:
            if name in self._column_positions:
                found.append(self._column_positions[name])
            else:
                found.extend(self.columns_of([self._find(name, option)]))
        return np.unique(np.array(found, dtype=np.int64))

    def _find(self, name: str | int, option: str) -> int:
        if isinstance(name, int | np.integer) and str(name) not in self.terms:
            if 0 <= name < len(self.terms):
                return int(name)
        elif (key := _term_key(str(name))) in self._term_positions:
            return self._term_positions[key]
        raise OptionError(
            f"{option} names {name!r}, which is not a term of the model."
            + (suggestion(str(name), self.terms) or " Use a label as it stands in the formula.")
        )

    @cached_property
    def _column_positions(self) -> dict[str | int, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _term_positions(self) -> dict[str | frozenset[str], int]:
        return {_term_key(label): position for position, label in enumerate(self.terms)}


def _term_key(label: str) -> str | frozenset[str]:
    """What identifies a term: `a:b` is `b:a`, and quoting and spacing in a call do not count."""
    label = label.replace("`", "")
    if "(" in label:
        label = label.replace(" ", "")
    return frozenset(label.split(":")) if ":" in label else label
