"""`parsimon fit`."""

from dataclasses import replace

from parsimon import fitting
from parsimon.cli.inputs import Training
from parsimon.cli.printing import print_json, reworded
from parsimon.methods.base import Method
from parsimon.report.summary import summarize


def fit(method: Method, training: Training, as_json: bool) -> None:
    method.formula = training.formula
    model = fitting.fit(method, training.frame, None, training.weights, training.groups)
    model = replace(model, notes=(*training.notes, *model.notes))
    if as_json:
        print_json({"coefficients": model.coef_table()["estimate"].to_dict()})
    else:
        print(reworded(summarize(model)))
