"""With 20 rows, columns of pure noise take the training R2 to 1 while the test error explodes."""

import matplotlib.pyplot as plt
import numpy as np

from parsimon import OLS

random, sizes = np.random.default_rng(0), range(1, 20)
X, y = random.normal(size=(1020, 19)), random.normal(size=1020)
models = [OLS().fit(X[:20, :size], y[:20]) for size in sizes]
errors = [np.mean((y[20:] - model.predict(X[20:, : model.size_])) ** 2) for model in models]

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
left.plot(sizes, [model.r2_ for model in models], "o-")
left.set(xlabel="Columns of noise", ylabel="Training R2", xticks=sizes[::3])
right.semilogy(sizes, errors, "o-")
right.set(xlabel="Columns of noise", ylabel="Test mean squared error", xticks=sizes[::3])
