"""From a formula and a table to the terms, the rows and the values that a fit will use."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.coders import Levels, Polynomials, Splines
from parsimon.data.columns import Column, Factor
from parsimon.data.design import Design, Sample
from parsimon.data.files.levels import alike_spellings
from parsimon.data.formula import Terms, expand
from parsimon.data.gaps import complete_rows, describe, dropped_note, find_gaps, refuse_gaps
from parsimon.data.kinds import holds_row_names, interpret, is_identifier
from parsimon.data.tables import Table, require_dense
from parsimon.data.targets import total_offset
from parsimon.data.variables import Variable, evaluate, label, recipe
from parsimon.errors import DataError, FormulaError, counted, listing


class Predictors:
    """The right side of a fit, settled step by step, with notes on what was decided.

    `reserved` columns have another role, and so are not part of `.`.
    """

    def __init__(
        self, formula: str | None, table: Table, reserved: Collection[str], fit_intercept: bool
    ) -> None:
        self.notes: list[str] = []
        self.explicit: set[str] = set()
        self.imputed = False
        self.offset: Floats | None = None
        dot = tuple(name for name in table.positions if name not in reserved)
        self.terms = Terms(table.names if dot == table.names else dot)
        if formula is not None:
            self.terms, spelt, self.explicit = expand(formula, dot)
            table.require(spelt, FormulaError)
            if not table.is_sparse:
                require_dense(table.n_rows, len(self.terms.interactions))
        self.terms = replace(self.terms, intercept=self.terms.intercept and fit_intercept)
        self.sample = Sample(table, {})
        for name in (table.names[0], table.names[-1]):
            if holds_row_names(name, table.names) and name in self.terms.variables:
                self.leave_out([name], "it holds row names")

    def read(self, rows: Integers | None, missing: str) -> None:
        """Evaluate the variables, and keep those of `rows` that the policy on gaps allows."""
        table = self.sample.table
        self.sample = Sample(table, self._factors(), rows)
        self.leave_out(
            [name for name in self.sample.values if is_identifier(self.sample.value(name))],
            "nearly every row has a different value",
        )
        gaps = find_gaps(self.sample, self.terms.variables)
        if missing != "raise":
            empty = [name for name in gaps if len(gaps[name]) == len(self.sample)]
            self.leave_out(empty, "every value is missing")
            gaps = {name: gaps[name] for name in self.terms.variables if name in gaps}
        calls = [variable for variable in self.terms.variables if not isinstance(variable, str)]
        # A call need not be computable in a row that goes anyway.
        if missing == "drop" and gaps and calls:
            rows = self.sample.take(complete_rows(gaps, len(self.sample))).rows
        computed: dict[Variable, Column] = {call: evaluate(call, table, rows) for call in calls}
        self.sample = replace(self.sample, values={**self.sample.values, **computed})
        gaps |= find_gaps(replace(self.sample, values=computed), ()) if calls else {}
        self._settle(gaps, self._offset_gaps(rows), missing)

    def _factors(self) -> dict[Variable, Column]:
        """The factors among the columns that are used as they stand."""
        table = self.sample.table
        factors: dict[Variable, Column] = {}
        others = [table.names[position] for position in np.flatnonzero(~table.numeric)]
        used = set(self.terms.variables) if others else set()
        for name in filter(used.__contains__, others):
            column, note = interpret(table.column(name), name)
            self.notes += [note] if note else []
            if isinstance(column, Factor):
                factors[name] = column
        return factors

    def _offset_gaps(self, rows: Integers | None) -> dict[Variable, Integers]:
        if not self.terms.offsets:
            return {}
        self.offset = total_offset(self.terms.offsets, self.sample.table, rows)
        name = f"offset({' + '.join(map(label, self.terms.offsets))})"
        return find_gaps(replace(self.sample, values={name: self.offset}), ())

    def _settle(
        self, gaps: dict[Variable, Integers], offset_gaps: dict[Variable, Integers], missing: str
    ) -> None:
        """Refuse, drop or impute. An offset is never imputed."""
        every = gaps | offset_gaps
        if every and missing == "raise":
            refuse_gaps(every, self.sample.rows)
        if empty := [label(name) for name in every if len(every[name]) == len(self.sample)]:
            raise DataError(f"Every value of {listing(empty)} is missing. Leave it out.")
        if dropping := every if missing == "drop" else offset_gaps:
            complete = complete_rows(dropping, len(self.sample))
            self.notes.append(dropped_note(dropping, len(complete), len(self.sample)))
            self.sample = self.sample.take(complete)
        if gaps and missing == "impute":
            self.imputed = any(not isinstance(self.sample.values.get(v), Factor) for v in gaps)
            self.notes.append(
                f"Imputed the missing values in {describe(gaps)}: numbers by their mean, and "
                "factors by a level of their own."
            )

    def leave_out(self, names: list[Variable], reason: str) -> None:
        """Remove columns that only `.` brought in."""
        unwanted = dict.fromkeys(name for name in names if name not in self.explicit)
        if unwanted:
            self.terms = self.terms.without(unwanted)
            used = set(self.terms.variables)
            values = {name: x for name, x in self.sample.values.items() if name in used}
            self.sample = replace(self.sample, values=values)
            self.notes.append(f"Left out {listing([repr(name) for name in unwanted])}: {reason}.")


def review(design: Design) -> list[str]:
    """Notes on variables that make other columns than expected; an error if a basis cannot be."""
    notes = []
    for variable, coder in design.coders.items():
        name = label(variable)
        if isinstance(coder, Levels) and len(coder.levels) == 1:
            notes.append(f"{name!r} has the single level {coder.levels[0]!r}, so it has no effect.")
        if isinstance(coder, Levels) and (alike := alike_spellings(coder.levels)):
            notes.append(
                f"{name!r} has {alike[0][0]!r} and {alike[0][1]!r} as separate levels. If they "
                "mean the same, spell them alike in all the data."
            )
        if isinstance(variable, str):
            continue
        asked = recipe(variable)
        if isinstance(coder, Polynomials) and coder.width < asked.degree:
            raise DataError(
                f"{name} needs over {counted(asked.degree, 'distinct value')}, but has "
                f"{coder.width + 1}. Lower the degree."
            )
        if isinstance(coder, Splines) and asked.knots and len(coder.knots) - 2 < len(asked.knots):
            raise DataError(
                f"{name} has knots outside its data. Put them strictly between "
                f"{coder.knots[0]:g} and {coder.knots[-1]:g}."
            )
    return notes
