"""From ridge to the lasso: the more L1 in the mix, the more abruptly columns enter."""

import matplotlib.pyplot as plt

from parsimon import ElasticNet, read_table

hitters = read_table("examples/data/hitters.csv")
_, axes = plt.subplots(2, 3, figsize=(15, 8), layout="constrained")
for mix, ax in zip((0, 0.001, 0.01, 0.1, 0.5, 1), axes.flat, strict=True):
    ElasticNet("Salary ~ .", l1_ratio=mix).fit(hitters).plot("path", ax=ax)
    ax.set_title(f"l1_ratio = {mix}")
