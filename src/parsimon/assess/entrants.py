"""The methods of a comparison, each with the same rows in the encoding that it asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from parsimon.assess.refitting import changed, require_one_response
from parsimon.errors import DataError, OptionError, counted, listing, suggestion
from parsimon.families import GAUSSIAN
from parsimon.methods import METHOD_NAMES, make_method
from parsimon.methods.base import Method
from parsimon.problem import Problem
from parsimon.selection.samples import Sample

Methods = Sequence[str | Method] | Mapping[str, str | Method] | str | Method | None

NULL = "null"
DEFAULT_NAMES = (
    "forward",
    "best-subset",
    "ridge",
    "lasso",
    "relaxed-lasso",
    "elastic-net",
    "pcr",
    "pls",
)
NAMES = (NULL, *METHOD_NAMES, "forward", "backward", "relaxed-lasso")
MOST_SUBSET_COLUMNS = 250
"""Past this, a search cut short by its share of the time says little that stepwise does not."""

_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    NULL: ("forward", {"size": 0, "max_size": 0}),
    "relaxed-lasso": ("lasso", {"relax": True}),
    "best-subset": ("best-subset", {"full_path": False}),
}


@dataclass(frozen=True, eq=False)
class Entrant:
    label: str
    method: Method
    by_name: bool
    """A method given by name is ours to set up; an estimator is run as the user made it."""
    sample: Sample
    reason: str = ""
    """Why it will not be run."""


def plain_label(family: str) -> str:
    return "ols" if family == GAUSSIAN.name else "glm"


def labelled(methods: Methods) -> dict[str, str | Method]:
    """The user's methods, in any of their forms, by distinct labels."""
    if isinstance(methods, Mapping):
        return {str(label): _checked(method) for label, method in methods.items()}
    listed = DEFAULT_NAMES if methods is None else methods
    found: dict[str, str | Method] = {}
    for method in map(_checked, listed if isinstance(listed, list | tuple) else [listed]):
        label = stem = method if isinstance(method, str) else _label(method)
        copies = 1
        while label in found and found[label] != method:
            label = f"{stem} {(copies := copies + 1)}"
        found[label] = method
    return found


def _checked(method: Any) -> str | Method:
    if isinstance(method, Method):
        method.check()
    elif not isinstance(method, str):
        shown = (
            f"the class {method.__name__}" if isinstance(method, type) else type(method).__name__
        )
        raise OptionError(
            f"methods must be a list of names or of parsimon estimators, such as ['ridge', "
            f"Lasso(select='1se')], but it holds {shown}."
        )
    elif method not in NAMES:
        raise OptionError(
            f"The method {method!r} is not known.{suggestion(method, NAMES)} "
            f"Use one of {', '.join(NAMES)}."
        )
    return method


def _label(method: Method) -> str:
    direction = getattr(method, "direction", "both")
    if direction != "both":
        return direction
    return f"relaxed-{method.name}" if getattr(method, "relax", False) is True else method.name


def common_family(methods: Mapping[str, str | Method], family: str | None) -> str:
    """The family asked for, or else the one that the estimators share."""
    own = {label: m.distribution().name for label, m in methods.items() if isinstance(m, Method)}
    family = next(iter(own.values()), GAUSSIAN.name) if family is None else family
    if others := [label for label in own if own[label] != family]:
        raise OptionError(
            f"The errors of different families cannot be compared, and the family of "
            f"{listing(others)} is not {family!r}. Give every estimator the same family."
        )
    return family


def enter(
    methods: Mapping[str, str | Method],
    by_default: bool,
    template: Method,
    encode: Callable[[Method], Sample],
) -> tuple[list[Entrant], list[str]]:
    """The null model, the plain fit and `methods`, with notes on their rows.

    `template` has the options that all share, and takes sparse data as it is.
    """
    base = encode(template)
    require_one_response(base, "compare")
    samples: dict[Any, Sample] = {_encoding_key(template, base): base}
    entrants = []
    for label, given in _with_baselines(methods, base.problem.family.name).items():
        by_name = isinstance(given, str)
        method = _named(given, template) if isinstance(given, str) else _own(given, template)
        reason = _obstacle(method, base.problem, by_default and label in methods)
        key, sample = _encoding_key(method, base), base
        try:
            if not reason:
                sample = samples[key] = samples.get(key) or encode(_reader(method, template, base))
        except DataError as error:
            reason = str(error)
        entrants.append(Entrant(label, method, by_name, sample, reason))
    notes = list(dict.fromkeys(n for sample in samples.values() for n in sample.dataset.notes))
    if len(samples) == 1:
        return entrants, notes
    entrants = _on_common_rows(entrants)
    if lost := base.problem.n - entrants[0].sample.problem.n:
        notes.append(
            f"Dropped {counted(lost, 'more row')} for all methods, since some method's own "
            "formula or missing option cannot use them."
        )
    return entrants, notes


def _with_baselines(methods: Mapping[str, str | Method], family: str) -> dict[str, str | Method]:
    """The two baselines come first. A different method that has the label of one is renamed."""
    found: dict[str, str | Method] = {NULL: NULL, plain_label(family): plain_label(family)}
    for label, method in methods.items():
        if label not in found:
            found[label] = method
        elif isinstance(method, Method) and method.name == label and _is_whole(method):
            continue
        elif method != label:
            found[f"{label} (own)"] = method
    return found


def _is_whole(method: Method) -> bool:
    return method.formula is None and method.missing is None and method.fit_intercept


def _named(name: str, template: Method) -> Method:
    name, options = _VARIANTS.get(name, (name, {}))
    method = make_method(name, **options)
    shared = ("formula", "missing", "random_state", "n_jobs", "family")
    return changed(
        method, **{key: getattr(template, key) for key in shared if hasattr(method, key)}
    )


def _own(method: Method, template: Method) -> Method:
    formula, missing = method.formula or template.formula, method.missing or template.missing
    return changed(method, formula=formula, missing=missing)


def _obstacle(method: Method, problem: Problem, by_default: bool) -> str:
    if method.distribution() is not problem.family:
        return f"Methods that rest on least squares do not suit a {problem.family.name} response."
    try:
        method.check()
    except OptionError as error:
        return str(error)
    if not by_default:
        return ""
    if _densifies(method, problem):
        return "It would make the sparse matrix dense. Name it among the methods to run it."
    if method.name == "best-subset" and problem.p > MOST_SUBSET_COLUMNS:
        return (
            f"{problem.p:,} columns are too many for an exact search. Name it among the methods "
            "to run it within the time limit."
        )
    return ""


def _encoding_key(method: Method, base: Sample) -> Any:
    return (
        method.formula,
        method.missing,
        bool(method.fit_intercept),
        _densifies(method, base.problem),
    )


def _densifies(method: Method, problem: Problem) -> bool:
    """The plain fit does not: it reads rows block by block, or refuses so many columns."""
    return problem.sparse and hasattr(method, "cv") and not (problem.tall or method.takes_sparse())


def _reader(method: Method, template: Method, base: Sample) -> Method:
    """What encodes as `method` does, with the outer folds, whose column is then no predictor."""
    if _densifies(method, base.problem):
        return changed(method, cv=template.options()["cv"])
    own = {name: getattr(method, name) for name in ("formula", "missing", "fit_intercept")}
    return changed(template, **own)


def _on_common_rows(entrants: list[Entrant]) -> list[Entrant]:
    samples = list(dict.fromkeys(entrant.sample for entrant in entrants))
    common = reduce(np.intersect1d, (sample.positions for sample in samples))
    if len(common) < 2:
        raise DataError("The methods have no rows in common. Use missing='impute' for all.")
    parts = {
        sample: sample.part(np.searchsorted(sample.positions, common))
        for sample in samples
        if len(sample.positions) > len(common)
    }
    entrants = [replace(each, sample=parts.get(each.sample, each.sample)) for each in entrants]
    first = entrants[0].sample
    for entrant in entrants:
        if not np.array_equal(entrant.sample.problem.rows.response, first.problem.rows.response):
            raise OptionError(
                f"{entrant.label} predicts {listing(entrant.sample.encoding.response_names)}, not "
                f"{first.encoding.response_names[0]}, so their errors cannot be compared. Give "
                "every formula the same left side."
            )
    return entrants
