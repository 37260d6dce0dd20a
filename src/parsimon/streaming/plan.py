"""The terms and levels of a streamed fit, settled before any row is added up."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from parsimon.data.coders import MAX_LEVELS, Coder, Levels, Powers
from parsimon.data.columns import Factor, is_missing
from parsimon.data.dataset import input_names, response_columns, units_of
from parsimon.data.design import Design
from parsimon.data.encoding import Encoding
from parsimon.data.formula import columns_spelt_out, responses_of
from parsimon.data.kinds import interpret, is_identifier
from parsimon.data.predictors import Predictors
from parsimon.data.targets import read_response
from parsimon.data.variables import Variable, label, recipe, sources_of
from parsimon.errors import DataError, NeedsRowsError
from parsimon.streaming.levels import Tally, merge_tallies, survey
from parsimon.streaming.sources import Columns, Source

IN_MEMORY = "or read the data into memory with read_table."


class FullDesign(Design):
    """Every factor keeps every level, so that any coding of any of the rows is a map of this."""

    @cached_property
    def derived(self) -> dict[int, tuple[bool, ...]]:
        return {
            term: tuple(isinstance(self.coders.get(v), Levels) for v in self.terms.members(term))
            for term in Design(self.terms, self.coders).derived
        }


@dataclass(frozen=True, eq=False)
class Roles:
    """What a fit asks of the data. `weights`, `groups` and `folds` name columns."""

    formula: str | None
    missing: str
    intercept: bool
    weights: str | None
    groups: str | None
    folds: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.weights, self.groups, self.folds) if name is not None]

    @property
    def responses(self) -> tuple[Variable, ...]:
        return () if self.formula is None else responses_of(self.formula)


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is needed to encode any batch alike. It holds no rows, and goes to the workers."""

    roles: Roles
    encoding: Encoding
    """Its design is a `FullDesign`."""
    columns: Columns
    numeric: dict[str, bool]
    """The columns of the first batch and, of those with a value there, whether they are numbers."""
    names: frozenset[str]
    truths: frozenset[str]
    """The factors whose text is read as true or false."""
    notes: tuple[str, ...]

    @property
    def design(self) -> Design:
        return self.encoding.design

    @cached_property
    def factors(self) -> dict[Variable, Levels]:
        return {v: coder for v, coder in self.design.coders.items() if isinstance(coder, Levels)}

    @cached_property
    def measured(self) -> set[str]:
        """The columns whose units the first batch has shown."""
        return self.design.measured(self.numeric) - set(self.roles.names)

    @property
    def width(self) -> int:
        return int(self.design.starts[-1]) + len(self.encoding.response_names)


class Planner:
    """Looks at the first batch and, only if there may be factors, surveys those columns."""

    def __init__(self, source: Source, roles: Roles) -> None:
        self.source, self.roles = source, roles
        spelt = None if roles.formula is None else columns_spelt_out(roles.formula)
        self.asked = None if spelt is None else sources_of([*spelt, *roles.names])
        head = source.head(self.asked)
        self.table, self.notes = head.table, list[str]()
        self.reading_notes = head.notes  # Later passes skip the columns that are left out.
        self.coders: dict[Variable, Coder] = {}
        self.truths: set[str] = set()
        self.table.require(roles.names)
        with head.locating():
            response = read_response(roles.responses, self.table, head.y, np.arange(0))
        self.responses = tuple(response)
        reserved = response_columns(roles.responses, response, self.table, self.notes)
        self.predictors = Predictors(
            roles.formula, self.table, {*roles.names, *reserved}, roles.intercept
        )
        self._settle(self._unsettled())

    def plan(self) -> Plan:
        table, terms, roles = self.table, self.predictors.terms, self.roles
        coders = {v: self.coders[v] for v in terms.variables if v in self.coders}
        inputs = input_names(roles.formula, table, terms)
        design = FullDesign(terms, coders)
        needed = sources_of([*terms.variables, *terms.offsets, *roles.responses, *roles.names])
        needed = [name for name in needed if name in table.positions]
        units = units_of(design, roles.responses, table)
        return Plan(
            roles,
            Encoding(design, self.responses, roles.formula, inputs, table.named, units=units),
            self.asked if len(needed) == len(table.names) or not table.named else needed,
            {n: bool(table.numeric[table.positions[n]]) for n in needed if not self._is_blank(n)},
            frozenset(table.names),
            frozenset(self.truths),
            (*self.notes, *self.predictors.notes),
        )

    def _is_blank(self, name: str) -> bool:
        return bool(is_missing(self.table.column(name)).all())

    def _unsettled(self) -> list[Variable]:
        """The variables that may be factors; the others are settled on the way."""
        unsettled: list[Variable] = []
        for variable in self.predictors.terms.variables:
            if isinstance(variable, str):
                column = self.table.column(variable)
                if isinstance(column, Factor) or (
                    self.source.repeatable and self._is_blank(variable)
                ):
                    unsettled.append(variable)
                elif note := interpret(column, variable)[1]:
                    self.predictors.notes.append(note)
            elif (asked := recipe(variable)).kind == "factor":
                unsettled.append(variable)
            elif asked.raw:
                self.coders[variable] = Powers(asked.degree)
            elif asked.kind != "numbers":
                raise NeedsRowsError(
                    f"{label(variable)} is learned from the rows of each training set, which "
                    f"streamed data does not hold. Use poly(x, 2, raw=TRUE) or I(x^2), {IN_MEMORY}"
                )
        return unsettled

    def _settle(self, variables: list[Variable]) -> None:
        if not variables:
            return
        self.source.require_another_pass(f"Finding the levels of {label(variables[0])!r}")
        names = sources_of(variables)
        tallies = self.source.reduce(partial(survey, variables), merge_tallies, names)
        if self.source.unify_spellings(
            {v: t.counts for v, t in tallies.items() if isinstance(v, str)}
        ):
            tallies = self.source.reduce(partial(survey, variables), merge_tallies, names)
        unique: list[Variable] = []
        for variable, tally in tallies.items():
            if (factor := self._factor(variable, tally)) is not None:
                levels = tuple(factor.labels)
                self.coders[variable] = Levels(levels, (np.nan,) * len(levels))
                if isinstance(variable, str) and is_identifier(tally.column()):
                    unique.append(variable)
        self.predictors.leave_out(unique, "nearly every row has a different value")
        for variable in self.predictors.terms.variables:
            if len(getattr(self.coders.get(variable), "levels", ())) > MAX_LEVELS:
                raise DataError(
                    f"{label(variable)} has over {MAX_LEVELS:,} levels, which is the limit. "
                    "Merge the rare ones, or leave it out."
                )

    def _factor(self, variable: Variable, tally: Tally) -> Factor | None:
        distinct = tally.column()
        try:
            column, note = interpret(distinct, label(variable))
        except DataError:
            return None  # A stray cell among numbers: the next pass will say where it is.
        self.predictors.notes += [note] if note else []
        if not isinstance(column, Factor):
            return None
        if not distinct.declared and column.labels == ["FALSE", "TRUE"]:
            self.truths.add(label(variable))
        return column
