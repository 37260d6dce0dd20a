"""Stepwise selection against plain loops, and on hard inputs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from parsimon import Stepwise
from parsimon.errors import DataError, OptionError
from parsimon.layout import Layout
from parsimon.problem import Problem, rows_of
from parsimon.run import Run
from tests.support import simulate, table

DIRECTIONS = ["forward", "backward", "both"]


def mixed_frame(seed, n=120):
    """Numbers and factors, with a copy, a sum, a constant, and a factor nested in another."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n, 5)), columns=list("abcde"))
    frame["f"], frame["g"] = random.choice(list("pqrs"), n), random.choice(list("uvw"), n)
    if seed % 2:
        frame["copy"], frame["total"], frame["flat"] = 3 * frame.a, frame.b + frame.c, 1.0
        frame["h"] = np.where(frame.f == "p", "p", random.choice(list("yz"), n))
    signal = frame.a - 0.5 * frame.b + 0.3 * frame.c + (frame.f == "p") - 0.5 * (frame.g == "v")
    return frame, signal.to_numpy(), random


class Plain:
    """Refits every model from scratch."""

    def __init__(self, frame, y, weights, family="gaussian"):
        self.blocks = {
            name: pd.get_dummies(frame[[name]], drop_first=True).to_numpy(float) for name in frame
        }
        self.y, self.weights, self.family = y, weights, family

    def fit(self, terms):
        X = np.hstack([np.ones((len(self.y), 1)), *(self.blocks[term] for term in terms)])
        eta = np.zeros(len(X))
        for _ in range(1 if self.family == "gaussian" else 25):
            mean, variance = self.moments(eta)
            roots = np.sqrt(self.weights * variance)
            working = roots * (eta + (self.y - mean) / variance)
            coef, _, rank, _ = np.linalg.lstsq(X * roots[:, None], working, rcond=1e-10)
            eta, before = X @ coef, eta
            if np.abs(eta - before).max() < 1e-9:
                break
        return self.misfit(self.moments(eta)[0]), rank

    def moments(self, eta):
        if self.family == "gaussian":
            return eta, 1.0
        mean = np.exp(eta) if self.family == "poisson" else 1 / (1 + np.exp(-eta))
        return mean, mean if self.family == "poisson" else mean * (1 - mean)

    def misfit(self, mean):
        if self.family == "gaussian":
            return len(mean) * np.log(self.weights @ (self.y - mean) ** 2 / len(mean))
        law = stats.poisson if self.family == "poisson" else stats.bernoulli
        return -2 * self.weights @ law.logpmf(self.y, mean)

    def step(self, direction):
        terms, moves, values = list(self.blocks) if direction == "backward" else [], [], []
        while True:
            misfit, rank = self.fit(terms)
            values.append(misfit + 2 * rank)
            rows = {}
            if direction != "forward":
                rows |= {f"- {t}": self.fit([u for u in terms if u != t]) for t in terms}
            idle = [move for move, (_, after) in rows.items() if after == rank]
            if direction != "backward":
                rows |= {f"+ {t}": self.fit([*terms, t]) for t in self.blocks if t not in terms}
            aic = {None: values[-1]} | {k: m + 2 * r for k, (m, r) in rows.items() if r != rank}
            best = next(move for move, value in aic.items() if value < min(aic.values()) + 1e-8)
            if (move := idle[-1] if idle else best) is None:
                return moves, values
            moves.append(move)
            (terms.append if move[0] == "+" else terms.remove)(move[2:])


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("seed", range(2))
def test_equals_a_plain_loop(seed, direction, family):
    frame, signal, random = mixed_frame(seed)
    y = {
        "gaussian": signal + random.normal(size=len(frame)),
        "binomial": 1.0 * (signal + random.logistic(size=len(frame)) > 0),
        "poisson": random.poisson(np.exp(signal)),
    }[family]
    weights = random.uniform(0.5, 2, len(frame))
    moves, values = Plain(frame, y, weights, family).step(direction)
    trace = Stepwise(direction=direction, family=family).fit(frame, y, weights).trace_
    assert trace.moves == moves
    np.testing.assert_allclose(trace.values, values, rtol=1e-9, atol=1e-8)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_units_and_shifts_change_nothing(direction):
    X, y = simulate(200, 9)
    X = np.round(X * 1024) / 1024  # So that adding 1e9 rounds nothing away.
    scales = 10.0 ** np.arange(-8, 9, 2)
    plain = Stepwise(direction=direction).fit(X, y)
    other = Stepwise(direction=direction).fit(X * scales + 1e9 * (scales == 1), 1e-8 * y)
    assert other.trace_.moves == plain.trace_.moves
    np.testing.assert_allclose(other.coef_ * scales * 1e8, plain.coef_, rtol=1e-9)


def greedy(X, y, count):
    """The columns and RSS of forward selection, by Gram-Schmidt on all of X."""
    rests, residual, order, rss = X - X.mean(axis=0), y - y.mean(), [], []
    for _ in range(count):
        lengths = np.sum(rests**2, axis=0)
        lengths[order] = np.inf
        order.append(int(np.argmax((residual @ rests) ** 2 / lengths)))
        unit = rests[:, order[-1]] / np.sqrt(lengths[order[-1]])
        rests, residual = rests - np.outer(unit, unit @ rests), residual - unit * (unit @ residual)
        rss.append(residual @ residual)
    return order, rss


@pytest.mark.parametrize(
    ("n", "p", "correlation"), [(40, 300, 0.5), (80, 4000, 0.5), (80, 4000, 0.9999), (90, 30, 1.0)]
)
def test_wide_and_ill_conditioned_forward(n, p, correlation):
    X, y = simulate(n, p, correlation=min(correlation, 1 - 1e-13))
    order, rss = greedy(X, y, 25)
    model = Stepwise(direction="forward", size=25).fit(X, y)
    assert model.trace_.moves[:25] == [f"+ {model.feature_names_[j]}" for j in order]
    np.testing.assert_allclose(model.path_.rss[1:26], rss, rtol=1e-7)


def test_wide_data_stops_short_of_saturation():
    X, y = simulate(100, 3000, correlation=0, signals=3, noise=0.5)
    assert np.flatnonzero(Stepwise().fit(X, y).coef_).tolist() == [0, 1, 2]
    greedy_model = Stepwise(select="aic").fit(X, y)
    assert greedy_model.size_ == 21
    assert any("max_size" in note for note in greedy_model.notes_)
    assert Stepwise(select="1se", cv=3).fit(X, y).size_ == 3
    with pytest.raises(DataError, match="forward"):
        Stepwise(direction="backward").fit(X, y)


@pytest.mark.parametrize(("n", "p"), [(300, 40), (150, 2500)])
@pytest.mark.parametrize("direction", ["forward", "both"])
def test_sparse_equals_dense(n, p, direction):
    random = np.random.default_rng(0)
    X = sparse.random_array((n, p), density=0.1, format="csr", rng=random)
    y, weights = X[:, :4] @ np.full(4, 6.0) + random.normal(size=n), random.uniform(1, 2, n)
    options = {"direction": direction, "select": "cv", "cv": 3, "max_size": 10}
    thin, full = (Stepwise(**options).fit(given, y, weights) for given in (X, X.toarray()))
    assert thin.trace_.moves == full.trace_.moves
    np.testing.assert_allclose(thin.coef_, full.coef_, rtol=1e-9)
    np.testing.assert_allclose(thin.path_.table["cv"], full.path_.table["cv"], rtol=1e-9)


@pytest.mark.parametrize("full_path", [False, True])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_perfect_fit_gives_the_smallest_model(direction, full_path):
    X, _ = simulate(50, 8, correlation=0)
    y = X[:, 1] + X[:, 2]
    X[:, 0] = y + 0.3 * X[:, 0]  # Enters first, and ends up idle.
    model = Stepwise(direction=direction, full_path=full_path).fit(X, y)
    assert np.flatnonzero(model.coef_).tolist() == [1, 2]


@pytest.mark.parametrize("options", [{}, {"select": "cv"}, {"select": "pvalue"}])
def test_degenerate_data(options):
    X, y = simulate(30, 4)
    assert Stepwise(**options).fit(X, np.full(30, 2.5)).size_ == 0
    assert Stepwise(**options).fit(np.ones((30, 2)), y).size_ == 0
    assert np.isfinite(Stepwise(**options).fit(X[:3, :1], y[:3]).predict(X[:, :1])).all()


def test_a_two_way_path_takes_back_an_early_choice():
    X, noise = simulate(200, 6, correlation=0, signals=0)
    X -= X.mean(axis=0)
    noise -= X @ np.linalg.lstsq(X, noise, rcond=None)[0]  # So that no other column helps.
    y = X[:, 1] + X[:, 2] + 0.1 * noise
    X[:, 0] = X[:, 1] + X[:, 2] + 0.5 * X[:, 0]
    assert Stepwise(direction="forward", size=2).fit(X, y).coef_[0] != 0
    assert np.flatnonzero(Stepwise(size=2).fit(X, y).coef_).tolist() == [1, 2]


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_cross_validation_equals_a_plain_loop(direction):
    frame, signal, random = mixed_frame(1)
    y, folds = signal + random.normal(size=len(frame)), np.arange(len(frame)) % 4
    found = Stepwise(direction=direction, select="cv", cv=folds).fit(frame, y).path_.table
    errors = np.empty((len(found), len(y)))
    for test in (folds == fold for fold in range(4)):
        model = Stepwise(direction=direction, full_path=True).fit(frame[~test], y[~test])
        sizes = model.path_.table["size"]
        for row, size in enumerate(found["size"]):
            errors[row, test] = y[test] - model.at(size=sizes[sizes <= size].max()).predict(
                frame[test]
            )
    np.testing.assert_allclose(found["cv"], np.mean(errors**2, axis=1), rtol=1e-9)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_p_values_end_where_no_test_calls_for_a_move(direction):
    frame, signal, random = mixed_frame(2)
    y = signal + 1.5 * random.normal(size=len(frame))
    model = Stepwise(direction=direction, select="pvalue").fit(frame, y)
    plain, terms = Plain(frame, y, np.ones(len(y))), model.selected_

    def p_value(larger, term):
        (big, rank), (small, low) = plain.fit(larger), plain.fit(set(larger) - {term})
        statistic = np.expm1((small - big) / len(y)) * (len(y) - rank) / (rank - low)
        return stats.f.sf(statistic, rank - low, len(y) - rank)

    assert direction == "forward" or all(p_value(terms, t) <= 0.1 for t in terms)
    if direction != "backward":
        assert all(p_value([*terms, t], t) >= 0.05 for t in frame if t not in terms)
        first = model.trace_.moves[0][2:]
        assert f"{p_value([first], first):.4g}" in str(model.trace_)


@pytest.mark.parametrize("full_path", [False, True])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_keep_max_size_and_marginality_hold_everywhere(direction, full_path):
    model = Stepwise(
        "Balance ~ (Income + Limit + Student + Region)^2 + Age",
        direction=direction,
        keep="Age",
        max_size=6,
        full_path=full_path,
    ).fit(table("credit.csv"))
    for size in model.path_.table["size"]:
        terms = model.at(size=size).selected_
        assert size <= 6
        assert {"Age", *(part for term in terms for part in term.split(":"))} <= set(terms)


@pytest.mark.parametrize("start", [None, "."])
def test_a_two_way_path_has_every_size_and_the_usual_result(start):
    hitters = table("hitters.csv")
    usual = Stepwise("Salary ~ .", start=start).fit(hitters)
    path = Stepwise("Salary ~ .", start=start, full_path=True).fit(hitters).path_
    assert path.table["size"].tolist() == list(range(20))
    assert path.table["aic"][usual.size_] <= usual.trace_.values[-1] + 1e-9


def test_a_search_leaves_a_start_too_large_for_its_criterion():
    X, y = simulate(12, 10, signals=1)
    assert np.isfinite(Stepwise(direction="backward", select="aicc").fit(X, y).trace_.values[-1])
    with pytest.raises(DataError, match="fewer terms"):
        Stepwise(start=range(9)).fit(X[:10], y[:10])


def test_a_wide_perfect_fit_with_copies_and_a_kept_term():
    X, _ = simulate(100, 2500, correlation=0)
    X[:, 50:60] = X[:, [2]]
    model = Stepwise(keep=[7]).fit(X, X[:, 1] - 2 * X[:, 2])
    assert model.trace_.moves == ["+ x2", "+ x1"]


@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_moments_alone_give_the_same_path(dependent, intercept):
    X, y = simulate(100, 8)
    X[:, 7] = X[:, 0] + X[:, 1] if dependent else X[:, 7]
    rows = Problem(Layout.plain(tuple("abcdefgh")), intercept, rows_of(X, y[:, None]))
    method = Stepwise(direction="backward", full_path=True)
    held, streamed = (method.solve(p, None, Run()) for p in (rows, rows.on(None, rows.moments)))
    np.testing.assert_allclose(streamed.coef, held.coef, rtol=1e-9)
    fitted = held.coef @ X.T + held.intercept[:, None]
    np.testing.assert_allclose(held.rss, np.sum((y - fitted) ** 2, axis=1))


def test_large_tables_are_cut_short():
    X, y = simulate(400, 220)
    text = str(Stepwise(select="bic").fit(X, y).trace_)
    assert "(200 more moves not shown)" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "forward"),
        ({"select": "pvalue", "full_path": True}, "stopping"),
        ({"select": "pvalue", "p_enter": 0.2}, "p_remove"),
        ({"p_enter": 5}, "from 0 to 1"),
        ({"start": ["Incme"]}, "Income"),
        ({"keep": "Region", "max_size": 1}, "max_size"),
        ({"start": ".", "direction": "forward", "max_size": 1}, "drops none"),
        ({"size": 3, "max_size": 2}, "exceeds"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(OptionError, match=message):
        Stepwise("Balance ~ .", **options).fit(table("credit.csv"))
