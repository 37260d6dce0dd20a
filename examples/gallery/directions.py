"""The first principal component follows the predictors' spread; PLS leans towards the response."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import PCR, PLS

random = np.random.default_rng(0)
X = random.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 150)
y = X @ [1, -0.3] + random.normal(0, 0.3, 150)

figure, ax = plt.subplots(layout="constrained")
figure.colorbar(ax.scatter(*X.T, c=y, s=14), label="Response")
for kind, style in ((PCR, "--"), (PLS, "-")):
    direction = kind(n_components=1, standardize=False).fit(X, y).coef_
    slope = direction[1] / direction[0]
    ax.axline(X.mean(axis=0), slope=slope, color="k", linestyle=style, label=kind.__name__)
ax.set(xlabel="First predictor", ylabel="Second predictor", aspect="equal")
ax.legend(title="First direction")
