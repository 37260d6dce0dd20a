"""The account of one fitted model."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from parsimon.data.coders import Levels
from parsimon.data.columns import level_label
from parsimon.data.variables import label
from parsimon.errors import counted, listing
from parsimon.families import GAUSSIAN
from parsimon.model import Model
from parsimon.report.account import Summary
from parsimon.report.headings import heading
from parsimon.report.text import Table, number, p_value

MOST_COEFFICIENTS = 40
RULE_NAMES = {
    "cp": "Cp",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "bic_islr": "the textbook's BIC",
    "ebic": "extended BIC",
    "adjr2": "adjusted R2",
    "gcv": "generalized cross-validation",
    "loo": "leave-one-out cross-validation",
    "pvalue": "p-values to enter and remove",
}
SCORE_NAMES = {
    "mae": "mean absolute error",
    "misclassification": "misclassification rate",
    "auc": "AUC",
    "mse": "mean squared error",
}
Fact = tuple[str, str]


def summarize(model: Model) -> Summary:
    encoding = model.encoding
    formula = encoding.formula or f"{' + '.join(encoding.response_names)} ~ ."
    facts = [*_data_facts(model), *_choice_facts(model), *_error_facts(model), *_fit_facts(model)]
    notes = [*model.notes, *_cautions(model)]
    title = heading(model.title, model.family, formula)
    return Summary(title, facts, _coefficient_tables(model), notes)


def is_crowded(model: Model) -> bool:
    """Whether there are so many candidates for the rows that training fit says nothing."""
    return model.classical is None and model.criteria.candidates > model.criteria.n / 2


def _data_facts(model: Model) -> Iterator[Fact]:
    columns = counted(len(model.encoding.layout.names), "column")
    yield "Data", f"{counted(model.criteria.n, 'row')}, {columns}"
    if (classes := model.encoding.classes) is not None:
        other, event = map(level_label, classes)
        yield "Event", f"{model.encoding.response_names[0]} = {event} (against {other})"
    if references := _reference_levels(model):
        yield "Reference", listing(references)


def _reference_levels(model: Model) -> list[str]:
    """What the dummy columns of the model are measured against."""
    encoding = model.encoding
    shown = "".join(f":{encoding.layout.names[j]}" for j in model.columns)
    return [
        f"{label(variable)} = {coder.levels[0]}"
        for variable, coder in encoding.design.coders.items()
        if isinstance(coder, Levels) and f":{label(variable)}[T." in shown
    ]


def _choice_facts(model: Model) -> Iterator[Fact]:
    if model.classical is not None:
        return
    tuning = [
        f"{name} = {value if isinstance(value, int) else number(value)}"
        for name, value in model.tuning.items()
        if name not in ("size", "rank", "n_components")
    ]
    size = f"{len(model.columns):,} of {counted(model.path.width, 'column')}"
    if "n_components" in model.tuning:
        size = counted(model.tuning["n_components"], "component")
    elif "lam" in model.tuning and not math.isnan(df := model.path.df_at(model.point)):
        size += "" if df == len(model.columns) else f" ({number(df, 3)} degrees of freedom)"
    yield "Model", ", ".join([size, *tuning])
    if "lam_factors" in model.path.details:
        yield "Penalties", _penalties_text(model)
    if model.rule is not None:
        yield "Chosen by", _rule_text(model)
    if "proven" in model.path.measures:
        proven = model.path.measures["proven"][model.point]
        yield "Search", "proven the best of its size" if proven else "the best found, not proven"


def _penalties_text(model: Model) -> str:
    penalties = model.tuning["lam"] * model.path.details["lam_factors"]
    pairs = zip(penalties, model.encoding.response_names, strict=True)
    each = listing([f"{number(penalty)} for {name}" for penalty, name in pairs])
    return f"all responses are shrunk alike; fitted alone, that takes lam = {each}"


def _rule_text(model: Model) -> str:
    rule, path = str(model.rule), model.path
    if rule in ("cv", "1se"):
        folds = path.details["folds"]
        text = f"{folds}-fold cross-validation" if folds > 1 else "a validation set"
        return text + (", simplest within one standard error" if rule == "1se" else "")
    if rule in model.criteria.names:
        value = model.criteria.value(rule, path.rss[model.point], path.df_at(model.point))
        shown = f"{value:.2f}" if rule in ("aic", "aicc", "bic", "ebic") else number(float(value))
        return f"{RULE_NAMES[rule]} = {shown}"
    return RULE_NAMES[rule]


def _error_facts(model: Model) -> Iterator[Fact]:
    measures, details = model.path.measures, model.path.details
    if "cv" not in measures and "loo" not in measures:
        if is_crowded(model):
            yield "CV error", "not measured; use compare, or select='cv', to learn how it predicts"
        return
    loss = measures["cv" if "cv" in measures else "loo"][model.point]
    spread = measures["cv_se"][model.point] if "cv_se" in measures else math.nan
    scoring = details.get("scoring", "deviance")
    name = SCORE_NAMES.get(scoring, model.family.error_name)
    if model.family is GAUSSIAN and scoring in ("deviance", "mse"):
        name, loss = "root mean squared error", math.sqrt(loss)
        spread = spread / (2 * loss) if loss else 0.0
    spread_text = "" if math.isnan(spread) else f" (standard error {number(spread, 2)})"
    yield "CV error", f"{name} {number(loss)}{spread_text}"


def _fit_facts(model: Model) -> Iterator[Fact]:
    path, criteria, classical = model.path, model.criteria, model.classical
    rss = path.rss[model.point]
    if is_crowded(model):
        return
    if model.family is not GAUSSIAN:
        text = f"deviance {number(rss, 5)}, against {number(criteria.tss, 5)} with no predictors"
        if classical is not None:
            text += f"; AIC {criteria.value('aic', rss, path.df_at(0)):.2f}"
        yield "Training fit", text
    elif classical is None or path.responses > 1 or classical.residual_df < 1 or not criteria.tss:
        yield "Training fit", f"R2 {path.r2(rss):.4f}"
    else:
        df, left = len(model.columns), classical.residual_df
        yield "Fit", f"R2 {path.r2(rss):.4f}, adjusted {criteria.value('adjr2', rss, df):.4f}"
        yield "Residuals", f"standard error {number(classical.sigma[0])} on {left:,} df"
        if df:
            (statistic,), (chance,) = classical.f_test()
            shown = p_value(chance)
            relation = f"< {shown[1:]}" if shown.startswith("<") else f"= {shown}"
            yield "F test", f"{number(statistic)} on {df:,} and {left:,} df, p {relation}"


def _cautions(model: Model) -> Iterator[str]:
    if is_crowded(model) and 0 < len(model.columns) < model.criteria.candidates:
        yield (
            "With this many columns for the rows, the selected set is one of many that predict "
            "about as well. Use stability to see which terms keep coming back."
        )
    if model.classical is not None and model.encoding.intercept:
        names = model.encoding.layout.names
        inflated = [names[j] for j in model.columns[model.path.details["inflation"] > 10]]
        if inflated:
            yield (
                "Variance inflation is above 10, so these estimates are hard to tell apart from "
                f"other columns': {listing(inflated)}."
            )


def _coefficient_tables(model: Model) -> list[Table]:
    frame, responses = model.coef_table(), model.encoding.response_names
    if model.classical is not None and len(responses) == 1:
        return [coefficient_table(frame[int(not model.encoding.intercept) :])]
    if model.classical is not None:
        rows = slice(int(not model.encoding.intercept), None)
        return [coefficient_table(frame[name][rows], name) for name in responses]
    columns, caption = model.columns, ""
    if len(columns) > MOST_COEFFICIENTS:
        effect = np.abs(model.standardized_coef[:, columns]).max(axis=0)
        columns = columns[np.argsort(-effect, kind="stable")[:MOST_COEFFICIENTS]]
        caption = (
            f"The {MOST_COEFFICIENTS} largest of {len(model.columns):,} by standardized effect, "
            "shown in their own units; coef_table_ and --json have them all."
        )
    frame = frame.iloc[np.append(np.zeros(int(model.encoding.intercept), np.int64), columns + 1)]
    if len(responses) > 1:
        frame = frame.xs("estimate", axis=1, level=1)
    return [coefficient_table(frame, caption)]


_HEADINGS = {
    "estimate": "Estimate",
    "std_error": "Std. error",
    "statistic": "Statistic",
    "p_value": "p",
    "conf_low": "2.5%",
    "conf_high": "97.5%",
    "odds_ratio": "Odds ratio",
    "rate_ratio": "Rate ratio",
}


def coefficient_table(frame: Any, caption: str = "") -> Table:
    """A frame like `coef_table_` as text cells. Ratios take the statistic's place, for room."""
    if {"odds_ratio", "rate_ratio"} & set(frame):
        frame = frame.drop(columns="statistic", errors="ignore")
    formats: dict[str, Any] = {"p_value": p_value, "statistic": lambda value: number(value, 3)}
    cells = [map(formats.get(name, number), frame[name].tolist()) for name in frame]
    header = ["", *(_HEADINGS.get(name, name) for name in frame)]
    return Table(header, list(zip(frame.index, *cells, strict=True)), caption)
