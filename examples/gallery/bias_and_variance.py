"""A penalty trades variance for bias, and the test error is lowest in between."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import Ridge

random, lams = np.random.default_rng(0), np.geomspace(300, 0.02, 60)
truth, new = random.normal(size=45) / 1.5, random.normal(size=(300, 45))
predictions = []
for _ in range(100):
    X = random.normal(size=(50, 45))
    path = Ridge(lam=lams, select="gcv").fit(X, X @ truth + random.normal(0, 2, 50)).path_
    predictions.append(path.coef @ new.T + path.intercept[:, None])
bias = np.mean((np.mean(predictions, axis=0) - new @ truth) ** 2, axis=1)
variance = np.var(predictions, axis=0).mean(axis=1)

_, ax = plt.subplots(layout="constrained")
ax.semilogx(lams, bias, label="Squared bias")
ax.semilogx(lams, variance, label="Variance")
ax.semilogx(lams, bias + variance + 4, "k", label="Test error, with the noise of 4")
ax.set(xlabel="lam", ylabel="Mean squared error", title="Ridge on 50 rows and 45 columns")
ax.legend()
