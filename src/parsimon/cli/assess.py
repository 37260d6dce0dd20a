"""`parsimon compare` and `parsimon stability`."""

from dataclasses import replace
from typing import Any

from parsimon.cli.inputs import Training
from parsimon.cli.keeping import keep, with_intervals
from parsimon.cli.messages import explained, tell
from parsimon.cli.options import Files
from parsimon.cli.printing import print_json, reworded
from parsimon.methods import method_class
from parsimon.methods.base import Method
from parsimon.report.assessments import summarize_comparison, summarize_stability


def compare(
    training: Training, options: dict[str, Any], files: Files, as_json: bool, command: str
) -> None:
    from parsimon.assess import comparison

    result = comparison.compare(training.formula, training.data, **training.roles, **options)
    result = replace(result, notes=(*training.notes, *result.notes))
    if files.plot is not None:
        from parsimon.report.plots import detached_axes, plot_comparison, save_plot

        save_plot(plot_comparison(result, ax=detached_axes()), files.plot)
        tell(f"Wrote {files.plot}.")
    if files.save is not None:
        model = result.model
        settings = {n: x for n, x in model.options.items() if (n, x) != ("cv", "custom")}
        if training.folds is not None and "cv" in model.options:
            settings["cv"] = training.folds
        best = method_class(model.method)(**settings)
        keep(with_intervals(best, model, training, files.calibrate), files.save)
    if files.report is not None:
        from parsimon.report.page import write_comparison_page

        page = replace(result, notes=tuple(map(explained, result.notes)))
        write_comparison_page(page, files.report, command=command)
        tell(f"Wrote {files.report}.")
    if as_json:
        print_json(result.to_dict())
    else:
        print(reworded(summarize_comparison(result)))


def stability(
    method: Method, training: Training, options: dict[str, Any], plot: str | None, as_json: bool
) -> None:
    from parsimon.assess.stability import stability

    result = stability(method, training.data, **training.roles, **options)
    result = replace(result, notes=(*training.notes, *result.notes))
    if plot is not None:
        from parsimon.report.plots import detached_axes, plot_stability, save_plot

        save_plot(plot_stability(result, ax=detached_axes()), plot)
        tell(f"Wrote {plot}.")
    if as_json:
        print_json(result.to_dict())
    else:
        print(reworded(summarize_stability(result)))
