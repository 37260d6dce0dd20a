"""Twenty columns matter and there are 100 rows. Each idle column makes them harder to find."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import Lasso

random = np.random.default_rng(0)
X = random.normal(size=(1100, 2000))
y = X[:, :20] @ np.full(20, 0.5) + random.normal(size=1100)

_, ax = plt.subplots(layout="constrained")
for p in (20, 50, 2000):
    path = Lasso(select="ebic").fit(X[:100, :p], y[:100]).path_
    errors = np.mean((y[100:] - path.coef @ X[100:, :p].T - path.intercept[:, None]) ** 2, axis=1)
    ax.plot(path.table["df"], errors, label=f"{p:,}")
ax.set(xlabel="Columns in the lasso", ylabel="Test mean squared error", ylim=(0, None))
ax.legend(title="Candidates")
