"""The duality gap of the group elastic net with limits, from each point's gradient.

The dual point is the residual, rescaled until it is feasible. The ridge part counts as extra rows
of data, except on a column that has no other penalty.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.active_set import L1, L2, LOWER, UPPER
from parsimon.kernels.compiler import kernel


@kernel
def duality_gaps(
    penalty: Floats,
    blocks: Integers,
    lams: Floats,
    coefs: Floats,
    gradients: Floats,
    rss: Floats,
    out: Floats,
) -> None:
    for point in range(len(lams)):
        lam, coef, gradient = lams[point], coefs[point], gradients[point]
        shrink, squares, gap = 1.0, rss[point], 0.0
        for stage in range(2):  # The first finds the rescaling, and the second adds up.
            for block in range(len(blocks) - 1):
                first, pull, size, along, length = blocks[block], 0.0, 0.0, 0.0, 0.0
                price, ridge = lam * penalty[L1, first], lam * penalty[L2, first]
                for j in range(first, blocks[block + 1]):
                    pull = gradient[j] - ridge * coef[j]
                    size, along = size + coef[j] * coef[j], along + pull * coef[j]
                    length += pull * pull
                limit = penalty[UPPER, first] if pull > 0 else -penalty[LOWER, first]
                length = np.sqrt(length)
                if stage == 0:
                    squares += ridge * size
                    if limit == np.inf and 0 < price < shrink * length:
                        shrink = price / length
                elif limit == np.inf and price == 0 < ridge:
                    gap += (shrink * length) ** 2 / (2 * ridge)
                else:
                    gap += price * np.sqrt(size) - shrink * along
                    gap += 0.0 if limit == np.inf else limit * max(shrink * length - price, 0.0)
        out[point] = abs(gap + (1 - shrink) ** 2 * squares / 2)
