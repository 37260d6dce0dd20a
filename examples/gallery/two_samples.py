"""Two samples from one population select different columns, and predict about equally well."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import Lasso

random = np.random.default_rng(0)
X = random.normal(size=(1160, 50)).repeat(10, axis=1) + 0.3 * random.normal(size=(1160, 500))
y = X[:, :50:10] @ np.ones(5) + random.normal(size=1160)

_, axes = plt.subplots(2, sharex=True, sharey=True, layout="constrained")
for rows, ax in zip((slice(0, 80), slice(80, 160)), axes, strict=True):
    model = Lasso(select="1se").fit(X[rows], y[rows])
    ax.bar(range(50), model.coef_[:50])
    ax.set(ylabel="Coefficient", title=f"Test R2 {model.score(X[160:], y[160:]):.2f}")
axes[1].set_xlabel("The first 50 of 500 columns, in correlated sets of ten; 0, 10, ... 40 matter")
