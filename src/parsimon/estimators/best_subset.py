"""The best subset estimator."""

from parsimon.estimators.base import Estimator
from parsimon.methods.subsets.best_subset import BestSubsetMethod


class BestSubset(Estimator, BestSubsetMethod):
    """The proven best model of every size, of which one is chosen.

    Heuristics find good models at once, and branch and bound then proves or improves them, the
    criterion's winner first. Where a proof is out of reach, the best models found are returned and
    `notes_` says so.

    Parameters
    ----------
    formula : str, optional
        The response and every term that may enter. Without it, call `fit(X, y)`.
    select : str, optional
        A criterion ("aic", "aicc", "bic", "ebic", "cp", "bic_islr", "adjr2", "gcv") or
        cross-validation ("cv", "1se", "loo"). By default "bic", or "ebic" when n <= p + 1.
    keep : list of terms, optional
        Terms that are always in the model.
    size, max_size : int, optional
        The number of columns wanted, or the most allowed. When n <= p + 1, at most n / log(n)
        are taken unless one of these asks for more.
    n_best : int, default 1
        How many models to find of each size; with `full_path=False`, how many in all.
    full_path : bool, default True
        False finds only the criterion's winner, or the best model of `size`, which is faster.
    whole_terms : bool, default True
        Take a term's columns together, and respect marginality. False takes single columns.
    time_limit : float, default 60
        Seconds for the whole fit, cross-validation included.
    family : {"gaussian", "binomial", "poisson"}, default "gaussian"
    cv : int, fold labels or splitter, default 10
        The folds, in each of which the search is repeated.
    scoring : {"deviance", "mse", "mae", "misclassification", "auc"}, default "deviance"
    fit_intercept : bool, default True
    missing : {"drop", "impute", "raise"}, optional
    random_state : int, default 0
    n_jobs : int, optional
        Threads; every core by default. Proven models do not depend on it.

    Attributes
    ----------
    selected_ : list of str
        The terms in the chosen model.
    coef_, intercept_ : the coefficients, zero for columns that were left out
    path_ : the models found. `path_.table` has `proven`, and a lower `bound` on each RSS.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from parsimon import BestSubset
    >>> random = np.random.default_rng(0)
    >>> data = pd.DataFrame({name: random.normal(size=100) for name in "abcd"})
    >>> data["y"] = 3 * data["c"] - data["a"] + random.normal(size=100)
    >>> model = BestSubset("y ~ .").fit(data)
    >>> model.selected_
    ['a', 'c']
    >>> model.at(size=1).selected_
    ['c']
    """
