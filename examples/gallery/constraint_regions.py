"""Contours of RSS meet the lasso's diamond at a corner, where one coefficient is zero."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import OLS, Lasso, Ridge

random = np.random.default_rng(1)
X = random.multivariate_normal([0, 0], [[1, -0.3], [-0.3, 1]], 200)
y = X @ [0.7, 2.4] + random.normal(size=200)
X, y = X - X.mean(axis=0), y - y.mean()
plane = np.stack(np.meshgrid(np.linspace(-1.5, 2.5, 300), np.linspace(-1.3, 4, 300)), axis=-1)


def rss(coef):
    return np.sum((y - coef @ X.T) ** 2, axis=-1)


_, axes = plt.subplots(1, 2, figsize=(8, 5), layout="constrained")
for kind, order, ax in zip((Lasso, Ridge), (1, 2), axes, strict=True):
    free, held = OLS().fit(X, y).coef_, kind(bound=1, standardize=False).fit(X, y).coef_
    levels = rss(free) + (rss(held) - rss(free)) * np.array([0.1, 0.45, 1])
    ax.contourf(*plane.T.mT, np.linalg.norm(plane, order, axis=-1), [0, 1], colors="lightblue")
    ax.contour(*plane.T.mT, rss(plane), levels, colors="darkorange")
    ax.plot(*free, "k+", label="Least squares")
    ax.plot(*held, "ko", label="Norm at most 1")
    ax.set(title=kind.__name__, xlabel="First coefficient", ylabel="Second", aspect="equal")
axes[0].legend(loc="lower right")
