"""Inference on all rows, given what the lasso selected (Lee, Sun, Sun and Taylor, 2016).

At a fixed penalty, the lasso on its own columns is least squares less a constant. Moving y so that
one least squares estimate changes therefore moves the lasso's coefficients along that estimate's
covariances, and leaves the residuals, and so the columns outside, alone. The selection and its
signs stand until a coefficient reaches zero: given them, the estimate is a truncated normal.
"""

import numpy as np

from parsimon.arrays import Floats
from parsimon.assess.refitting import changed, fit_part, formula_of
from parsimon.assess.results import Inference
from parsimon.classical import Classical
from parsimon.errors import DataError, OptionError, listing
from parsimon.families import GAUSSIAN
from parsimon.fitting import fit_sample
from parsimon.methods.base import Method
from parsimon.methods.ols import plain_fit
from parsimon.model import INTERCEPT, Model
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.selection.samples import Sample

LEAST_RESIDUAL_DF = 10
FARTHEST = 1e5
"""A limit more standard errors than this from its estimate is infinite."""
_EXTRAS = ("relax", "adaptive", "whole_terms", "term_groups", "lower", "upper", "bound")


def conditional(selector: Method, sample: Sample, level: float, run: Run) -> Inference:
    """Select with the user's fixed penalty, or else with one that the noise level sets."""
    import pandas as pd

    problem = sample.problem
    sigma, noise_note = _noise(selector, sample, run)
    notes = [*sample.dataset.notes, noise_note]
    lam = selector.pinned().get("lam")
    if lam is None:
        lam = _noise_penalty(selector, problem, sigma)
        notes.append(
            f"The penalty, lam = {lam:.4g}, is about the most that noise alone would reach. It is "
            "not tuned, since tuning on these rows would void the tests."
        )
    else:
        notes.append("The tests hold only if lam was fixed without looking at this response.")
    model = fit_sample(changed(selector, lam=lam, select=None), sample, run)
    notes.append(
        "Limits are wide or lopsided where some column was only just selected."
        if model.selected
        else "No term was selected, so there is nothing to test."
    )
    names = [INTERCEPT, *(problem.layout.names[j] for j in model.columns)]
    return Inference(
        selector.title,
        formula_of(sample),
        problem.family,
        "conditional",
        level,
        problem.n,
        problem.n,
        model,
        pd.DataFrame(_columns(model, problem, sigma, level), index=names),
        "each coefficient in the model of just these columns, given that the lasso selected them "
        "with these signs, if the errors are normal with one variance",
        tuple(notes),
    )


def require_plain_lasso(selector: Method, grouped: bool) -> None:
    options = selector.options()
    extras = [name for name in _EXTRAS if options.get(name) is not None]
    extras = [name for name in extras if options[name] is not False]
    if selector.name != "lasso":
        obstacle = f"is for the lasso, not for {selector.title.lower()}"
    elif selector.distribution() is not GAUSSIAN:
        obstacle = f"is for a numeric response, not a {selector.distribution().name} one"
    elif extras:
        obstacle = f"is for the plain lasso, without {listing(extras)}"
    elif grouped:
        obstacle = "needs independent rows, so it takes no groups"
    else:
        return
    raise OptionError(f"Conditional inference {obstacle}. Use method='split'.")


def _noise(selector: Method, sample: Sample, run: Run) -> tuple[float, str]:
    """The deviation of the errors at weight one, erring high, which makes the tests cautious."""
    from scipy.special import ndtri, stdtrit

    problem, criteria = sample.problem, sample.problem.criteria
    freedom = problem.n - criteria.candidates - problem.intercept
    if criteria.variance is not None and freedom >= LEAST_RESIDUAL_DF:
        variance, source = criteria.variance, "the residuals of the full model"
    else:
        tuning = changed(selector, lam=None, select="1se", scoring="deviance")
        tuned = fit_part(tuning, sample, run)
        variance = tuned.path.measures["cv"][tuned.point] * problem.weight / problem.n
        source, freedom = "cross-validation, which errs high", problem.n - 1
    if variance <= criteria.floor:
        raise DataError("The response is fitted exactly, so there is no noise to test against.")
    # Widened as Student's t would, since the variance is estimated.
    sigma = float(np.sqrt(variance) * stdtrit(freedom, 0.975) / ndtri(0.975))
    return sigma, f"The deviation of the errors is taken as {sigma:.4g}, from {source}."


def _noise_penalty(selector: Method, problem: Problem, sigma: float) -> float:
    """Near the median of the largest correlation that pure noise has with any column."""
    from scipy.special import ndtri

    deviation = problem.deviation[: problem.p]
    unit = 1.0 if selector.options()["standardize"] else float(np.median(deviation)) or 1.0
    reach = -ndtri(0.25 / max(problem.criteria.candidates, 1))
    return float(unit * sigma * reach / np.sqrt(problem.weight))


def _columns(model: Model, problem: Problem, sigma: float, level: float) -> dict[str, Floats]:
    path = plain_fit(problem, model.columns)
    if len(path.support) < len(model.columns):
        raise DataError(
            "The lasso selected columns that are exact combinations of one another, so their "
            "coefficients cannot be tested. Leave the copies out, or use method='split'."
        )
    factor, origin = path.details["factor"], np.zeros((1, len(path.support)))
    estimate = np.append(path.intercepts[0], path.values[0, 0])
    leverage = Classical(path, GAUSSIAN, problem.n, problem.intercept).leverage(origin)
    root = np.sqrt(np.append(leverage if problem.intercept else np.nan, (factor**2).sum(axis=1)))
    covariance = np.vstack([-path.details["centre"] @ factor, factor]) @ factor.T
    # The share of itself that each lasso coefficient gains as an estimate rises by its error.
    gain = sigma * covariance / root[:, None] / model.coef[0, model.columns]
    with np.errstate(divide="ignore", invalid="ignore"):
        below = -1 / np.abs(gain.max(axis=1, initial=0.0))
        above = 1 / np.abs(gain.min(axis=1, initial=0.0))
        error = sigma * root
        statistic = estimate / error
        tails = _tails(statistic, below, above)
        low = _limit(below, above, (1 - level) / 2)
        high = -_limit(-above, -below, (1 - level) / 2)
    return {
        "estimate": estimate,
        "std_error": error,
        "statistic": statistic,
        "p_value": np.minimum(2 * np.minimum(*tails), 1),
        "conf_low": estimate + error * low,
        "conf_high": estimate + error * high,
    }


def _tails(value: Floats, below: Floats, above: Floats) -> tuple[Floats, Floats]:
    """The chances under and over `value`, of a standard normal held that far below and above it."""
    under, over = _log_mass(value + below, value), _log_mass(value, value + above)
    whole = np.logaddexp(under, over)
    return np.exp(under - whole), np.exp(over - whole)


def _log_mass(low: Floats, high: Floats) -> Floats:
    from scipy.special import log_ndtr

    # Mirrored into the left tail, where the logarithm keeps its digits.
    low, high = np.where(low > 0, -high, low), np.where(low > 0, -low, high)
    top = log_ndtr(high)
    return top + np.log(-np.expm1(log_ndtr(low) - top))


def _limit(below: Floats, above: Floats, tail: float) -> Floats:
    """The mean, in errors from the estimate, at which a higher estimate has the chance `tail`."""
    edge = np.arcsinh(FARTHEST)
    low, high = np.full(len(below), -edge), np.full(len(below), edge)
    for _ in range(60):
        middle = (low + high) / 2
        rare = _tails(-np.sinh(middle), below, above)[1] < tail
        low, high = np.where(rare, middle, low), np.where(rare, high, middle)
    return np.where(low == -edge, -np.inf, np.sinh(low))
