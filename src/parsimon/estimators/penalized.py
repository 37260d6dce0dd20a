"""The penalized estimators."""

from typing import Any

from parsimon.estimators.base import Estimator
from parsimon.methods.penalized.methods import ElasticNetMethod, LassoMethod, RidgeMethod


class PenalizedEstimator(Estimator):
    @property
    def lam_(self) -> Any:
        """The penalty chosen, or that matches `bound`; one for each response if tuned jointly."""
        return self._model.tuning["lam"] * self._model.path.details.get("lam_factors", 1.0)


class SparseEstimator(PenalizedEstimator):
    @property
    def gamma_(self) -> float:
        """The penalized fit's share in a relaxed one; the rest is the unpenalized refit."""
        return float(self._model.tuning.get("gamma", 1.0))


class Ridge(PenalizedEstimator, RidgeMethod):
    """Ridge regression: every coefficient is shrunk, and none is dropped.

    Parameters
    ----------
    formula : str, optional
        Such as ``"y ~ ."``. Without one, `fit` takes X and y.
    lam : float or sequence, optional
        A number fixes the penalty and a sequence is the grid. By default a grid is built.
    select : str, default "cv"
        How the penalty is chosen. ``"loo"`` and ``"gcv"`` are exact and need no folds.
    cv : int, float, str, array or splitter, default 10
    standardize : bool, default True
    keep : list of str, optional
        Terms that are never penalized.
    penalty_factor, lower, upper : float, sequence or mapping, optional
        Relative penalties, and limits on the coefficients, by column or by term.
    bound : float, optional
        In place of `lam`, the largest Euclidean norm of the (standardized) coefficients.
    family : {"gaussian", "binomial", "poisson"}

    The parameters that all estimators share are listed in docs/reference.md.

    Examples
    --------
    >>> from parsimon import Ridge, read_table
    >>> model = Ridge("mpg ~ .", select="loo").fit(read_table("examples/data/mtcars.csv"))
    >>> model.size_
    10
    """


class Lasso(SparseEstimator, LassoMethod):
    """The lasso: shrinkage that also sets coefficients to zero.

    It has the parameters of `Ridge`, with `bound` on the sum of absolute values, and these.

    Parameters
    ----------
    relax : bool, float or sequence, default False
        Blend each model with the unpenalized fit on its columns. True tunes the blend.
    adaptive : bool or float, default False
        Penalize each column less the larger its first estimate; a number is the exponent.
    whole_terms : bool, default False
        The group lasso: a factor or a spline enters whole.
    term_groups : sequence, optional
        A label for each term (each column of an array); terms with one label enter together.

    Examples
    --------
    >>> from parsimon import Lasso, read_table
    >>> model = Lasso("mpg ~ .", lam=1.0).fit(read_table("examples/data/mtcars.csv"))
    >>> model.selected_
    ['cyl', 'hp', 'wt']
    """


class ElasticNet(SparseEstimator, ElasticNetMethod):
    """A mix of the lasso's and ridge's penalties, which keeps correlated columns together.

    It has the parameters of `Lasso`, and this.

    Parameters
    ----------
    l1_ratio : float or sequence, default 0.5
        The lasso's share of the penalty. A sequence is tuned over, jointly with `lam`.

    Examples
    --------
    >>> from parsimon import ElasticNet, read_table
    >>> cars = read_table("examples/data/mtcars.csv")
    >>> ElasticNet("mpg ~ .", l1_ratio=[0.1, 0.5, 0.9]).fit(cars).l1_ratio_ in (0.1, 0.5, 0.9)
    True
    """

    @property
    def l1_ratio_(self) -> float:
        """The chosen mix."""
        return float(self._model.tuning["l1_ratio"])
