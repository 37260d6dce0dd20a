"""What a cell can time. Each operation takes a sample and a thread count, and returns the call."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import parsimon
from benchmarks.grid.samples import COMMAND, Sample
from benchmarks.workers import run_command
from benchmarks.workloads import FOLDS, PENALTIES

Operation = Callable[[Sample, int], Callable[[], Any]]


def fit(estimator: str, **options: Any) -> Operation:
    """An option that is a function gets its value from the sample."""

    def bind(sample: Sample, jobs: int) -> Callable:
        if sample.form == COMMAND:
            flags = ["--method", estimator.lower()]
            return partial(run_command, ["fit", sample.file(sample.X), "y", *flags])
        given = {name: v(sample) if callable(v) else v for name, v in options.items()}
        weights, inputs = given.pop("sample_weight", None), sample.inputs
        if "family" in given:
            inputs = sample.X, sample.response(given["family"])
        if "y" in given:
            inputs = sample.X, given.pop("y")
        kind = partial(getattr(parsimon, estimator), sample.formula, n_jobs=jobs, **given)
        return lambda: kind().fit(*inputs, sample_weight=weights)

    return bind


def _max_size(sample: Sample) -> int | None:
    columns = sample.matrix.shape[1]
    return None if columns <= 64 else 3 if columns <= 200 else 2


def _groups(sample: Sample) -> np.ndarray | None:
    """Fours of columns, where there are no factors to group."""
    return np.arange(sample.X.shape[1]) // 4 if isinstance(sample.X, np.ndarray) else None


def _weights(sample: Sample) -> np.ndarray:
    return np.random.default_rng(sample.seed).uniform(0.5, 2, len(sample.y))


def _responses(sample: Sample) -> np.ndarray:
    return np.column_stack([sample.y, sample.response("gaussian"), sample.response("poisson")])


def _compare(sample: Sample, jobs: int) -> Callable:
    return partial(parsimon.compare, *sample.inputs, n_jobs=jobs, time_limit=1)


def _assess(function: str) -> Operation:
    return lambda sample, jobs: partial(
        getattr(parsimon, function), parsimon.Lasso(n_jobs=jobs), *sample.inputs
    )


@lru_cache(maxsize=2)
def _lasso(sample: Sample, jobs: int) -> Any:
    return parsimon.Lasso(sample.formula, n_jobs=jobs).fit(*sample.inputs)


def _save(sample: Sample, jobs: int) -> Callable:
    return partial(_lasso(sample, jobs).save, sample.scratch / "model.json")


def _load(sample: Sample, jobs: int) -> Callable:
    _save(sample, jobs)()
    return partial(parsimon.load, sample.scratch / "model.json")


def _predict(count: int | None, sample: Sample, jobs: int) -> Callable:
    rows = sample.X[:count]
    if sample.form != COMMAND:
        return partial(_lasso(sample, jobs).predict, rows)
    _save(sample, jobs)()
    model, output = sample.scratch / "model.json", sample.scratch / "predictions.csv"
    return partial(run_command, ["predict", model, sample.file(rows), "--output", output])


def _summary(sample: Sample, jobs: int) -> Callable:
    model = _lasso(sample, jobs)
    return lambda: str(model.summary())


def _png(draw: Callable) -> None:
    figure = Figure()
    draw(ax=figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


def _gram(sample: Sample, jobs: int) -> Callable:
    X = sample.matrix
    return partial(np.matmul, *((X.T, X) if X.shape[0] >= X.shape[1] else (X, X.T)))


def _product(count: int | None, sample: Sample, jobs: int) -> Callable:
    return partial(np.matmul, sample.matrix[:count], np.ones(sample.matrix.shape[1]))


def _scaled(model: Any, X: np.ndarray, y: np.ndarray) -> Callable:
    return partial(make_pipeline(StandardScaler(), model).fit, X, y)


def _linear_regression(sample: Sample, jobs: int) -> Callable:
    return partial(linear_model.LinearRegression().fit, sample.matrix, sample.y)


def _logistic_regression(sample: Sample, jobs: int) -> Callable:
    model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky")
    return partial(model.fit, sample.matrix, sample.response("binomial"))


def _ridge_cv(sample: Sample, jobs: int) -> Callable:
    alphas = len(sample.y) * np.geomspace(1e3, 1e-3, PENALTIES)
    return _scaled(linear_model.RidgeCV(alphas), sample.matrix, sample.y)


def _path_cv(kind: type, sample: Sample, jobs: int) -> Callable:
    n, p = sample.matrix.shape
    model = kind(eps=1e-4 if n > p else 1e-2, cv=FOLDS, n_jobs=jobs)
    return _scaled(model, sample.matrix, sample.y)


OURS: dict[str, Operation] = {
    "OLS": fit("OLS"),
    "GLM": fit("GLM", family="binomial"),
    "forward": fit("Stepwise", direction="forward"),
    "backward": fit("Stepwise", direction="backward"),
    "stepwise": fit("Stepwise"),
    "stepwise, CV": fit("Stepwise", select="cv"),
    "best subset": fit("BestSubset", max_size=_max_size),
    "ridge": fit("Ridge"),
    "ridge, leave-one-out": fit("Ridge", select="loo"),
    "ridge, 3 responses": fit("Ridge", y=_responses),
    "lasso": fit("Lasso"),
    "elastic net": fit("ElasticNet"),
    "lasso, relax": fit("Lasso", relax=True),
    "lasso, adaptive": fit("Lasso", adaptive=True),
    "lasso, whole_terms": fit("Lasso", whole_terms=True, term_groups=_groups),
    "lasso, limits": fit("Lasso", lower=0),
    "lasso, bound": fit("Lasso", bound=lambda sample: sample.y.std()),
    "lasso, binomial": fit("Lasso", family="binomial"),
    "lasso, Poisson": fit("Lasso", family="poisson"),
    "lasso, weights": fit("Lasso", sample_weight=_weights),
    "PCR": fit("PCR"),
    "PLS": fit("PLS"),
    "compare": _compare,
    "stability": _assess("stability"),
    "infer": _assess("infer"),
    "predict": partial(_predict, None),
    "predict one row": partial(_predict, 1),
    "summary": _summary,
    "plot": lambda sample, jobs: partial(_png, _lasso(sample, jobs).plot),
    "save": _save,
    "load": _load,
}
FLOORS: dict[str, Operation] = {
    "X'X": _gram,
    "X @ coef": partial(_product, None),
    "row @ coef": partial(_product, 1),
    "a bare plot": lambda sample, jobs: partial(_png, lambda ax: ax.plot(sample.y[:PENALTIES])),
}
SCIKIT_LEARN: dict[str, Operation] = {
    "LinearRegression": _linear_regression,
    "LogisticRegression": _logistic_regression,
    "RidgeCV": _ridge_cv,
    "LassoCV": partial(_path_cv, linear_model.LassoCV),
    "ElasticNetCV": partial(_path_cv, linear_model.ElasticNetCV),
}
OPERATIONS = OURS | FLOORS | SCIKIT_LEARN
