"""An encoding as plain JSON types, and back. Reading checks everything and runs nothing."""

import math
from dataclasses import asdict
from typing import Any

from parsimon.data.coders import Coder, Levels, Polynomials, Powers, Splines
from parsimon.data.design import Design
from parsimon.data.formula import MAX_MARGINS, MAX_ORDER, Terms, responses_of, single_variable
from parsimon.data.syntax import parse_expression, spell
from parsimon.data.variables import MAX_SPLINE_COLUMNS, Variable, recipe, sources_of
from parsimon.errors import DataError, ParsimonError


def write_fields(design: Design, **fields: Any) -> dict[str, Any]:
    """The record of an encoding. Terms refer to variables by position, and calls are text."""
    terms, means = design.terms, design.means
    positions = {variable: position for position, variable in enumerate(terms.variables)}
    return {
        **{name: _listed(value) for name, value in fields.items()},
        "variables": [_write_variable(v, design.coders.get(v)) for v in terms.variables],
        "n_mains": len(terms.mains),
        "interactions": [[positions[part] for part in term] for term in terms.interactions],
        "offsets": [_write_variable(offset, None) for offset in terms.offsets],
        "intercept": terms.intercept,
        "means": None if means is None else [means.get(v, 0.0) for v in terms.variables],
        "sparse": design.sparse,
    }


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _write_variable(variable: Variable, coder: Coder | None) -> Any:
    if isinstance(variable, str) and coder is None:
        return variable
    learned = {} if coder is None else {key: _listed(x) for key, x in asdict(coder).items()}
    source = {"column": variable} if isinstance(variable, str) else {"call": spell(variable)}
    return source | learned


def read_fields(record: Any) -> dict[str, Any]:
    """The fields of the encoding that a record describes."""
    try:
        return _read_fields(record)
    except (KeyError, TypeError, OverflowError, ParsimonError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise DataError(
            f"The saved encoding is damaged: {problem}. Fit and save the model again."
        ) from None


def _read_fields(record: Any) -> dict[str, Any]:
    inputs = _items(_typed(record, dict)["input_names"], str)
    design = _read_design(record, inputs)
    formula = _typed(record["formula"], str, type(None))
    responses = _items(record["response_names"], str)
    classes = (
        None if record["classes"] is None else _items(record["classes"], str, int, float, bool)
    )
    _expect(len(set(inputs)) == len(inputs), "input names")
    _expect(len(responses) > 0, "responses")
    _expect(formula is None or len(responses_of(formula)) in (0, len(responses)), "responses")
    _expect(classes is None or (len(classes) == len(set(classes)) == 2), "classes")
    _expect(len(design.layout.names) == design.starts[-1], "columns")
    return {
        "design": design,
        "response_names": responses,
        "formula": formula,
        "input_names": inputs,
        "named": _typed(record["named"], bool),
        "classes": classes,
        "units": {name: _typed(unit, str) for name, unit in _typed(record["units"], dict).items()},
    }


def _read_design(record: dict[str, Any], inputs: tuple[str, ...]) -> Design:
    entries = _items(record["variables"], str, dict)
    variables = tuple(map(_read_variable, entries))
    offsets = tuple(map(_read_variable, _items(record["offsets"], str, dict)))
    for offset in offsets:
        _expect(isinstance(offset, str) or single_variable(offset) == offset, "offsets")
    _expect(set(sources_of(variables + offsets)) <= set(inputs), "input names")
    interactions = [_items(term, int) for term in _items(record["interactions"], list)]
    for term in interactions:
        _expect(2 <= len(set(term)) == len(term) <= MAX_ORDER, "interactions")
        _expect(min(term) >= 0 and max(term) < len(variables), "interactions")
    _expect(sum(2 ** len(term) for term in interactions) <= MAX_MARGINS, "interactions")
    mains = variables[: _typed(record["n_mains"], int)]
    terms = Terms(
        inputs if mains == inputs else mains,
        tuple(tuple(variables[part] for part in term) for term in interactions),
        offsets,
        _typed(record["intercept"], bool),
    )
    _expect(terms.variables == variables and len(set(variables)) == len(variables), "variables")
    coders = {
        variable: coder
        for variable, entry in zip(variables, entries, strict=True)
        if isinstance(entry, dict) and (coder := _read_coder(variable, entry))
    }
    means = None if record["means"] is None else _numbers(record["means"])
    _expect(means is None or len(means) == len(variables), "means")
    by_variable = None if means is None else dict(zip(variables, means, strict=True))
    return Design(terms, coders, by_variable, _typed(record["sparse"], bool))


def _read_variable(entry: Any) -> Variable:
    if isinstance(entry, str):
        return entry
    if "column" in entry:
        return str(_typed(entry["column"], str))
    return parse_expression(_typed(entry["call"], str))


def _read_coder(variable: Variable, entry: dict[str, Any]) -> Coder | None:
    if isinstance(variable, str) or (asked := recipe(variable)).kind == "factor":
        levels, shares = _items(entry["levels"], str), _numbers(entry["shares"])
        _expect(len(set(levels)) == len(levels) == len(shares), "levels")
        _expect(min(shares, default=0) >= 0 and math.isclose(sum(shares), 1), "shares")
        return Levels(levels, shares)
    if asked.kind == "numbers":
        return None
    if asked.kind == "bs":
        knots = _numbers(entry["knots"])
        _expect(2 <= len(knots) <= MAX_SPLINE_COLUMNS + 2 and list(knots) == sorted(knots), "knots")
        _expect(entry["degree"] == asked.degree, "splines")
        return Splines(asked.degree, knots)
    if asked.raw:
        _expect(entry["width"] == asked.degree, "polynomials")
        return Powers(asked.degree)
    centres, norms = _numbers(entry["centres"]), _numbers(entry["norms"])
    _expect(len(norms) - 1 == len(centres) <= asked.degree and min(norms) > 0, "polynomials")
    return Polynomials(_numbers([entry["mean"]])[0], centres, norms)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise DataError(f"its {what} are inconsistent")


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise DataError(f"it has a {type(value).__name__} in place of a {types[0].__name__}")
    return value


def _items(values: Any, *types: type) -> tuple[Any, ...]:
    return tuple(_typed(value, *types) for value in _typed(values, list))


def _numbers(values: Any) -> tuple[float, ...]:
    numbers = tuple(map(float, _items(values, float, int)))
    _expect(all(map(math.isfinite, numbers)), "numbers")
    return numbers
