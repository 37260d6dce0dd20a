"""The steps of a stepwise search, printed as R's `step` prints them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.variables import label
from parsimon.errors import OptionError, counted
from parsimon.families import GAUSSIAN
from parsimon.lazy import lazy
from parsimon.methods.subsets.steps import Step, p_values, read_steps
from parsimon.report import r_format
from parsimon.selection.choice import first_lowest

if TYPE_CHECKING:
    from parsimon.model import Model

HEADINGS = {
    "aic": "AIC",
    "bic": "AIC",  # R calls it so for any penalty per column.
    "cp": "Cp",
    "bic_islr": "Cp",
    "aicc": "AICc",
    "ebic": "EBIC",
    "adjr2": "AdjR2",
    "gcv": "GCV",
}


class Trace:
    """What a stepwise search weighed and did. Print it for R's tables.

    `moves` lists the moves, such as `"- issue_month"`. `criterion` names what steered them.
    `values` and `sizes` have its value and the model's size at the start and after each move.
    """

    def __init__(self, model: Model) -> None:
        details, layout = model.path.details, model.encoding.layout
        if "trace_moves" not in details:
            raise OptionError(f"{model.title} has no steps to trace. Use stepwise selection.")
        self._model, self._details = model, details
        self._labels = layout.terms if model.options["whole_terms"] else layout.names
        self._interactions = model.options["whole_terms"] and bool(layout.margins)
        self.criterion: str = details["trace_criterion"]
        self.sizes: Integers = details["trace_ranks"]

    @lazy
    def values(self) -> Floats:
        return self._model.criteria.value(self.criterion, self._details["trace_rss"], self.sizes)

    @lazy
    def moves(self) -> list[str]:
        steps = zip(self._details["trace_moves"].tolist(), self._models(), strict=True)
        return [self._move_label(move, terms) for move, terms in steps if move]

    def __str__(self) -> str:
        lines: list[str] = []
        for step, terms in zip(read_steps(self._details), self._models(), strict=True):
            value = float(self._printed(np.array(step.rss), np.array(step.rank)))
            heading = "AIC" if HEADINGS[self.criterion] == "Cp" else HEADINGS[self.criterion]
            if heading != "GCV":  # Which alone is in the response's units.
                value = round(value, 6 if heading == "AdjR2" else 2)
            shown = r_format.number(value)
            formula = self._formula(terms, first=not lines)
            lines += ["", f"Step:  {heading}={shown}"] if lines else [f"Start:  {heading}={shown}"]
            lines += [*formula, "", *self._table(step, terms)]
        return "\n".join(lines)

    __repr__ = __str__

    def _models(self) -> Iterator[dict[int, str]]:
        """The terms before each move, labelled and ordered as R's formula has them."""
        terms = {unit: self._labels[unit] for unit in self._details["trace_start"].tolist()}
        for move in self._details["trace_moves"].tolist():
            if self._interactions:
                terms = _simplified(terms)
            yield terms
            if move > 0:
                terms[move - 1] = self._labels[move - 1]
            elif move:
                del terms[-move - 1]

    def _move_label(self, move: int, terms: dict[int, str]) -> str:
        return f"+ {self._labels[move - 1]}" if move > 0 else f"- {terms[-move - 1]}"

    def _formula(self, terms: dict[int, str], first: bool) -> list[str]:
        encoding = self._model.encoding
        parts = [*terms.values(), *(f"offset({label(o)})" for o in encoding.design.terms.offsets)]
        right = " + ".join(parts or ["1"]) + ("" if encoding.intercept else " - 1")
        if first and self._interactions and tuple(terms.values()) == self._labels:
            # Until the first move R shows the formula as written, unless it has a dot to expand.
            written = (encoding.formula or "~.").partition("~")[2].strip()
            right = right if re.search(r"(?<![\w.])\.(?![\w.])", written) else written
        return r_format.formula(f"{encoding.response_names[0]} ~ {right}")

    def _printed(self, rss: Floats, sizes: Integers) -> Floats:
        """The criterion on R's scale, which differs from the textbook's for Cp."""
        criteria = self._model.criteria
        value = criteria.value(self.criterion, rss, sizes)
        if HEADINGS[self.criterion] != "Cp":
            return value
        assert criteria.variance is not None
        price = 2 if self.criterion == "cp" else np.log(criteria.n)
        return criteria.n * (value / criteria.variance - 1) + price * criteria.intercept

    def _table(self, step: Step, terms: dict[int, str]) -> list[str]:
        if step.table is None:
            return []
        moves, change = np.append(0, step.table.units), np.append(0, step.table.ranks)
        rss = np.append(step.rss, step.table.rss)
        order = _ranking(self._model.criteria.loss(self.criterion, rss, step.rank + change))
        moves, change, rss = moves[order], change[order], rss[order]
        real = moves != 0
        columns = {"Df": _with_blank([str(abs(count)) for count in change[real]], real)}
        if self._model.family is GAUSSIAN:
            columns["Sum of Sq"] = _with_blank(_numbers(np.abs(rss - step.rss)[real]), real)
        columns["RSS" if self._model.family is GAUSSIAN else "Deviance"] = _numbers(rss)
        printed = self._printed(rss, step.rank + change)
        heading = HEADINGS[self.criterion]
        columns[heading] = (
            r_format.column(printed.round(4).tolist()) if heading == "Cp" else _numbers(printed)
        )
        if self._model.options["select"] == "pvalue":
            chances = p_values(self._model.criteria, step.rss, step.rank, rss[real], change[real])
            heading = "Pr(>F)" if self._model.family is GAUSSIAN else "Pr(>Chi)"
            columns[heading] = _with_blank([f"{chance:.4g}" for chance in chances], real)
        labels = [self._move_label(move, terms) if move else "<none>" for move in moves.tolist()]
        more = [f"({counted(step.hidden, 'more move')} not shown)"] if step.hidden else []
        return [*r_format.table(labels, columns), *more]


def _numbers(values: Floats) -> list[str]:
    return r_format.column(r_format.zapped(values.tolist()))


def _with_blank(cells: list[str], filled: np.ndarray) -> list[str]:
    """The cells of the moves, with an empty one in the row of `<none>`."""
    place = int(filled.argmin())
    return [*cells[:place], "", *cells[place:]]


def _ranking(losses: Floats) -> list[int]:
    """Rows from best to worst; those that differ only by rounding keep their order."""
    finite = np.abs(losses[np.isfinite(losses)])
    rows, order = list(range(len(losses))), []
    while rows:
        order.append(rows.pop(first_lowest(losses[rows], 1e-13 * finite.max(initial=0))))
    return order


def _simplified(terms: dict[int, str]) -> dict[int, str]:
    """Lower orders first, and the variables of an interaction in their order of appearance."""
    factors = {unit: _factors_of(text) for unit, text in terms.items()}
    places: dict[str, int] = {}
    for parts in factors.values():
        for part in parts:
            places.setdefault(part, len(places))
    units = sorted(factors, key=lambda unit: len(factors[unit]))
    return {unit: ":".join(sorted(factors[unit], key=places.__getitem__)) for unit in units}


def _factors_of(label: str) -> list[str]:
    """The variables in a term's label: its parts between colons outside brackets and quotes."""
    if ":" not in label:
        return [label]
    parts, depth, quote = [""], 0, ""
    for letter in label:
        if quote or letter in "`'\"":
            quote = "" if letter == quote else quote or letter
        else:
            depth += (letter in "([") - (letter in ")]")
        if letter == ":" and not depth and not quote:
            parts.append("")
        else:
            parts[-1] += letter
    return parts
