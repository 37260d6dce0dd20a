"""From one batch to the rows that a fit uses, by the rules for a table in memory."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.columns import (
    UNSEEN,
    Column,
    Factor,
    as_factor,
    as_numbers,
    is_missing,
    truth_factor,
)
from parsimon.data.dataset import in_rows
from parsimon.data.design import Sample
from parsimon.data.gaps import complete_rows, refuse_cells, refuse_gaps
from parsimon.data.matrices import build
from parsimon.data.predictors import Predictors
from parsimon.data.tables import Table
from parsimon.data.targets import encode_response, group_factor, read_response, weight_values
from parsimon.data.units import require_units
from parsimon.data.variables import Variable, label
from parsimon.errors import DataError, listing
from parsimon.problem import Rows, rows_of
from parsimon.streaming.batches import Batch
from parsimon.streaming.plan import Plan


@dataclass(eq=False)
class Ledger:
    """What became of the rows that were read, for the notes."""

    rows: Counter[str] = field(default_factory=Counter)
    """Those `read`, `weighted`, `answered` and `used`; and responses `nonzero` and `one`."""
    gaps: Counter[Variable] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, other: "Ledger") -> None:
        self.rows.update(other.rows)
        self.gaps.update(other.gaps)
        self.notes |= other.notes


@dataclass(frozen=True, eq=False)
class Encoded:
    """The rows used of one batch; None if there are none."""

    ledger: Ledger
    rows: Rows | None = None
    codes: dict[Variable, Integers] = field(default_factory=dict)
    """Each row's level of each factor."""
    keys: Factor | None = None
    """Each row's fold label or else its group, if there is either."""

    def __len__(self) -> int:
        return self.ledger.rows["used"]


def encode(plan: Plan, batch: Batch) -> Encoded:
    with batch.locating():
        roles, table = plan.roles, batch.table
        _require_match(plan, table)
        given = batch.weights if roles.weights is None else roles.weights
        weights = None if given is None else weight_values(given, table)
        ledger = Ledger(Counter(read=len(batch)), notes=dict.fromkeys(batch.notes))
        response, rows = _answered(plan, batch, weights, ledger)
        if rows is not None and not len(rows):
            return Encoded(ledger)
        predictors = _Predictors(plan, table, rows)
        sample, ledger.gaps = predictors.sample, predictors.gaps
        ledger.rows["used"] = len(sample)
        if not len(sample):
            return Encoded(ledger)
        response, weights, offset = (
            in_rows(values, sample.rows) for values in (response, weights, predictors.offset)
        )
        refuse_cells(response, np.isinf, plan.encoding.response_names, sample.rows)
        ledger.rows.update(nonzero=int((response != 0).sum()), one=int((response == 1).sum()))
        codes = {variable: _codes(plan, sample, variable) for variable in plan.factors}
        keys = roles.folds or roles.groups or batch.groups
        labels = None if keys is None else group_factor(keys, table, sample.rows)
        arrays = predictors.matrix(), response, weights, offset
        if batch.borrowed:  # These may be views, and are summed after the source has moved on.
            arrays, labels = deepcopy((arrays, labels))
        return Encoded(ledger, rows_of(*arrays), codes, labels)


def _require_match(plan: Plan, table: Table) -> None:
    if plan.columns is not None:
        table.require(name for name in plan.columns if name in plan.names)
    elif odd := sorted(plan.names.symmetric_difference(table.names)):
        raise DataError(
            f"Its columns differ from those of the first rows in {listing(list(map(repr, odd)))}. "
            "Give every part the same columns, or name in the formula those that all have."
        )
    for name, numeric in plan.numeric.items():
        differs = table.numeric[table.positions[name]] != numeric
        if differs and not is_missing(table.column(name)).all():
            has, lacks = ("in the first rows", "here") if numeric else ("here", "in the first rows")
            raise DataError(
                f"Column {name!r} holds numbers {has}, but not {lacks}. "
                "Give it one type throughout, or leave it out."
            )
    require_units(table, plan.measured, plan.encoding.units, "the first rows")


def _answered(
    plan: Plan, batch: Batch, weights: Floats | None, ledger: Ledger
) -> tuple[Floats, Integers | None]:
    """The response, and the rows that have one and a weight; None if all do."""
    rows = None if weights is None or weights.all() else np.flatnonzero(weights)
    columns = read_response(plan.roles.responses, batch.table, batch.y, rows)
    response = encode_response(columns, None)
    values = in_rows(response, rows)
    if plan.roles.missing == "raise":
        refuse_cells(values, np.isnan, tuple(columns), rows)
    answered = np.flatnonzero(~np.isnan(values).any(axis=1))
    ledger.rows.update(weighted=len(values), answered=len(answered))
    if len(answered) == len(values):
        return response, rows
    return response, answered if rows is None else rows[answered]


def _codes(plan: Plan, sample: Sample, variable: Variable) -> Integers:
    codes = as_factor(sample.value(variable)).positions_in(plan.factors[variable].levels)
    if (codes == UNSEEN).any():
        raise changed_error(f"{label(variable)} has a new level")
    return codes


def changed_error(how: str) -> DataError:
    return DataError(
        f"The data changed between two passes: {how}. It must give the same rows each time."
    )


class _Predictors(Predictors):
    """The predictors of one batch, where nothing is decided, since the plan has done so."""

    def __init__(self, plan: Plan, table: Table, rows: Integers | None) -> None:
        self.plan, self.terms, self.offset = plan, plan.design.terms, None
        self.sample = Sample(table, {}, rows)
        self.gaps: Counter[Variable] = Counter()
        self.whole = None
        if plan.design.is_plain and not self.terms.offsets and not table.is_sparse:
            self.whole = build(plan.design, Sample(table, {}))
            with np.errstate(invalid="ignore", over="ignore"):
                if np.isfinite(self.whole.sum()):
                    return
        self.read(rows, plan.roles.missing)

    def matrix(self) -> Any:
        if self.whole is None:
            return build(self.plan.design, self.sample)
        return in_rows(self.whole, self.sample.rows)

    def leave_out(self, names: list[Variable], reason: str) -> None:
        pass

    def _factors(self) -> dict[Variable, Column]:
        factors: dict[Variable, Column] = {}
        for name in self.plan.factors:
            if isinstance(name, str):
                column = self.sample.table.column(name)
                is_truth = name in self.plan.truths
                factors[name] = (
                    truth_factor(as_numbers(column, name)) if is_truth else as_factor(column)
                )
        return factors

    def _settle(
        self, gaps: dict[Variable, Integers], offset_gaps: dict[Variable, Integers], missing: str
    ) -> None:
        if every := gaps | offset_gaps:
            if missing == "raise":
                refuse_gaps(every, self.sample.rows)
            self.gaps.update({variable: len(rows) for variable, rows in every.items()})
            self.sample = self.sample.take(complete_rows(every, len(self.sample)))
