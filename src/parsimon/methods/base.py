"""What every method declares: its options, and how it turns a problem into a path."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from parsimon.errors import OptionError, suggestion
from parsimon.families import FAMILIES, Family
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.selection.choice import RULES
from parsimon.selection.validation import SCORINGS, check_scoring


@dataclass(eq=False, repr=False)
class Method:
    """A method with its options. Each public estimator is one of these, plus `fit`."""

    formula: str | None = None
    _: KW_ONLY
    fit_intercept: bool = True
    missing: str | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    name: ClassVar[str]
    """As the command line spells it."""
    title: ClassVar[str]
    takes_several_responses: ClassVar[bool] = False
    gains_from_blas_threads: ClassVar[bool] = True

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        """The path on the method's own grid or, in a fold, one point for each of `grid`'s.

        A fold may have other columns than the whole data, so resolve names on `problem.layout`.
        """
        raise NotImplementedError

    def extend(self, problem: Problem, path: Path, best: int) -> Grid | None:
        """A longer grid, if the `best` point lies on the edge of one that the method built."""
        return None

    def refine(self, problem: Problem, path: Path, point: int) -> None:
        """Improve, in place, the accuracy of the point that was chosen."""

    def remarks(self, problem: Problem, path: Path, point: int) -> list[str]:
        """Notes that depend on the point that was chosen."""
        return []

    def rule(self, problem: Problem) -> str | None:
        """How to choose on the path; None if the options leave nothing to choose."""
        return None

    def pinned(self) -> dict[str, Any]:
        """Tuning values that the user fixed, by their names in the grid."""
        return {}

    def scores_itself(self, rule: str, problem: Problem) -> bool:
        """Whether `solve` gives the error that `rule` needs, with no folds."""
        return False

    def takes_sparse(self) -> bool:
        """Whether a sparse matrix is solved as it is; otherwise it is made dense first."""
        return False

    def distribution(self) -> Family:
        return FAMILIES[getattr(self, "family", "gaussian")]

    def seed(self) -> int:
        state = self.random_state
        return int(np.random.default_rng().integers(2**32) if state is None else state)

    def options(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def check(self) -> None:
        """Refuse bad options before any work is done."""
        if not isinstance(self.formula, str | None):
            raise OptionError(
                f"The first parameter is a formula, such as 'y ~ .', but it is "
                f"{type(self.formula).__name__}. Pass data to fit, and other options by name."
            )
        check_flag("fit_intercept", self.fit_intercept)
        check_choice("missing", self.missing, (None, "drop", "impute", "raise"))
        check_choice("family", getattr(self, "family", "gaussian"), list(FAMILIES))
        check_count("random_state", self.random_state, 0)
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise OptionError(f"n_jobs={self.n_jobs!r} is not a thread count. Use None for all.")


@dataclass(eq=False, repr=False, kw_only=True)
class SelectingMethod(Method):
    """A method whose path has more than one point."""

    select: str | None = None
    cv: Any = 10
    scoring: str = "deviance"

    rules: ClassVar[tuple[str, ...]] = RULES

    def rule(self, problem: Problem) -> str | None:
        return self.select or (None if self.pinned() else self.default_rule(problem))

    def default_rule(self, problem: Problem) -> str:
        return "cv"

    def check(self) -> None:
        super().check()
        check_choice("select", self.select, (None, *self.rules))
        check_choice("scoring", self.scoring, SCORINGS)
        check_scoring(self.scoring, self.distribution())


def check_choice(option: str, value: Any, choices: Sequence[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        names = [choice for choice in choices if choice is not None]
        raise OptionError(
            f"{option}={value!r} is not known.{suggestion(str(value), names)} "
            f"Use one of {', '.join(names)}."
        )


def check_flag(option: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{option}={value!r} must be True or False.")


def check_count(option: str, value: Any, least: int, required: bool = False) -> None:
    """Allow a whole number from `least` up, and None unless one is `required`."""
    if (required or value is not None) and (
        isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least
    ):
        raise OptionError(f"{option}={value!r} must be a whole number, {least} or more.")


def check_number(
    option: str, value: Any, low: float, high: float = np.inf, required: bool = False
) -> None:
    """Allow a number from `low` to `high`, and None unless one is `required`."""
    if (required or value is not None) and not (
        isinstance(value, Real) and low <= float(value) <= high
    ):
        span = f"{low:g} or more" if high == np.inf else f"from {low:g} to {high:g}"
        raise OptionError(f"{option}={value!r} must be a number, {span}.")


def names_in(value: Any) -> list[Any]:
    """An option that lists terms, where one name may stand alone and None is none."""
    return [] if value is None else [value] if isinstance(value, str | Integral) else list(value)
