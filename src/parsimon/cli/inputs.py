"""Reading the tables that a command is given, and making sense of its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from parsimon.cli.messages import tell
from parsimon.cli.options import Columns, Reading, Roles
from parsimon.cli.values import names
from parsimon.data.files import read_table
from parsimon.data.files.marks import tidy
from parsimon.data.syntax import Node, spell
from parsimon.errors import OptionError, listing, suggestion
from parsimon.kernels.compiler import on_first_compile


@dataclass(frozen=True, eq=False)
class Training:
    """A table, and the roles of its columns."""

    frame: pd.DataFrame
    formula: str
    weights: str | None
    groups: str | None
    folds: Any
    """A label for each row, or None."""
    notes: tuple[str, ...]


def reader_options(reading: Reading, columns: Columns | None = None) -> dict[str, Any]:
    options = {name: value for name, value in vars(reading).items() if value is not None}
    if columns is not None:
        options |= {"drop": names(columns.drop), "text": names(columns.text)}
    return options


def read_training(
    file: str, target: str, reading: Reading, columns: Columns, roles: Roles
) -> Training:
    options = reader_options(reading, columns)
    uses = {"TARGET": target} | {f"--{role}": name for role, name in vars(roles).items()}
    for use, name in uses.items():
        if name in options["drop"]:
            raise OptionError(f"{use} needs the column {name!r}, so it cannot be in --drop.")
    frame = read_table(file, **options)
    notes, known = tuple(frame.attrs["notes"]), list(frame.columns)
    frame.attrs = {}
    weights, groups, folds = (
        None if name is None else _column(name, known, f"--{role}")
        for role, name in vars(roles).items()
    )
    labels = None if folds is None else frame[folds].to_numpy()
    if folds is not None and folds not in (weights, groups):
        del frame[folds]
    on_first_compile(lambda: tell("Compiling the numerical kernels. Later runs will not need to."))
    return Training(frame, formula_for(target, known), weights, groups, labels, notes)


def formula_for(target: str, known: Sequence[str]) -> str:
    """A column's name wins over a formula, so that any name can be given as it stands."""
    if tidy(target) not in known:
        if "~" in target:
            return target
        if target.endswith((")", "`")) and not suggestion(target, [n for n in known if "(" in n]):
            return f"{target} ~ ."
    return f"{spell(Node('name', _column(target, known, 'the target')))} ~ ."


def _column(name: str, known: Sequence[str], use: str) -> str:
    if (clean := name if name in known else tidy(name)) not in known:
        hint = suggestion(name, known) or f" The columns are {listing(known)}."
        raise OptionError(f"There is no column {name!r} for {use}.{hint}")
    return clean
