"""Encoding: all that a fit learned about turning a table into a matrix. It holds no rows."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.coders import Levels
from parsimon.data.columns import UNSEEN, Column, Factor, as_factor, level_label, row_name
from parsimon.data.design import Design, Sample
from parsimon.data.formula import responses_of
from parsimon.data.gaps import first_cell, refuse_cells
from parsimon.data.inputs import as_table, require_width
from parsimon.data.matrices import build
from parsimon.data.records import read_fields, write_fields
from parsimon.data.tables import Matrix, Table
from parsimon.data.targets import encode_response, read_response, total_offset
from parsimon.data.units import require_units
from parsimon.data.variables import Variable, evaluate, label, sources_of
from parsimon.errors import DataError, ParsimonWarning, counted, listing
from parsimon.layout import Layout

_INVERSES = {"log": "exp", "log1p": "expm1", "log2": "exp2", "sqrt": "square"}


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns new rows into the columns that a model was fitted on."""

    design: Design
    response_names: tuple[str, ...]
    formula: str | None
    input_names: tuple[str, ...]
    named: bool
    classes: tuple[Any, Any] | None = None
    units: Mapping[str, str] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        """The names of the encoded columns and of their terms."""
        return self.design.layout

    @property
    def intercept(self) -> bool:
        """Whether the model has an intercept, which is never among the columns."""
        return self.design.terms.intercept

    @property
    def response_inverse(self) -> str | None:
        """The NumPy function that undoes the response's transformation, if there is one."""
        match self._responses:
            case [("call", function, [("name", _, _)])]:
                return _INVERSES.get(function)
        return None

    def term_sources(self, term: int | str) -> tuple[str, ...]:
        """The input columns behind a term, given by position or by label."""
        position = self.layout.find_terms([term], "term")[0] if isinstance(term, str) else term
        return tuple(sources_of(self.design.terms.members(position)))

    def transform(self, data: Any, columns: Integers | None = None) -> Matrix:
        """The encoded columns at these sorted positions, or all; NaN where an input is missing."""
        if self.passes_through(data):
            refuse_cells(data, np.isinf, self.input_names)
            return data if columns is None else data.take(columns, axis=1)
        columns = None if columns is None else np.asarray(columns, dtype=np.intp)
        matrix, names = self._encode(self._table(data), columns), self.layout.names
        refuse_cells(matrix, np.isinf, names if columns is None else [names[j] for j in columns])
        return matrix

    def transform_offset(self, data: Any) -> Floats | None:
        """The offset of each row, or None if the formula has none."""
        offsets = self.design.terms.offsets
        if not offsets:
            return None
        table = self._table(data)
        table.require(sources_of(offsets))
        self._require_units(table, offsets)
        return total_offset(offsets, table, None)

    def transform_response(self, data: Any, y: Any = None) -> Floats:
        """The response as the model saw it, a column for each; NaN where it is missing."""
        table = self._table(data)
        response = read_response(self._responses, table, y)
        self._require_units(table, self._responses if y is None else ())
        if len(response) != len(self.response_names):
            raise DataError(
                f"y has {counted(len(response), 'column')}, but the model was fitted to "
                f"{listing(self.response_names)}. Pass those."
            )
        if response.keys() == set(self.response_names):
            response = {name: response[name] for name in self.response_names}
        values = encode_response(response, self.classes)
        if self.classes and (cell := first_cell(values, np.isinf)):
            raise DataError(
                f"The response in {row_name(cell[0])} is neither of the model's classes, "
                f"{' and '.join(map(level_label, self.classes))}. Correct or remove that row."
            )
        refuse_cells(values, np.isinf, self.response_names)
        return values

    def to_dict(self) -> dict[str, Any]:
        """The encoding in plain JSON types."""
        return write_fields(**vars(self))

    @classmethod
    def from_dict(cls, record: Any) -> "Encoding":
        """The encoding that `to_dict` wrote; a DataError if the record is damaged."""
        return cls(**read_fields(record))

    @property
    def _responses(self) -> tuple[Variable, ...]:
        return () if self.formula is None else responses_of(self.formula)

    def passes_through(self, data: Any) -> bool:
        """Whether the input is already the encoded matrix."""
        return (
            type(data) is np.ndarray
            and data.dtype.char in "dfilq"
            and data.shape[1:] == (len(self.input_names),)
            and self.design.terms.mains is self.input_names
            and self.design.is_plain
            and self.design.means is None
        )

    def _table(self, data: Any) -> Table:
        table = as_table(data, self.input_names)
        if table.named and not self.named and set(table.names) != set(self.input_names):
            require_width(len(table.names), len(self.input_names))
            table.rename(self.input_names)
        return table

    def _require_units(self, table: Table, variables: Iterable[Variable]) -> None:
        if self.units or table.units or not table.numeric.all():
            require_units(table, self.design.measured(variables), self.units)

    def _encode(self, table: Table, columns: Integers | None) -> Matrix:
        design, terms = self.design, self.design.terms
        variables = terms.variables
        if columns is not None:
            needed = np.unique(self.layout.term_of[columns]).tolist()
            variables = tuple(dict.fromkeys(v for term in needed for v in terms.members(term)))
        if table.named:
            table.require(terms.sources if self.formula is None else sources_of(variables))
        self._require_units(table, variables)
        values: dict[Variable, Column] = {}
        for variable in () if design.is_plain else variables:
            if not isinstance(variable, str):
                values[variable] = evaluate(variable, table)
            elif variable in design.coders:
                values[variable] = as_factor(table.column(variable))
        for variable, value in values.items():
            if isinstance(coder := design.coders.get(variable), Levels):
                assert isinstance(value, Factor)
                _warn_of_unseen(value, coder, label(variable))
        return build(design, Sample(table, values), columns)


def _warn_of_unseen(factor: Factor, coder: Levels, name: str) -> None:
    unseen = factor.codes[factor.positions_in(coder.levels) == UNSEEN]
    if len(unseen):
        levels = listing([repr(factor.labels[code]) for code in np.unique(unseen)])
        warnings.warn(
            f"{name} has levels that the model never saw ({levels}) in "
            f"{counted(len(unseen), 'row')}. They get the average of the training levels.",
            ParsimonWarning,
            stacklevel=4,
        )
