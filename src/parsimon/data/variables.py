"""The functions that a formula may call, and their values row by row. Nothing else ever runs."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.data.columns import Column, Factor, as_factor, as_numbers, row_name, truth_factor
from parsimon.data.syntax import COMPARISONS, Node, spell
from parsimon.data.tables import Table
from parsimon.errors import DataError, FormulaError, suggestion

# A column's name, or a call. Names stay strings, so that a wide table needs no tree per column.
Variable = str | Node

MAX_DEGREE = 20
MAX_SPLINE_COLUMNS = 1_000

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
_PREFIXES: dict[str, Callable[..., Any]] = {"+": np.positive, "-": np.negative, "!": np.logical_not}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}
# Calls that make a whole variable, with the options that follow their first argument.
_OPTIONS = {"factor": (), "C": (), "poly": ("degree", "raw"), "bs": ("df", "knots", "degree")}


class Recipe(NamedTuple):
    """A checked variable: an expression, and the `kind` of columns to make of its value."""

    kind: str  # "numbers", "factor", "poly" or "bs"
    expression: Node
    degree: int = 1
    raw: bool = False
    df: int | None = None
    knots: tuple[float, ...] | None = None


def label(variable: Variable) -> str:
    """A column's own name, or a call as R prints it."""
    return variable if isinstance(variable, str) else spell(variable)


def sources(variable: Variable) -> list[str]:
    """The columns that a variable reads."""
    return [variable] if isinstance(variable, str) else _names(recipe(variable).expression)


def sources_of(variables: Iterable[Variable]) -> list[str]:
    """The columns that any of the variables reads, each once."""
    return list(dict.fromkeys(name for variable in variables for name in sources(variable)))


def _names(node: Node) -> list[str]:
    if node.kind == "name":
        return [node.value]
    return list(dict.fromkeys(name for part in node.parts for name in _names(part)))


@lru_cache(maxsize=4096)
def recipe(node: Node) -> Recipe:
    """What a call asks for; a FormulaError if any part of it is not allowed."""
    is_whole = node.kind == "call" and node.value in _OPTIONS
    expression = node.parts[0] if is_whole else node
    _check(expression)
    if not _names(expression):
        raise FormulaError(f"{spell(node)} uses no column. Name one, in backticks if need be.")
    if not is_whole:
        return Recipe("factor" if _is_condition(node) else "numbers", node)
    options = _options(node)
    if node.value == "poly":
        degree = _count(node, "degree", options.get("degree", 1), 1, MAX_DEGREE)
        return Recipe("poly", expression, degree, raw=bool(options.get("raw")))
    if node.value == "bs":
        return _spline_recipe(node, options)
    return Recipe("factor", expression)


def _spline_recipe(node: Node, options: dict[str, Any]) -> Recipe:
    degree = _count(node, "degree", options.get("degree", 3), 1, MAX_DEGREE)
    if "knots" not in options:
        df = _count(node, "df", options.get("df", degree), degree, MAX_SPLINE_COLUMNS)
        return Recipe("bs", node.parts[0], degree, df=df)
    knots = tuple(np.sort(options["knots"], axis=None).tolist())
    if "df" in options or len(knots) + degree > MAX_SPLINE_COLUMNS:
        raise FormulaError(
            f"{spell(node)[:80]} takes df or knots, for at most {MAX_SPLINE_COLUMNS:,} columns."
        )
    return Recipe("bs", node.parts[0], degree, knots=knots)


def _options(node: Node) -> dict[str, Any]:
    allowed = _OPTIONS[node.value]
    named = {part.value: part.parts[0] for part in node.parts[1:] if part.kind == "keyword"}
    unnamed = [part for part in node.parts[1:] if part.kind != "keyword"]
    named |= dict(zip((name for name in allowed if name not in named), unnamed, strict=False))
    if len(named) < len(node.parts) - 1 or not set(named) <= set(allowed):
        raise FormulaError(
            f"{spell(node)} has an argument too many, or an unknown one. "
            f"Write {node.value}({', '.join(['x', *allowed])})."
        )
    return {name: _constant(value, node) for name, value in named.items()}


def _constant(node: Node, call: Node) -> Any:
    if node.kind == "number":
        return float(node.value)
    if node.kind == "truth" or node[:2] in (("name", "T"), ("name", "F")):
        return float(node.value.startswith("T"))
    if node[:2] == ("prefix", "-") and node.parts[0].kind == "number":
        return -float(node.parts[0].value)
    if node[:2] == ("call", "c") and all(part.kind != "call" for part in node.parts):
        return tuple(_constant(part, call) for part in node.parts)
    raise FormulaError(
        f"In {spell(call)}, {spell(node)} must be a number, TRUE, FALSE or a list such as c(1, 2)."
    )


def _count(node: Node, option: str, value: Any, low: int, high: int) -> int:
    if value not in range(low, high + 1):
        raise FormulaError(
            f"In {spell(node)}, {option} must be a whole number from {low} to {high:,}."
        )
    return int(value)


def _check(node: Node) -> None:
    if text_comparison(node):
        return
    if node.kind == "call" and node.value not in _FUNCTIONS:
        known = [*_FUNCTIONS, *_OPTIONS, "offset"]
        if node.value in known:
            raise FormulaError(f"{spell(node)} cannot stand here. Make it a term of its own.")
        raise FormulaError(
            f"A formula cannot call {node.value!r}.{suggestion(node.value, known)} "
            f"The functions are {', '.join(known)}; compute anything else as a column first."
        )
    if node.kind == "call" and len(node.parts) > 1:
        raise FormulaError(f"{spell(node)} has too many arguments. Write {node.value}(x).")
    if node.kind in ("dot", "text", "keyword") or node[:2] == ("infix", ":"):
        raise FormulaError(
            f"{spell(node)} cannot be computed. Use numbers, operators and column names, "
            "in backticks if they have spaces or symbols."
        )
    for part in node.parts:
        _check(part)


def text_comparison(node: Node) -> tuple[str, str] | None:
    """The column and the level in `region == "West"`."""
    if node.kind != "infix" or node.value not in ("==", "!="):
        return None
    sides = {part.kind: part.value for part in node.parts}
    return (sides["name"], sides["text"]) if sides.keys() == {"name", "text"} else None


def _is_condition(node: Node) -> bool:
    if node.kind == "group" or node[:2] == ("call", "I"):
        return _is_condition(node.parts[0])
    return node.kind in ("infix", "prefix") and node.value in (*COMPARISONS, "&", "|", "!")


def evaluate(node: Node, table: Table, rows: Integers | None = None) -> Column:
    """A call's value in every row, before any basis is applied.

    It is NaN where an input is missing. Where it cannot be computed, that is an error if the row is
    among `rows` (by default all).
    """
    kind, expression = recipe(node)[:2]
    if kind == "factor" and expression.kind == "name":
        return as_factor(table.column(expression.value))
    evaluation = _Evaluation(table)
    with np.errstate(all="ignore"):
        values = evaluation.value(expression)
    values = np.where(evaluation.missing, np.nan, values)
    broken = np.flatnonzero(evaluation.broken & ~evaluation.missing)
    broken = broken if rows is None else np.intersect1d(broken, rows)
    if len(broken):
        raise _not_computable(node, table, int(broken[0]))
    if kind != "factor":
        return values
    return truth_factor(values) if _is_condition(expression) else as_factor(values)


def _not_computable(node: Node, table: Table, row: int) -> DataError:
    cells = {name: table.column(name) for name in sources(node)}
    shown = (
        f"{name} is {column.values[column.codes[row]]}"
        if isinstance(column, Factor)
        else f"{name} is {column[row]:g}"
        for name, column in cells.items()
    )
    return DataError(
        f"{spell(node)} is undefined or infinite in {row_name(row)}, where {' and '.join(shown)}. "
        "Correct or remove that row, or change the term: log1p(x), for one, allows zeros."
    )


class _Evaluation:
    """Computes in float64, and marks the rows with a missing input or a step that is not finite."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.missing: Mask = np.zeros(table.n_rows, dtype=bool)
        self.broken: Mask = np.zeros(table.n_rows, dtype=bool)

    def value(self, node: Node) -> Floats:
        result = np.asarray(self._step(node), dtype=np.float64)
        self.broken |= ~np.isfinite(result)
        return result

    def _step(self, node: Node) -> Any:
        if node.kind == "number":
            return float(node.value)
        if node.kind == "truth":
            return node.value == "TRUE"
        if node.kind == "name":
            numbers = as_numbers(self.table.column(node.value), node.value)
            self.missing |= np.isnan(numbers)
            return numbers
        if comparison := text_comparison(node):
            factor = as_factor(self.table.column(comparison[0]))
            self.missing |= factor.codes < 0
            return (factor.positions_in(comparison[1:]) == 0) == (node.value == "==")
        parts = map(self.value, node.parts)
        if node.kind == "sum":
            return sum(x if sign == "+" else -x for sign, x in zip(node.value, parts, strict=True))
        if node.kind == "group":
            return next(parts)
        functions = {"call": _FUNCTIONS, "prefix": _PREFIXES, "infix": _OPERATORS}[node.kind]
        return functions[node.value](*parts)
