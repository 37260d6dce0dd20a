"""Saving a model so that `predict --interval` works on it."""

from dataclasses import replace

from parsimon.cli.inputs import Training
from parsimon.cli.messages import tell
from parsimon.errors import OptionError, ParsimonError
from parsimon.families import GAUSSIAN
from parsimon.methods.base import Method
from parsimon.model import Model
from parsimon.storage import save_model

LONG_SEARCH_COLUMNS = 40
"""With more columns, repeating a best subset search in every fold can take the whole time limit."""


def check_calibration(calibrate: bool | None, save: str | None, family: str | None) -> None:
    if calibrate is not None and save is None:
        raise OptionError("--calibrate is for the intervals of a saved model. Add --save FILE.")
    if calibrate and family not in (None, GAUSSIAN.name):
        raise OptionError(f"A {family} response has no prediction interval. Leave out --calibrate.")


def with_intervals(method: Method, model: Model, training: Training, asked: bool | None) -> Model:
    """Calibrate a model that needs it: if `asked`, or by default unless that would take long."""
    has_them = {"factor", "residual_quantiles", "calibrated_point"} & model.path.details.keys()
    if asked is False or has_them or model.family is not GAUSSIAN:
        return model
    if not asked and model.method == "best-subset" and model.path.width > LONG_SEARCH_COLUMNS:
        return _noted(model, "that means repeating the search. Add --calibrate to do so.")
    from parsimon.assess.calibration import calibrate

    try:
        return calibrate(method, model, training.data, None, training.weights, training.groups)
    except ParsimonError as error:
        if asked:
            raise
        return _noted(model, f"it could not be cross-validated. {error}")


def _noted(model: Model, reason: str) -> Model:
    note = f"The saved model has no prediction intervals: {reason}"
    return replace(model, notes=(*model.notes, note))


def keep(model: Model, path: str) -> None:
    save_model(model, path)
    tell(f"Wrote {path}.")
