"""From held-out losses to a table, a choice and a few plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parsimon.arrays import Floats
from parsimon.assess.entrants import plain_label
from parsimon.assess.ranking import Evidence
from parsimon.assess.results import Standing
from parsimon.errors import listing
from parsimon.families import GAUSSIAN, Family
from parsimon.lazy import lazy

AS_SIMPLE = 1.05
"""Mean sizes this near to one another say nothing about which method is simpler."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """Of the methods that ran, the null model first."""

    labels: Sequence[str]
    sizes: Floats
    seconds: Floats
    evidence: Evidence
    family: Family

    @lazy
    def beaten_by(self) -> list[list[int]]:
        """For each method, those that clearly beat it, the lowest error first."""
        order = np.argsort(self.evidence.loss, kind="stable")
        return [order[self.evidence.beaten_by(j)[order]].tolist() for j in range(len(order))]

    def _lowest_of(self, methods: Sequence[int]) -> int:
        loss = self.evidence.loss[list(methods)]
        tied = np.array(methods)[loss <= loss.min() + self.evidence.tie]
        return int(tied[np.argmin(self.sizes[tied])])

    @lazy
    def lowest(self) -> int:
        return self._lowest_of(range(len(self.labels)))

    @lazy
    def best(self) -> int:
        if not self.beaten_by[0]:
            return 0
        # An erratic method is never clearly worse, as its own errors widen the test. So it must
        # also come within one standard error of the lowest, which it has no part in.
        loss, lowest = self.evidence.loss, self.lowest
        close = (
            loss <= min(loss[lowest] + self.evidence.loss_se[lowest], loss[0]) + self.evidence.tie
        )
        fit = [j for j, rivals in enumerate(self.beaten_by) if close[j] and not rivals]
        return self._lowest_of(
            [j for j in fit if self.sizes[j] <= AS_SIMPLE * self.sizes[fit].min()]
        )

    def standings(self) -> list[Standing]:
        evidence, lowest = self.evidence, self.lowest
        loss, loss_se, paired_se = evidence.loss, evidence.loss_se, evidence.difference_se(lowest)
        error = loss
        if self.family is GAUSSIAN:  # a - b = (a^2 - b^2) / (a + b) carries the errors to roots.
            error = np.sqrt(loss)
            loss_se, paired_se = (
                _ratio(loss_se, 2 * error),
                _ratio(paired_se, error + error[lowest]),
            )
        r2 = _ratio(loss[0] - loss, np.full(len(loss), loss[0]))
        difference = np.where(loss > loss[lowest] + evidence.tie, error - error[lowest], 0.0)
        numbers = np.array([error, loss_se, r2, self.sizes, difference, paired_se, self.seconds])
        return [
            replace(Standing(label, *numbers[:, j].tolist()), clearly_worse=bool(self.beaten_by[j]))
            for j, label in enumerate(self.labels)
        ]

    def verdict(self) -> str:
        labels, best, lowest = self.labels, self.labels[self.best], self.labels[self.lowest]
        if len(labels) == 1:
            return "No method could run, so there is only the null model."
        if not self.beaten_by[0]:
            text = "Nothing clearly beats the mean, so the choice is the null model."
            if self.lowest == 0:
                return text
            return f"{text} The lower error of {lowest} could be chance; more rows would tell."
        if self.best == self.lowest:
            choice = f"Use {best}: it has the lowest error, and no simpler method does as well."
        else:
            choice = (
                f"Use {best}: it is the simplest method that is within one standard error of the "
                f"best, and not clearly worse. The lowest error is that of {lowest}."
            )
        return " ".join([choice, "The predictors clearly beat the mean.", *self._on_plain_fit()])

    def _on_plain_fit(self) -> list[str]:
        label = plain_label(self.family.name)
        if label not in self.labels or len(self.labels) == 2:
            return []
        name = "OLS" if self.family is GAUSSIAN else "the plain GLM"
        rivals = [self.labels[j] for j in self.beaten_by[self.labels.index(label)]]
        if not rivals:
            return [f"No method clearly beats {name}."]
        return [f"Clearly better than {name}: {listing(rivals)}."]


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
