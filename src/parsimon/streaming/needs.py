"""Which columns of a new table a model needs, and how they must be read."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from parsimon.data.coders import MISSING_LEVEL, Levels
from parsimon.data.columns import is_date, level_label
from parsimon.data.formula import responses_of
from parsimon.data.syntax import Node
from parsimon.data.variables import Variable, sources_of, text_comparison
from parsimon.model import Model

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")  # As `level_label` writes one.


def reading_for(model: Model, *extra: str, response: bool = False) -> dict[str, Any]:
    """The `columns` and `levels` for `read_table`, so that a bad cell elsewhere is no error."""
    encoding, variables = model.encoding, _variables(model)
    if response:
        variables += responses_of(str(encoding.formula))
    levels: dict[str, list[str]] = {}
    for variable in variables:
        for name, level in _levels(model, variable):
            levels.setdefault(name, []).append(level)
    columns = sources_of([*variables, *extra])
    # An array's columns are matched by position, and with no column there would be no rows.
    return {"columns": columns if encoding.named and columns else None, "levels": levels}


def used_columns(model: Model) -> set[str]:
    return set(sources_of(_variables(model)))


def _variables(model: Model) -> tuple[Variable, ...]:
    encoding, terms = model.encoding, model.encoding.design.terms
    if encoding.formula is None:
        return terms.variables
    kept = np.unique(encoding.layout.term_of[model.columns]).tolist()
    return tuple(
        dict.fromkeys([*(v for term in kept for v in terms.members(term)), *terms.offsets])
    )


def _levels(model: Model, variable: Variable) -> Iterator[tuple[str, str]]:
    """Each column that was text, with the spellings that the model knows."""
    encoding = model.encoding
    coder, known = encoding.design.coders.get(variable), list[str]()
    if isinstance(coder, Levels):
        known = [level for level in coder.levels if level != MISSING_LEVEL]
    elif encoding.classes and variable in encoding.response_names:
        known = [level_label(label) for label in encoding.classes if isinstance(label, str)]
    if isinstance(variable, str):
        yield from ((variable, level) for level in known)
        return
    yield from _compared([variable])
    # Numbers made into a factor are still read as numbers: 1.5 may be written 1,5.
    were_text = not all(_NUMBER.fullmatch(level) or is_date(level) for level in known)
    if variable.parts[0].kind == "name" and were_text:
        yield from ((variable.parts[0].value, level) for level in known)


def _compared(nodes: Iterable[Node]) -> Iterator[tuple[str, str]]:
    """The column and the level of every `region == "West"`."""
    for node in nodes:
        if comparison := text_comparison(node):
            yield comparison
        yield from _compared(node.parts)
