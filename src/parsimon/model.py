"""A fitted model: an encoding, a path, and the chosen point. It holds no training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.classical import Classical, wald_columns
from parsimon.criteria import Criteria
from parsimon.data.encoding import Encoding
from parsimon.errors import OptionError, check_level
from parsimon.families import GAUSSIAN, Family
from parsimon.intervals import half_width
from parsimon.lazy import lazy
from parsimon.path import Path
from parsimon.selection.choice import choose

if TYPE_CHECKING:
    import pandas as pd

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    title: str
    options: dict[str, Any]
    encoding: Encoding
    family: Family
    path: Path
    point: int
    rule: str | None
    """How the point was chosen; None if the user's options fixed it."""
    notes: tuple[str, ...]

    @property
    def criteria(self) -> Criteria:
        assert self.path.criteria is not None
        return self.path.criteria

    @lazy
    def coef(self) -> Floats:
        """Responses by columns."""
        return self.path.coefficients(self.point)

    @property
    def standardized_coef(self) -> Floats:
        """The change in the response for one standard deviation of each column."""
        return self.coef * self.path.details["deviation"]

    @property
    def intercept(self) -> Floats:
        return self.path.intercepts[self.point]

    @lazy
    def columns(self) -> Integers:
        """The columns in the model."""
        if self.classical is not None:
            return self.path.support
        return self.path.support[self.path.values[self.point].any(axis=0)]

    @lazy
    def selected(self) -> list[str]:
        layout = self.encoding.layout
        return [layout.terms[term] for term in np.unique(layout.term_of[self.columns])]

    @property
    def tuning(self) -> dict[str, Any]:
        return {name: values[self.point].item() for name, values in self.path.grid.items()}

    @lazy
    def classical(self) -> Classical | None:
        """Classical inference, where it is valid."""
        if "factor" not in self.path.details:
            return None
        return Classical(self.path, self.family, self.criteria.n, self.encoding.intercept)

    def at(self, select: str | None = None, **pinned: Any) -> Model:
        """Another point of the path, by a rule, by tuning values, or by both."""
        if select is None and not pinned:
            raise OptionError("Say which point: at(select='1se'), at(size=5) or at(lam=...).")
        if select is not None and self.path.chosen is not None and "size" in self.path.grid:
            if select != self.rule:
                raise OptionError(
                    f"The search was steered by {self.rule!r} and did not visit every size. "
                    f"Fit again with select={select!r} or full_path=True."
                )
            if not pinned:
                return replace(self, point=self.path.chosen)
        point = choose(self.path, select or self._standing_rule, pinned)
        return replace(self, point=point, rule=select)

    @property
    def _standing_rule(self) -> str | None:
        """What settles the tuning values that `at` leaves open, also after an earlier `at`."""
        if self.path.chosen is not None:
            return None
        validated = "cv" if "cv" in self.path.measures else None
        return self.rule or self.options.get("select") or validated

    @lazy
    def _slopes(self) -> Floats:
        return np.ascontiguousarray(self.coef[:, self.columns].T)

    def linear_predictor(self, data: Any) -> Floats:
        """Rows by responses."""
        if self.encoding.passes_through(data) and len(data) > 50 and data.dtype == np.float64:
            # One product reads the rows once. Any value that is not finite shows in it.
            with np.errstate(invalid="ignore", over="ignore"):
                eta = data @ self.coef.T + self.intercept
            if np.isfinite(eta).all():
                return eta
        return self._linear(self.encoding.transform(data, self.columns), data)

    def _linear(self, matrix: Any, data: Any) -> Floats:
        eta = matrix @ self._slopes + self.intercept
        offset = self.encoding.transform_offset(data)
        return eta if offset is None else eta + offset[:, None]

    def predict(self, data: Any) -> Floats:
        """The expected response: rows by responses."""
        return self.family.mean(self.linear_predictor(data))

    def predict_interval(
        self, data: Any, level: float = 0.95, kind: str = "prediction", weights: Any = 1.0
    ) -> pd.DataFrame:
        """Limits for a new row's response or, with `kind="confidence"`, for its expectation."""
        import pandas as pd

        check_level(level)
        matrix = self.encoding.transform(data, self.columns)
        eta = self._linear(matrix, data)
        reach = self._reach(matrix, level, kind, np.asarray(weights, dtype=float).reshape(-1, 1))
        parts = {"prediction": eta, "lower": eta - reach, "upper": eta + reach}
        frames = {
            name: pd.DataFrame({key: self.family.mean(part[:, j]) for key, part in parts.items()})
            for j, name in enumerate(self.encoding.response_names)
        }
        frame = pd.concat(frames, axis=1) if len(frames) > 1 else next(iter(frames.values()))
        return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame

    def _reach(self, matrix: Any, level: float, kind: str, weights: Floats) -> Floats:
        if kind not in ("prediction", "confidence"):
            raise OptionError(f"kind={kind!r} is not known. Use 'prediction' or 'confidence'.")
        if not (weights > 0).all() or len(weights) not in (1, matrix.shape[0]):
            raise OptionError("The weights of new rows must be positive: one, or one for each row.")
        if kind == "prediction" and self.family is not GAUSSIAN:
            raise OptionError(
                f"A {self.family.name} response has no prediction interval. For limits on its "
                "expected value, use kind='confidence' with a plain GLM."
            )
        if (classical := self.classical) is not None:
            classical.require_residuals()
            dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
            variance = classical.leverage(dense)[:, None] + (kind == "prediction") / weights
            return classical.critical(level) * classical.sigma * np.sqrt(variance)
        if kind == "confidence":
            raise OptionError(
                "Confidence intervals are not valid after selection or shrinkage. "
                "Use kind='prediction', or infer() for the coefficients."
            )
        return self._out_of_fold_reach(level) / np.sqrt(weights)

    def _out_of_fold_reach(self, level: float) -> Floats:
        details = self.path.details
        if details.get("calibrated_point") == self.point:
            return half_width(details["calibrated_quantiles"], details["calibrated_count"], level)
        if "residual_quantiles" not in details:
            raise OptionError(
                "Intervals for this model come from out-of-fold residuals, and its fit ran no "
                "cross-validation. Call calibrate(data) first (--calibrate when fitting on the "
                "command line), or fit with select='cv'."
            )
        quantiles = details["residual_quantiles"][self.point]
        return half_width(quantiles, details["residual_count"], level)

    def coef_table(self, level: float = 0.95) -> pd.DataFrame:
        """Estimates and, where they are valid, their errors, tests and limits."""
        import pandas as pd

        tables = {
            name: self._coef_table(response, level)
            for response, name in enumerate(self.encoding.response_names)
        }
        return pd.concat(tables, axis=1) if len(tables) > 1 else next(iter(tables.values()))

    def _coef_table(self, response: int, level: float) -> pd.DataFrame:
        import pandas as pd

        classical, names = self.classical, self.encoding.layout.names
        shown = np.arange(len(names))
        if classical is not None:
            shown = np.union1d(self.columns, self.path.details["aliased"]).astype(np.int64)
        estimate = np.append(self.intercept[response], self.coef[response, shown])
        table = {"estimate": estimate}
        if classical is not None and classical.residual_df > 0:
            error = np.full(len(estimate), np.nan)
            rows = np.append(0, 1 + np.searchsorted(shown, self.columns))
            error[rows] = classical.standard_errors[response]
            table |= wald_columns(estimate, error, classical.freedom, level)
        if self.family.ratio_name is not None:
            table[self.family.ratio_name] = np.exp(np.minimum(estimate, 700))
        return pd.DataFrame(table, index=[INTERCEPT, *(names[j] for j in shown)])


def plain_options(options: dict[str, Any]) -> dict[str, Any]:
    """Options as JSON values. Folds given row by row are about the rows, and are not kept."""
    plain = {name: _plain(value) for name, value in options.items() if name != "cv"}
    if "cv" in options:
        cv = options["cv"]
        plain["cv"] = _plain(cv) if isinstance(cv, str | int | float | np.number) else "custom"
    return plain


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping) or hasattr(value, "items"):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    return [_plain(item) for item in value]
