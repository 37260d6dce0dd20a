"""Tests and intervals that are valid after selection.

Sample splitting (Cox, 1975) selects on some rows and tests on the others, and suits any selector.
"""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from parsimon.assess.conditional import conditional, require_plain_lasso
from parsimon.assess.refitting import formula_of, require_one_response, require_selector
from parsimon.assess.results import Inference
from parsimon.assess.sandwich import robust_columns
from parsimon.errors import DataError, OptionError, counted
from parsimon.families import POISSON
from parsimon.fitting import fit_sample, refit
from parsimon.intake import sample_for
from parsimon.methods.base import Method, check_choice
from parsimon.model import Model
from parsimon.run import Run, running
from parsimon.selection.folds import make_folds
from parsimon.selection.samples import Sample

if TYPE_CHECKING:
    import pandas as pd

WAYS = ("split", "conditional")
FEW_SPARE = 5
"""With fewer residual degrees of freedom, t limits are over 40% wider than normal ones."""
LEAST_ROWS = 6


def infer(
    selector: Method,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    method: str = "split",
    share: float = 0.5,
    level: float = 0.95,
) -> Inference:
    """`share` of the rows select, if they are split. The seed and threads are the selector's."""
    require_selector(selector, "infer")
    check_choice("method", method, WAYS)
    for option, value, usual in (("share", share, 0.5), ("level", level, 0.95)):
        if not (isinstance(value, Real) and 0 < value < 1):
            raise OptionError(f"{option}={value!r} must lie between 0 and 1, such as {usual}.")
    if method == "conditional":
        require_plain_lasso(selector, groups is not None)
    with running(selector.n_jobs) as run:
        sample = sample_for(
            selector, data, y, weights, groups, run, "infer" if method == "split" else None
        )
        require_one_response(sample, "infer")
        if sample.problem.n < LEAST_ROWS:
            raise DataError(
                f"{counted(sample.problem.n, 'row')} are too few both to select and to test. "
                f"infer needs at least {LEAST_ROWS}."
            )
        with sample.locating_bad_values():
            if method == "conditional":
                return conditional(selector, sample, level, run)
            return _by_splitting(selector, sample, share, level, run)


def _by_splitting(
    selector: Method, sample: Sample, share: float, level: float, run: Run
) -> Inference:
    folds = make_folds(1 - float(share), sample.roster, selector.seed())
    choosing, testing = sample.part(folds.train(0)), sample.part(folds.tests[0])
    try:
        model = fit_sample(selector, choosing, run)
    except DataError as error:
        raise DataError(f"On the {choosing.problem.n:,} rows that select: {error}") from error
    plain = _plain_fit(model, testing)
    table, remarks = _table(plain, testing, level)
    notes = [*sample.dataset.notes, *remarks]
    if not model.selected:
        notes.append("No term was selected, so there is nothing to test.")
    else:
        notes.append(
            "The terms were chosen on part of the rows, so they may differ from those of a fit to "
            "all. Another seed splits anew, but trying seeds until a term passes voids the test."
        )
    return Inference(
        selector.title,
        formula_of(sample),
        sample.problem.family,
        "split",
        level,
        choosing.problem.n,
        testing.problem.n,
        model,
        table,
        "each coefficient in the model of just these terms, which is adjusted for the other "
        "selected terms and not for those left out",
        tuple(dict.fromkeys(notes)),
    )


def _plain_fit(model: Model, testing: Sample) -> Model:
    layout, n = model.encoding.layout, testing.problem.n
    crowded = DataError(
        f"The {counted(len(model.selected), 'selected term')} cannot be tested on the other "
        f"{counted(n, 'row')}. Select fewer (select='1se' or 'bic', or max_size), or lower share."
    )
    if len(model.columns) + testing.problem.intercept >= n:
        raise crowded
    try:
        plain = refit(model, testing)
    except DataError as error:
        if len(layout.columns_of(layout.find_terms(model.selected, "The model"))) >= n - 1:
            raise crowded from error
        raise DataError(f"On the {n:,} rows that test: {error}") from error
    if plain.classical is None:
        raise DataError(
            f"The {n:,} rows that test give no standard errors. {' '.join(plain.notes)}"
        )
    if plain.classical.residual_df < 1:
        raise crowded
    return plain


def _table(plain: Model, testing: Sample, level: float) -> tuple[pd.DataFrame, list[str]]:
    table, groups = plain.coef_table(level), testing.roster.groups
    notes = list(plain.notes)
    if groups is not None or plain.family is POISSON:
        names = plain.encoding.layout.names
        rows = np.append(0, 1 + table.index[1:].get_indexer([names[j] for j in plain.columns]))
        for name, values in robust_columns(plain, testing.problem, groups, level).items():
            table.iloc[rows, table.columns.get_loc(name)] = values
        notes = [note for note in notes if "dispers" not in note]
        notes.append(
            "The standard errors are robust to counts that vary more than Poisson's."
            if groups is None
            else f"The standard errors allow for dependence within each of the "
            f"{counted(len(np.unique(groups)), 'group')} that test."
        )
    if (spare := testing.problem.n - len(plain.columns) - testing.problem.intercept) < FEW_SPARE:
        notes.append(
            f"The rows that test leave only {counted(spare, 'degree')} of freedom, so a large "
            "p-value says little. A smaller model would leave more."
        )
    if table["std_error"].iloc[1:].isna().any():
        notes.append(
            "A column with no standard error cannot be told from the others in the rows that "
            "test, as happens with a rare level, or one that lies within a single group."
        )
    return table, notes
