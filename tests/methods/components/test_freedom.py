import pickle

import numpy as np
import pytest
from scipy import sparse

from parsimon import PCR, PLS, ParsimonError
from parsimon.methods.components import freedom
from tests.methods.components.plain import plain_fit
from tests.support import simulate, table


def jacobian_trace(X, y, count, **options):
    trace, step = np.zeros(count + 1), 1e-6
    for row, nudge in enumerate(step * np.eye(len(y))):
        for sign in (1, -1):
            coef, intercepts = plain_fit("pls", X, y + sign * nudge, count, **options)
            trace += sign * (coef[:, 0] @ X[row] + intercepts[:, 0]) / (2 * step)
    return trace - options.get("intercept", True)


@pytest.mark.parametrize(
    ("shape", "count"), [((40, 10), 10), ((20, 30), 8), ((20, 160), 8), ((90, 160), 2)]
)
@pytest.mark.parametrize("plain", [True, False])
def test_degrees_of_freedom_are_the_trace_of_the_jacobian(shape, count, plain):
    X, y = simulate(*shape)
    weights = None if plain else np.linspace(0.5, 2, len(y))
    model = PLS(n_components=count, standardize=plain, fit_intercept=plain)
    model = pickle.loads(pickle.dumps(model.fit(X, y, sample_weight=weights)))
    expected = jacobian_trace(X, y, count, weights=weights, standardize=plain, intercept=plain)
    np.testing.assert_allclose(model.path_.df, expected, atol=1e-5)


def test_degrees_of_freedom_of_thirty_components_of_spectra():
    frame = table("gasoline.csv")
    X, y = frame.filter(like="nm").to_numpy()[:, ::2], frame["octane"].to_numpy()
    found = PLS(n_components=30).fit(X, y).path_.df
    np.testing.assert_allclose(found, jacobian_trace(X, y, 30), atol=1e-3)


@pytest.mark.parametrize("method", [PCR, PLS])
@pytest.mark.parametrize("criterion", ["bic", "cp", "gcv"])
def test_a_criterion_picks_the_best_row_of_the_table(method, criterion):
    model = method("Salary ~ .", select=criterion).fit(table("hitters.csv"))
    assert model.n_components_ == model.path_.table[criterion].idxmin()


@pytest.mark.parametrize("shape", [(100, 10), (40, 200)])
def test_cross_validation_does_not_pay_for_them(shape, monkeypatch):
    monkeypatch.delattr(freedom, "from_rows")
    assert PLS().fit(*simulate(*shape)).n_components_ > 0


def test_no_criterion_without_degrees_of_freedom():
    X, y = simulate(30, 60)
    for data in ((X, np.column_stack([y, y**2])), (sparse.csr_array(X), y)):
        with pytest.raises(ParsimonError, match="select='cv'"):
            PLS(select="bic").fit(*data)
