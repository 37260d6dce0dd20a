"""`parsimon fit`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from parsimon import fitting
from parsimon.cli import accounts
from parsimon.cli.inputs import Training
from parsimon.cli.keeping import keep, with_intervals
from parsimon.cli.messages import explained, tell
from parsimon.cli.options import PLOT_KINDS, Files, Inferring, Showing
from parsimon.cli.printing import print_json, reworded
from parsimon.errors import OptionError
from parsimon.methods.base import Method, check_choice
from parsimon.model import Model
from parsimon.report.summary import summarize
from parsimon.streaming.needs import reading_for

if TYPE_CHECKING:
    from parsimon.assess.results import Inference


def check_request(method: Method, showing: Showing, inferring: Inferring, files: Files) -> None:
    if showing.trace and method.name != "stepwise":
        raise OptionError("--trace is for --method forward, backward or stepwise.")
    if showing.kind is not None and files.plot is None:
        raise OptionError("--kind says what --plot draws. Add --plot FILE.")
    check_choice("kind", showing.kind, (None, *PLOT_KINDS))
    if not inferring.infer and _given(inferring):
        raise OptionError("--infer-method, --share and --level apply only with --infer. Add that.")
    if inferring.infer:
        from parsimon.assess.refitting import require_selector

        require_selector(method, "--infer")


def _given(inferring: Inferring) -> dict[str, Any]:
    options = {"method": inferring.infer_method, "share": inferring.share, "level": inferring.level}
    return {name: value for name, value in options.items() if value is not None}


def fit(
    method: Method,
    training: Training,
    showing: Showing,
    inferring: Inferring,
    files: Files,
    command: str,
) -> None:
    model = fitting.fit(method, training.data, None, training.weights, training.groups)
    model = replace(model, notes=(*training.notes, *model.notes))
    tested = None if showing.test is None else _tested(model, showing.test, training)
    inference = _inferred(method, training, inferring) if inferring.infer else None
    if files.save is not None:
        model = with_intervals(method, model, training, files.calibrate)
    _write(model, training, files, showing.kind, command)  # First: a closed pipe ends the run.
    if showing.as_json:
        print_json(_record(model, tested, inference, showing))
    else:
        print(*_texts(model, tested, inference, showing), sep="\n\n")


def _tested(model: Model, file: str, training: Training) -> dict[str, Any]:
    weights = [] if training.weights is None else [training.weights]
    frame = training.read_other(file, **reading_for(model, *weights, response=True))
    return accounts.error_on(model, frame, training.weights)


def _inferred(method: Method, training: Training, inferring: Inferring) -> "Inference":
    from parsimon.assess.inference import infer

    try:
        return infer(method, training.data, **training.roles, **_given(inferring))
    except OptionError as error:
        raise OptionError(str(error).replace("method=", "infer_method=")) from None


def _write(model: Model, training: Training, files: Files, kind: str | None, command: str) -> None:
    if files.plot is not None:
        from parsimon.report.plots import detached_axes, plot_model, save_plot

        save_plot(plot_model(model, kind, ax=detached_axes(), data=training.rows), files.plot)
        tell(f"Wrote {files.plot}.")
    if files.save is not None:
        keep(model, files.save)
    if files.report is not None:
        from parsimon.report.page import write_model_page

        model = replace(model, notes=tuple(map(explained, model.notes)))
        write_model_page(model, files.report, data=training.rows, command=command)
        tell(f"Wrote {files.report}.")


def _texts(
    model: Model, tested: dict[str, Any] | None, inference: "Inference | None", showing: Showing
) -> list[str]:
    texts = []
    if showing.trace:
        from parsimon.report.text import printable
        from parsimon.report.trace import Trace

        texts.append("\n".join(map(printable, str(Trace(model)).rstrip().split("\n"))))
    if showing.path:
        texts.append(accounts.path_text(model))
    facts = [] if tested is None else [("Test error", accounts.error_text(tested))]
    texts.append(reworded(summarize(model), facts))
    if inference is not None:
        from parsimon.report.assessments import summarize_inference

        unsaid = tuple(note for note in inference.notes if note not in model.notes)
        texts.append(reworded(summarize_inference(replace(inference, notes=unsaid))))
    return texts


def _record(
    model: Model, tested: dict[str, Any] | None, inference: "Inference | None", showing: Showing
) -> dict[str, Any]:
    record = accounts.model_record(model) | {"notes": summarize(model).notes}
    if tested is not None:
        record["test"] = tested
    if inference is not None:
        record["inference"] = inference.to_dict()
    if showing.trace:
        from parsimon.report.trace import Trace

        trace = Trace(model)
        record["trace"] = {n: getattr(trace, n) for n in ("criterion", "moves", "values", "sizes")}
    return record
