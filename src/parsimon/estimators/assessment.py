"""`compare`, `stability` and `infer`, with results that print, plot and hold estimators."""

from dataclasses import fields
from os import PathLike
from typing import Any

from parsimon.assess import comparison, inference
from parsimon.assess import stability as halving
from parsimon.assess.entrants import Methods
from parsimon.assess.results import Comparison, Inference, Stability
from parsimon.errors import OptionError
from parsimon.estimators.base import Estimator
from parsimon.estimators.wrapping import as_estimator
from parsimon.lazy import lazy
from parsimon.report import assessments
from parsimon.report.account import Summary


class Shown:
    """A result that shows as its summary."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


class ComparisonResult(Shown, Comparison):
    """What `compare` found: `table`, `verdict` and `best`."""

    @lazy
    def best(self) -> Estimator:
        """The simplest method that predicts about as well as the best, fitted to all rows."""
        return as_estimator(self.model)

    def summary(self) -> Summary:
        return assessments.summarize_comparison(self)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw each method's error, and return the axes."""
        from parsimon.report.plots import plot_comparison

        return plot_comparison(self, ax=ax)

    def report(self, path: str | PathLike[str]) -> None:
        """Write a self-contained HTML page."""
        from parsimon.report.page import write_comparison_page

        write_comparison_page(self, path)


class StabilityResult(Shown, Stability):
    """What `stability` found: `frequency`, `stable`, `bound`, `stand_ins` and `models`."""

    def summary(self) -> Summary:
        return assessments.summarize_stability(self)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the selection frequencies, and return the axes."""
        from parsimon.report.plots import plot_stability

        return plot_stability(self, ax=ax)


class InferenceResult(Shown, Inference):
    """What `infer` found: `table` and `selected`."""

    def summary(self) -> Summary:
        return assessments.summarize_inference(self)


def _values(result: Any) -> list[Any]:
    return [getattr(result, field.name) for field in fields(result)]


def compare(
    formula_or_X: Any,
    data_or_y: Any,
    /,
    methods: Methods = None,
    *,
    cv: Any = 10,
    repeats: int = 1,
    sample_weight: Any = None,
    groups: Any = None,
    test: Any = None,
    family: str | None = None,
    missing: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    time_limit: float = 10.0,
    estimators: Methods = None,
) -> ComparisonResult:
    """Find which method predicts best, and how well: `compare("y ~ .", frame)` or `compare(X, y)`.

    Every method meets the same held-out rows, and is encoded, tuned and searched without them.

    Parameters
    ----------
    methods : list or mapping, optional
        Names such as ``"lasso"``, estimators, or either by label. By default, all that suit the
        data. The null model and the plain fit are always added. `estimators` means the same.
    cv : int, float, str, array or splitter, default 10
        The outer folds.
    repeats : int, default 1
        How many times to draw the folds.
    sample_weight, groups : array or column name, optional
    test : table or pair (X, y), optional
        Independent rows to score on, in place of outer folds.
    family : {"gaussian", "binomial", "poisson"}, optional
        By default that of the estimators, or Gaussian.
    time_limit : float, default 10
        Seconds for all the best subset searches together.

    Examples
    --------
    >>> from parsimon import compare, read_table
    >>> result = compare("mpg ~ .", read_table("examples/data/mtcars.csv"), ["ridge", "lasso"])
    >>> list(result.table.index)
    ['null', 'ols', 'ridge', 'lasso']
    """
    if methods is not None and estimators is not None:
        raise OptionError("methods and estimators are the same option. Give only one of them.")
    has_formula = isinstance(formula_or_X, str)
    if not has_formula and isinstance(data_or_y, str):
        raise OptionError("The formula comes first: compare('y ~ .', frame), or compare(X, y).")
    result = comparison.compare(
        formula_or_X if has_formula else None,
        data_or_y if has_formula else formula_or_X,
        None if has_formula else data_or_y,
        methods=estimators if methods is None else methods,
        cv=cv,
        repeats=repeats,
        weights=sample_weight,
        groups=groups,
        test=test,
        family=family,
        missing=missing,
        random_state=random_state,
        n_jobs=n_jobs,
        time_limit=time_limit,
    )
    return ComparisonResult(*_values(result))


def stability(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    pairs: int = 50,
    threshold: float | None = None,
    false_selections: float | str | None = "auto",
) -> StabilityResult:
    """Find how often each term is selected, on both halves of many random splits of the rows.

    Parameters
    ----------
    estimator : Lasso, ElasticNet, Stepwise or BestSubset
        It is not changed. Its `random_state` and `n_jobs` serve here too.
    X, y, sample_weight, groups
        As for `fit`. A group is never divided between halves.
    pairs : int, default 50
        The number of splits.
    threshold : float, optional
        The frequency that makes a term stable: 0.75, or 0.6 with 250 terms or more.
    false_selections : float, "auto" or None, default "auto"
        A lasso with no `lam` or `select` is stopped at the size for which no more than this many
        noise terms are expected to be stable. None lets it tune itself in each half. "auto" is 1,
        but with under 100 terms and four rows for each column, each half chooses by BIC.

    Examples
    --------
    >>> from parsimon import Lasso, read_table, stability
    >>> stability(Lasso("mpg ~ ."), read_table("examples/data/mtcars.csv")).frequency.index[0]
    'wt'
    """
    result = halving.stability(
        estimator,
        X,
        y,
        weights=sample_weight,
        groups=groups,
        pairs=pairs,
        threshold=threshold,
        false_selections=false_selections,
    )
    return StabilityResult(*_values(result))


def infer(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    method: str = "split",
    share: float = 0.5,
    level: float = 0.95,
) -> InferenceResult:
    """Select terms, and give p-values and intervals that allow for their having been selected.

    Parameters
    ----------
    estimator : Lasso, ElasticNet, Stepwise or BestSubset
        It is not changed. Its `random_state` draws the split.
    X, y, sample_weight, groups
        As for `fit`. A group is never divided, and standard errors allow for groups.
    method : {"split", "conditional"}, default "split"
        Select on some rows and test on the others; or, for a plain Gaussian lasso, use all rows
        and condition on what was selected.
    share : float, default 0.5
        The share of rows that select, when they are split.
    level : float, default 0.95

    Examples
    --------
    >>> from parsimon import Lasso, infer, read_table
    >>> cars = read_table("examples/data/mtcars.csv")
    >>> list(infer(Lasso("mpg ~ .", lam=1.0), cars, method="conditional").table.index)
    ['(Intercept)', 'cyl', 'hp', 'wt']
    """
    result = inference.infer(
        estimator,
        X,
        y,
        weights=sample_weight,
        groups=groups,
        method=method,
        share=share,
        level=level,
    )
    return InferenceResult(*_values(result))
