"""The plain fit for yes/no and count outcomes."""

from parsimon.estimators.plain import PlainEstimator
from parsimon.methods.glm import GLMMethod


class GLM(PlainEstimator, GLMMethod):
    """Maximum likelihood for a logistic or Poisson model, with the table of R's `glm`.

    It has the parameters of `OLS`, and `family`: ``"binomial"``, ``"poisson"`` or ``"gaussian"``.

    Examples
    --------
    >>> from parsimon import GLM, read_table
    >>> births = read_table("examples/data/birthwt.csv")
    >>> table = GLM("low ~ smoke", family="binomial").fit(births).coef_table_
    >>> print(f"{table.loc['smoke', 'odds_ratio']:.2f}")
    2.02
    """

    @property
    def deviance_(self) -> float:
        return float(self._model.path.rss[0])
