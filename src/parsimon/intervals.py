"""Prediction intervals from out-of-fold residuals, for models that have no classical ones."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError

LEVELS = np.concatenate([np.arange(1, 16) / 20, np.arange(80, 100) / 100, [0.995, 0.999]])


def residual_quantiles(residuals: Floats) -> dict[str, Any]:
    """Use up points by responses by rows. Rank `level * (n + 1)` is that of split conformal."""
    ordered, count = np.abs(residuals, out=residuals), residuals.shape[2]
    ordered.sort(axis=2)
    ranks = np.minimum(np.ceil(LEVELS * (count + 1) - 1e-9), count).astype(np.int64)
    return {"residual_quantiles": ordered[:, :, ranks - 1], "residual_count": count}


def half_width(quantiles: Floats, count: int, level: float) -> Floats:
    """For each response, how far from the prediction a share `level` of new rows falls."""
    highest = min(count / (count + 1), LEVELS[-1])
    if level > highest + 1e-12:
        raise OptionError(
            f"level={level:g} is more than {count:,} out-of-fold residuals can support. "
            f"Use level={np.floor(highest * 1000) / 1000:g} or less."
        )
    return np.array(
        [np.interp(level, np.append(0, LEVELS), np.append(0, row)) for row in quantiles]
    )
