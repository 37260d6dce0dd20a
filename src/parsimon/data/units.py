"""What a column's numbers stand for, so that pounds or serial dates are not taken for others."""

import warnings
from collections.abc import Container, Mapping

import numpy as np

from parsimon.data.columns import Column, Factor, is_date, is_missing
from parsimon.data.tables import Table
from parsimon.errors import DataError, ParsimonWarning

DATES = "dates"


def units_in(table: Table, names: Container[str]) -> dict[str, str]:
    """For those of `names` that have one: the unit that the reader took off, or DATES."""
    units = {name: unit for name, unit in table.units.items() if name in names}
    for position in np.flatnonzero(~table.numeric).tolist():
        if (name := table.names[position]) in names and _holds_dates(table.column(name)):
            units[name] = DATES
    return units


def _holds_dates(column: Column) -> bool:
    return (
        any(map(is_date, column.values)) if isinstance(column, Factor) else column.dtype.kind == "M"
    )


def require_units(
    table: Table, names: Container[str], expected: Mapping[str, str], earlier: str | None = None
) -> None:
    """Refuse other units than a model's, or than those of an `earlier` part of the same data.

    A model takes plain numbers to be in its own unit.
    """
    found = units_in(table, names)
    for name in sorted({*found, *filter(names.__contains__, expected)}):
        has, had = found.get(name), expected.get(name)
        if has == had or is_missing(table.column(name)).all():
            continue
        clash = f"Column {name!r} holds {_described(has)}, but {_described(had)} in"
        if earlier:
            raise DataError(f"{clash} {earlier}. Use one unit throughout.")
        if DATES in (has, had):
            way_out = "dates, such as 2026-04-03" if had == DATES else "numbers"
            raise DataError(f"{clash} the training data. Give {way_out}.")
        if has and had:
            raise DataError(
                f"{clash} the training data. Convert it to {had!r}. If it is a frame's column "
                "that you have converted, clear the frame's attrs."
            )
        if "%" in (has, had):
            warnings.warn(
                f"{clash} the training data. Check that both are on one scale: 12% is read as 12, "
                "but a workbook's cell that shows 12% holds 0.12.",
                ParsimonWarning,
                stacklevel=6,
            )


def _described(unit: str | None) -> str:
    return unit if unit == DATES else f"numbers in {unit!r}" if unit else "plain numbers"
