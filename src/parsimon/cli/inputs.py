"""Reading the tables that a command is given, and making sense of its target."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from parsimon.cli.messages import explained, tell
from parsimon.cli.options import Columns, Reading, Roles
from parsimon.cli.values import given_options, names
from parsimon.data.files import read_table
from parsimon.data.files.marks import tidy
from parsimon.data.files.reader import take_notes, with_factors
from parsimon.data.formula import columns_spelt_out, expand, responses_of
from parsimon.data.syntax import Node, spell
from parsimon.data.variables import sources_of
from parsimon.errors import DataError, OptionError, ParsimonError, listing, suggestion
from parsimon.kernels.compiler import on_first_compile
from parsimon.streaming.paths import is_large


@dataclass(frozen=True, eq=False)
class Training:
    """A table, and the roles of its columns."""

    frame: pd.DataFrame
    """The whole table, or only its header if it is streamed."""
    stream: Any
    formula: str
    weights: str | None
    groups: str | None
    folds: Any
    """A label for each row or, if streamed, their column; or None."""
    notes: tuple[str, ...]
    reader: dict[str, Any]
    """The options for reading another file like it."""

    @property
    def data(self) -> Any:
        return self.frame if self.stream is None else self.stream

    @property
    def rows(self) -> pd.DataFrame | None:
        return self.frame if self.stream is None else None

    @property
    def roles(self) -> dict[str, Any]:
        return {"weights": self.weights, "groups": self.groups}

    def read_alike(self, file: str) -> pd.DataFrame:
        """The columns that the formula uses from another file, with text read as text."""
        reserved = [*self.roles.values(), *([self.folds] if isinstance(self.folds, str) else [])]
        dot = [name for name in self.frame if name not in reserved]
        columns = _sources(self.formula, dot) + ([self.weights] if self.weights else [])
        levels = {
            name: self.frame[name].dropna().unique().tolist()
            for name in columns
            if name in self.frame and pd.api.types.is_string_dtype(self.frame[name])
        }
        return self.read_other(file, columns=columns, levels=levels)

    def read_other(self, file: str, **options: Any) -> pd.DataFrame:
        frame = read_table(file, **self.reader, **options)
        for note in frame.attrs["notes"]:
            tell(explained(note), f"Note on {file}: ")
        return frame


def read_training(
    file: str, target: str, reading: Reading, columns: Columns, roles: Roles, remote: bool = False
) -> Training:
    drop, text, reader = names(columns.drop), names(columns.text), given_options(reading)
    for use, name in {
        "the target": target,
        **{f"--{r}": n for r, n in vars(roles).items()},
    }.items():
        if name in drop:
            raise OptionError(f"The column {name!r} is needed for {use}, so it cannot be dropped.")
    options = reader | {"drop": drop, "text": text}
    stream = None
    if file != "-" and (remote or is_large(file)):
        from parsimon.streaming.files import Files

        stream = Files(file, dask=remote, may_load=True, **options)
        frame, notes = pd.DataFrame(columns=list(stream.head(None).table.names)), []
    else:
        frame = _read(file, target, list(given_options(roles).values()), options)
        notes = take_notes(frame)
    frame, known = with_factors(frame, options), list(frame.columns)
    weights, groups, folds = (
        None if name is None else _column(name, known, f"--{role}")
        for role, name in vars(roles).items()
    )
    labels = folds if folds is None or stream is not None else frame[folds].to_numpy()
    formula = formula_for(target, known)
    if (
        stream is None
        and folds is not None
        and folds not in (weights, groups, *_sources(formula, []))
    ):
        del frame[folds]
    on_first_compile(
        lambda: tell("Compiling the numerical kernels. This happens once, and takes some seconds.")
    )
    reader.pop("sheet", None)
    return Training(frame, stream, formula, weights, groups, labels, tuple(notes), reader)


def _read(file: str, target: str, roles: list[str], options: dict[str, Any]) -> pd.DataFrame:
    """Only the columns that a formula spells out, so that a bad cell elsewhere does not matter.

    If they are not all there, the target may be a column's name, which the whole table will show.
    """
    if os.path.isfile(file):
        with suppress(ParsimonError):
            if responses_of(target) and (spelt := columns_spelt_out(target)):
                return read_table(file, **options, columns=[*spelt, *roles])
    return read_table(file, **options)


def _sources(formula: str, dot: Sequence[str]) -> list[str]:
    responses = _responses(formula)
    terms, spelt, _ = expand(formula, [name for name in dot if name not in responses])
    return sources_of([*responses, *spelt, *terms.variables])


def _responses(formula: str) -> list[str]:
    return sources_of(responses_of(formula))


def formula_for(target: str, known: Sequence[str]) -> str:
    """A column's name wins over a formula, so that any name can be given as it stands."""
    if target not in known and tidy(target) not in known:
        if "~" in target:
            if not responses_of(target):
                raise OptionError(f"The formula needs a response, as in 'y {target.strip()}'.")
            return target
        if _is_left_side(target, known):
            return f"{target} ~ ."
    return f"{spell(Node('name', _column(target, known, 'the target')))} ~ ."


def _is_left_side(target: str, known: Sequence[str]) -> bool:
    """Whether it is an expression such as log(y) or a + b, rather than a name that is misspelt."""
    if re.fullmatch(r"\w+\(.*\)", target) and not suggestion(
        target, (n for n in known if "(" in n)
    ):
        return True
    with suppress(ParsimonError):
        return bool(used := set(_responses(f"{target} ~ ."))) and used <= set(known)
    return False


def _column(name: str, known: Sequence[str], use: str) -> str:
    if (clean := name if name in known else tidy(name)) not in known:
        hint = suggestion(name, known) or f" The columns are {listing(known)}."
        raise DataError(f"There is no column {name!r} for {use}.{hint}")
    return clean
