"""Principal components regression: least squares on the directions of most variance in X.

Massy (1965). One decomposition gives the whole path. The components do not depend on y, so the
degrees of freedom are their number.
"""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats
from parsimon.methods.components.base import ComponentMethod
from parsimon.methods.components.components import Components
from parsimon.problem import Problem
from parsimon.problem.spectrum import spectrum
from parsimon.run import Run


@dataclass(eq=False, repr=False, kw_only=True)
class PCRMethod(ComponentMethod):
    name = "pcr"
    title = "Principal components regression"

    def first_count(self, problem: Problem) -> int:
        # Any component may matter to y, and more of them cost little beside the decomposition.
        return max(100, 1_000_000 // max(problem.p, 1))

    def extract(self, problem: Problem, stretch: Floats, count: int, run: Run) -> Components:
        whole = spectrum(problem, stretch)
        singular = np.sqrt(whole.values[:count])[:, None]
        directions = whole.leading(count)
        gains, rest = whole.projections[:count], whole.projections[count:]
        rest = whole.rest + np.sum(rest**2, axis=0)
        return Components(directions, directions / singular, directions * singular, gains, rest)
