"""Ridge shrinks every coefficient smoothly; the lasso sets them to zero one by one."""

import matplotlib.pyplot as plt

from parsimon import Lasso, Ridge, read_table

credit = read_table("examples/data/credit.csv")
_, axes = plt.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
for kind, ax in zip((Ridge, Lasso), axes, strict=True):
    kind("Balance ~ .").fit(credit).plot("path", ax=ax)
