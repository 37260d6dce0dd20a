"""What `fit` prints beyond a model's summary: its path, its test error, and all of it as JSON."""

import math
from typing import Any

import numpy as np
import pandas as pd

from parsimon.data.inputs import as_table
from parsimon.data.targets import read_weights
from parsimon.errors import DataError, counted, listing
from parsimon.families import GAUSSIAN
from parsimon.model import Model
from parsimon.report.account import Summary
from parsimon.report.text import Table, number

_MOST_LISTED = 30


def error_on(model: Model, frame: pd.DataFrame, weights: str | None) -> dict[str, Any]:
    """How the model predicts the complete rows of another table."""
    family, encoding = model.family, model.encoding
    observed, eta = encoding.transform_response(frame), model.linear_predictor(frame)
    shares = np.ones(len(frame)) if weights is None else read_weights(weights, as_table(frame))
    known = ~np.isnan(observed + eta).any(axis=1) & (shares > 0)
    if not known.any():
        raise DataError("No row of the --test table has the response and every column needed.")
    observed, shares = observed[known], shares[known] / shares[known].sum()
    loss = float((family.deviance(observed.T, eta[known].T) @ shares).mean())  # Rows come last.
    result = {"rows": int(known.sum()), "rows_left_out": int((~known).sum())}
    if family is not GAUSSIAN:
        return result | {"name": family.error_name, "error": loss}
    spread = float((shares @ (observed - shares @ observed) ** 2).mean())
    r2 = 1 - loss / spread if spread else math.nan
    return result | {"name": "root mean squared error", "error": math.sqrt(loss), "r2": r2}


def error_text(tested: dict[str, Any]) -> str:
    text = f"{tested['name']} {number(tested['error'])} on {counted(tested['rows'], 'row')}"
    if not math.isnan(tested.get("r2", math.nan)):
        text += f", R2 {tested['r2']:z.4f}"
    return text + (f" ({tested['rows_left_out']:,} left out)" if tested["rows_left_out"] else "")


def path_text(model: Model) -> str:
    """The columns of the path's table that matter most and fit a terminal."""
    table, grid = model.path.table, list(model.path.grid)
    judges = ["cv", "cv_se", "loo"] if {"cv", "loo"} & set(table) else ["cp", "bic", "adjr2", "aic"]
    wanted = [*grid, "size", "r2", str(model.rule), *judges, "proven"]
    shown = [name for name in dict.fromkeys(wanted) if name in table][:8]
    marks = ["*" * (point == model.point) for point in range(len(table))]
    cells = [[_cell(name, value) for value in table[name].tolist()] for name in shown]
    caption = "The path, with * at the chosen model. --json has every column."
    if model.family is GAUSSIAN and model.path.details.get("scoring") in ("deviance", "mse"):
        caption += " Here cv is the mean squared error, not its root."
    text = str(Table(["", *shown], list(zip(marks, *cells, strict=True)), caption))
    return f"{text}\n\n{_members(model)}" if "size" in grid else text


def _cell(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if name in ("r2", "adjr2"):
        return f"{value:z.4f}"
    return f"{value:.2f}" if name in ("aic", "aicc", "bic", "ebic") else number(value)


def _members(model: Model) -> Summary:
    path, names = model.path, model.encoding.layout.names
    facts = []
    for point, size in enumerate(path.grid["size"].tolist()):
        held = [names[j] for j in path.support[path.values[point].any(axis=0)]]
        facts.append((str(size), listing(held, _MOST_LISTED) or "none"))
    return Summary("The columns at each size", facts, [], [])


def model_record(model: Model) -> dict[str, Any]:
    encoding, table, frame = model.encoding, model.path.table, model.coef_table()
    responses = encoding.response_names
    parts = {name: frame[name] for name in responses} if len(responses) > 1 else {"": frame}
    estimates = {name: part["estimate"].to_dict() for name, part in parts.items()}
    points = table.to_dict("records")
    record = {
        "method": model.method,
        "formula": encoding.formula,
        "family": model.family.name,
        "responses": responses,
        "event": None if encoding.classes is None else encoding.classes[1],
        "rows": model.criteria.n,
        "columns": model.path.width,
        "coefficients": estimates.get("", estimates),
        "selected": model.selected,
        "size": len(model.columns),
        "select": model.rule,
        "tuning": model.tuning,
        "errors": {n: x for n, x in points[model.point].items() if n not in model.path.grid},
        "scoring": model.path.details.get("scoring"),
        "options": model.options,
        "point": model.point,
        "path": points,
    }
    if model.classical is not None:
        tests = {
            name: dict(zip(p.index, p.to_dict("records"), strict=True)) for name, p in parts.items()
        }
        record["coefficient_table"] = tests.get("", tests)
    return record
