"""From a user's input to the arrays that a method fits."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.coders import Polynomials, Splines
from parsimon.data.columns import Column, Factor, is_missing
from parsimon.data.design import Design, Sample
from parsimon.data.encoding import Encoding
from parsimon.data.formula import Terms, responses_of
from parsimon.data.gaps import is_not_finite, refuse_cells
from parsimon.data.inputs import as_table, numbered
from parsimon.data.matrices import build
from parsimon.data.predictors import Predictors, review
from parsimon.data.tables import ArrayTable, Matrix, Table
from parsimon.data.targets import (
    agree,
    check_response,
    encode_response,
    find_classes,
    read_groups,
    read_response,
    read_weights,
)
from parsimon.data.units import units_in
from parsimon.data.variables import Variable, sources_of
from parsimon.errors import DataError, OptionError, counted, listing, suggestion
from parsimon.families import FAMILIES

_MISSING = ("drop", "impute", "raise")


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of one fit. The arrays may share the user's memory, so they are never written to."""

    matrix: Matrix
    response: Floats
    weights: Floats | None
    offset: Floats | None
    groups: Integers | None
    notes: list[str]
    encoding: Encoding
    sample: Sample
    imputed: bool = False  # Whether any number is a mean.
    folds: str | None = None  # The column of fold labels.

    @property
    def kept(self) -> Integers | None:
        """The positions in the input of the rows used; None if all are."""
        return self.sample.rows

    @property
    def n_input(self) -> int:
        """The number of rows in the input."""
        return self.sample.table.n_rows

    @property
    def stateless(self) -> bool:
        """Whether any subset of the rows is encoded as it is here."""
        return not self._learns_numbers and not self._factors

    def encodes_alike(self, rows: Integers) -> bool:
        """Whether `subset(rows).matrix` would equal `matrix[rows]`."""
        return not self._learns_numbers and all(
            np.count_nonzero(np.bincount(codes[rows])) == count for codes, count in self._factors
        )

    def subset(self, rows: Integers) -> "Dataset":
        """These rows alone, with the same terms and everything about them learned afresh."""
        rows = np.arange(len(self.response))[rows]
        sample, weights, design = self.sample.take(rows), in_rows(self.weights, rows), self._design
        if self.stateless and design.means is None:
            matrix = self.matrix[rows]
        else:
            learned = Design.learn(design.terms, sample, weights, design.means is not None)
            design = replace(learned, sparse=design.sparse)
            matrix = build(design, sample)
        groups = None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)
        return replace(
            self,
            matrix=matrix,
            response=self.response[rows],
            weights=weights,
            offset=in_rows(self.offset, rows),
            groups=None if groups is None else groups[1],
            notes=[],
            encoding=replace(self.encoding, design=design),
            sample=sample,
        )

    def encode_rows(self, encoding: Encoding, rows: Integers) -> Matrix:
        """These rows under a subset's encoding. Unseen levels get the average level, silently."""
        if self.stateless:
            return self.matrix[rows]
        return build(encoding.design, self.sample.take(np.arange(len(self.response))[rows]))

    def check_finite(self) -> None:
        """Refuse a NaN or an infinity in the matrix, naming its column and its row in the input."""
        refuse_cells(self.matrix, is_not_finite, self.encoding.layout.names, self.kept)

    @property
    def _design(self) -> Design:
        return self.encoding.design

    @cached_property
    def _learns_numbers(self) -> bool:
        coders = self._design.coders.values()
        return self.imputed or any(isinstance(coder, Polynomials | Splines) for coder in coders)

    @cached_property
    def _factors(self) -> list[tuple[Integers, int]]:
        """Each factor's codes, with zero for missing, and how many of them occur."""
        values = map(self.sample.value, self._design.coders)
        codes = [value.codes + 1 for value in values if isinstance(value, Factor)]
        return [(each, int(np.count_nonzero(np.bincount(each)))) for each in codes]


def prepare(
    formula: str | None,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    folds: str | None = None,
    missing: str | None = None,
    fit_intercept: bool = True,
    family: str = "gaussian",
    allow_sparse: bool = False,
) -> Dataset:
    """Choose the rows, learn the encoding and build the matrix.

    A numeric array without a formula is not scanned unless `missing` is "drop" or "impute": whoever
    meets a value in it that is not finite calls `Dataset.check_finite`.
    """
    missing = check_options(formula, missing, family)
    table = as_table(data)
    _require_cells(table)
    notes: list[str] = []
    all_weights = None if weights is None else read_weights(weights, table)
    rows = _weighted_rows(all_weights, notes)
    responses = () if formula is None else responses_of(formula)
    columns = read_response(responses, table, y, rows)
    classes = find_classes(columns, rows) if family == "binomial" else None
    response, names = encode_response(columns, classes), tuple(columns)
    rows = _answered_rows(response, names, rows, missing, notes)
    folds = folds if folds is not None and folds in table.positions else None
    roles = [name for name in (weights, groups, folds) if isinstance(name, str)]
    if formula is None and missing == "raise" and isinstance(table, ArrayTable) and not roles:
        design = _array_design(len(table.names), bool(fit_intercept))
        sample, offset, imputed, units = Sample(table, {}, rows), None, False, {}
    else:
        reserved = {*roles, *response_columns(responses, columns, table, notes)}
        predictors = Predictors(formula, table, reserved, bool(fit_intercept))
        predictors.read(rows, missing)
        sample, offset, imputed = predictors.sample, predictors.offset, predictors.imputed
        rows = sample.rows
        design = Design.learn(
            predictors.terms, sample, in_rows(all_weights, rows), missing == "impute"
        )
        if allow_sparse and design.is_mostly_zeros():
            design = replace(design, sparse=True)
        notes += predictors.notes + review(design)
        units = units_of(design, responses, table)
        if classes is not None:
            find_classes(columns, rows)
    response = in_rows(response, rows)
    notes += check_response(response, names, family, rows)
    inputs = input_names(formula, table, design.terms)
    return Dataset(
        build(design, sample),
        response,
        in_rows(all_weights, rows),
        in_rows(offset, rows),
        None if groups is None else read_groups(groups, table, rows),
        notes,
        Encoding(design, names, formula, inputs, table.named, classes, units),
        sample,
        imputed,
        folds,
    )


def in_rows(values: Any, rows: Integers | None) -> Any:
    """The values in these rows, where None means all of them."""
    return values if values is None or rows is None else values[rows]


def check_options(formula: Any, missing: str | None, family: str) -> str:
    """The policy on missing values."""
    if formula is not None and not isinstance(formula, str):
        raise OptionError(
            f"formula must be text such as 'y ~ .', not {type(formula).__name__}. "
            "Pass the data to fit, and other options by keyword."
        )
    if missing is None:
        missing = "raise" if formula is None else "drop"
    for option, value, allowed in (("missing", missing, _MISSING), ("family", family, FAMILIES)):
        if not isinstance(value, str) or value not in allowed:
            raise OptionError(
                f"{option} must be one of {', '.join(map(repr, allowed))}, not {value!r}."
                + suggestion(str(value), allowed)
            )
    return missing


def _require_cells(table: Table) -> None:
    shape = (table.n_rows, len(table.names))
    if 0 in shape:
        lacking = "feature" if shape[1] == 0 else "sample"
        raise DataError(
            f"The data is empty: 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required. "
            "Pass a table with rows and columns."
        )


def _weighted_rows(weights: Floats | None, notes: list[str]) -> Integers | None:
    if weights is None or weights.all():
        return None
    rows = np.flatnonzero(weights)
    notes.append(zero_weight_note(len(weights) - len(rows)))
    return rows


def zero_weight_note(lost: int) -> str:
    return f"Dropped {counted(lost, 'row')} with zero weight."


def _answered_rows(
    response: Floats, names: tuple[str, ...], rows: Integers | None, missing: str, notes: list[str]
) -> Integers | None:
    """Those of the rows that have a response."""
    values = in_rows(response, rows)
    gaps = is_missing(values)
    if not np.count_nonzero(gaps):
        return rows
    if missing == "raise":
        refuse_cells(values, np.isnan, names, rows)
    answered = np.flatnonzero(~gaps.any(axis=1))
    notes.append(response_note(names, len(answered), len(values)))
    return answered if rows is None else rows[answered]


def response_note(names: tuple[str, ...], answered: int, n_rows: int) -> str:
    """A note on the rows that have no response; an error if none has."""
    if not answered:
        raise DataError(f"The response {listing(names)} is missing in every row. Choose another.")
    return f"Dropped {counted(n_rows - answered, 'row')} with a missing response, {listing(names)}."


def response_columns(
    responses: tuple[Variable, ...], columns: dict[str, Column], table: Table, notes: list[str]
) -> list[str]:
    """The table's columns that hold the response, which would otherwise predict itself."""
    if responses:
        return sources_of(responses)
    shared = [name for name in columns if name in table.positions]
    copies = [name for name in shared if agree([columns[name]], [table.column(name)])]
    if copies:
        notes.append(f"Left out {listing([repr(name) for name in copies])}: it is the response.")
    return copies


def units_of(design: Design, responses: tuple[Variable, ...], table: Table) -> dict[str, str]:
    variables = design.terms.variables + design.terms.offsets + responses
    return units_in(table, design.measured(variables))


@lru_cache(maxsize=8)
def _array_design(width: int, intercept: bool) -> Design:
    return Design(Terms(numbered("x", width), intercept=intercept))


def input_names(formula: str | None, table: Table, terms: Terms) -> tuple[str, ...]:
    """Where they are the terms, the same tuple: that is how `transform` knows it at a glance."""
    names = table.names
    if formula is not None and table.named:
        used = set(sources_of(terms.variables + terms.offsets))
        names = tuple(filter(used.__contains__, names))
    return terms.mains if names is terms.mains or names == terms.mains else names  # type: ignore[return-value]
