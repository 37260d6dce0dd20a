"""The stepwise estimator."""

from parsimon.estimators.base import Estimator
from parsimon.methods.subsets.stepwise import StepwiseMethod
from parsimon.report.trace import Trace


class Stepwise(Estimator, StepwiseMethod):
    """Forward, backward or two-way stepwise selection, by the rules of R's `step`.

    By default the search stops when the criterion cannot improve. With `full_path`, `size` or
    cross-validation it finds a model of every size, and one of those is chosen.

    Parameters
    ----------
    formula : str, optional
        The response and every term that may enter. Without it, call `fit(X, y)`.
    direction : {"both", "forward", "backward"}, default "both"
    start : list of terms, or "." for all, optional
        The first model: by default no terms, or all of them for a backward search.
    keep : list of terms, optional
        Terms that are always in the model.
    select : str, optional
        A criterion ("aic", "aicc", "bic", "ebic", "cp", "bic_islr", "adjr2", "gcv"),
        cross-validation ("cv", "1se", "loo") or "pvalue". By default "aic", or "ebic" when
        n <= p + 1.
    p_enter, p_remove : float, default 0.05 and 0.1
        With `select="pvalue"`, a term enters below the first and leaves above the second.
    full_path : bool, default False
        Find a model of every size.
    size, max_size : int, optional
        The number of columns wanted, or the most allowed. When n <= p + 1, at most n / log(n)
        are taken unless one of these asks for more.
    whole_terms : bool, default True
        Move a term's columns together, and respect marginality. False moves single columns.
    family : {"gaussian", "binomial", "poisson"}, default "gaussian"
    cv : int, fold labels or splitter, default 10
        The folds, in each of which the search is repeated.
    scoring : {"deviance", "mse", "mae", "misclassification", "auc"}, default "deviance"
    fit_intercept : bool, default True
    missing : {"drop", "impute", "raise"}, optional
    random_state : int, default 0
    n_jobs : int, optional
        Threads; every core by default.

    Attributes
    ----------
    selected_ : list of str
        The terms in the chosen model.
    coef_, intercept_ : the coefficients, zero for columns that were left out
    path_ : the best model seen of each size; see `path_.table`
    trace_ : prints R's tables; `trace_.moves` lists the moves

    Examples
    --------
    >>> import numpy as np
    >>> from parsimon import Stepwise
    >>> random = np.random.default_rng(0)
    >>> data = {name: random.normal(size=100) for name in "abcd"}
    >>> data["y"] = 3 * data["c"] - data["a"] + random.normal(size=100)
    >>> import pandas as pd
    >>> Stepwise("y ~ .", select="bic").fit(pd.DataFrame(data)).trace_.moves
    ['+ c', '+ a']
    """

    @property
    def trace_(self) -> Trace:
        return Trace(self._model)
