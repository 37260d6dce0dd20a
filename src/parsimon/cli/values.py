"""From the text of options to the values, and the method, that the library takes."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from parsimon.cli.messages import flag
from parsimon.cli.options import METHODS
from parsimon.errors import OptionError, suggestion
from parsimon.methods import make_method, method_class
from parsimon.methods.base import Method

_IMPLYING = {"blend": "relax", "adaptive_power": "adaptive"}
"""Flags that give a value to an option which is otherwise a switch."""


def names(given: Sequence[str] | None) -> list[str]:
    """Split at commas, unless inside brackets or backticks or, as in prose, before a space."""
    found = []
    for text in given or ():
        depth, quoted, start = 0, False, 0
        for at, character in enumerate(text):
            quoted ^= character == "`"
            depth += 0 if quoted else (character in "([") - (character in ")]")
            if character == "," and not (depth > 0 or quoted or text[at + 1 : at + 2] == " "):
                found.append(text[start:at])
                start = at + 1
        found.append(text[start:])
    return [name[1:-1] if _is_quoted(name) else name for name in found if name]


def _is_quoted(name: str) -> bool:
    return name.count("`") == 2 and name[0] == name[-1] == "`"


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"{flag(option)} takes numbers such as 0.5, not {text!r}.") from None


def _numbers(option: str, given: list[str]) -> float | list[float]:
    numbers = [_number(option, text) for text in ",".join(given).split(",")]
    return numbers[0] if len(numbers) == 1 else numbers


def _by_term(option: str, given: list[str]) -> Any:
    """TERM=NUMBER pairs, or one number, or one for each column."""
    if not any("=" in text for text in given):
        return _numbers(option, given)
    pairs = [text.rpartition("=") for text in names(given)]
    if not all(term for term, _, _ in pairs):
        raise OptionError(f"Give {flag(option)} either numbers or TERM=NUMBER pairs, not both.")
    return {term: _number(option, number) for term, _, number in pairs}


def _folds(option: str, text: str) -> int | float | str:
    if text in ("loo", "time"):
        return text
    try:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        raise OptionError(
            f"{flag(option)} takes a number of folds, a share of rows, loo or time, not {text!r}. "
            "For a column of fold labels, use --folds."
        ) from None


_LISTS = ("keep", "start", "term_groups", "methods", "drop", "text")
_READERS: dict[str, Callable[[str, Any], Any]] = {
    "cv": _folds,
    "false_selections": lambda option, text: None if text == "none" else _number(option, text),
    **dict.fromkeys(("lam", "l1_ratio", "blend"), _numbers),
    **dict.fromkeys(("penalty_factor", "lower", "upper"), _by_term),
    **dict.fromkeys(_LISTS, lambda _, given: names(given)),
}


def given_options(*groups: Any) -> dict[str, Any]:
    """The options that the user gave, by the names of their flags."""
    return {
        name: _READERS[name](name, value) if name in _READERS else value
        for group in groups
        for name, value in vars(group).items()
        if value is not None
    }


def _method_name(text: str) -> str:
    name = text.strip().lower().replace("_", "-")
    if name not in METHODS:
        raise OptionError(
            f"There is no method {text!r}.{suggestion(name, METHODS)} "
            f"Use one of {', '.join(METHODS)}."
        )
    return name


def build_method(text: str, given: dict[str, Any], folds: str | None) -> Method:
    """The checked method, as yet without a formula. An option that it lacks is an error."""
    name = _method_name(text)
    for option in given:
        _require_applies(option, name)
    if folds is not None and not _applies("cv", name):
        raise OptionError(f"--folds does not apply to --method {name}, which has nothing to tune.")
    options = {option: value for option, value in given.items() if option not in _IMPLYING}
    options |= {switch: given[option] for option, switch in _IMPLYING.items() if option in given}
    if name == "ols":
        if options.get("family", "gaussian") == "gaussian":
            options.pop("family", None)
        else:
            name = "glm"
    if (options.keys() & {"p_enter", "p_remove"}) and options.get("select") != "pvalue":
        raise OptionError("--p-enter and --p-remove apply only with --select pvalue. Add that.")
    method = make_method(name, **options)
    method.check()
    return method


def _require_applies(option: str, name: str) -> None:
    if not _applies(option, name):
        others = ", ".join(other for other in METHODS if _applies(option, other))
        raise OptionError(f"{flag(option)} does not apply to --method {name}. It is for {others}.")


def _applies(option: str, name: str) -> bool:
    if name in ("forward", "backward"):
        return option != "direction" and _applies(option, "stepwise")
    known = {field.name for field in fields(method_class(name))}
    return _IMPLYING.get(option, option) in known or (name, option) == ("ols", "family")
