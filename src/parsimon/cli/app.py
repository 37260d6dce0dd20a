"""The commands and their help. Each checks what it can before it reads any data."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from parsimon.cli import options as shared
from parsimon.cli.declaring import HELP_FLAGS, Command, Group, grouped
from parsimon.cli.destinations import check_outputs
from parsimon.errors import OptionError

if TYPE_CHECKING:
    from parsimon.cli.inputs import Training
    from parsimon.methods.base import Method

app = typer.Typer(
    cls=Group,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": HELP_FLAGS},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"parsimon {version('parsimon')}")
        raise typer.Exit


@app.callback(
    epilog="""
    parsimon describe hitters.csv
    parsimon compare hitters.csv Salary
    parsimon fit hitters.csv Salary --method lasso --save model.json
    parsimon predict model.json new.csv --interval 0.95
    parsimon fit --help
    """
)
def parsimon(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    """Choose a linear model from a table."""


@app.command(
    cls=Command,
    epilog="""
    parsimon describe hitters.csv
    parsimon describe survey.xlsx --sheet 2024 --na -999
    """,
)
@grouped
def describe(
    file: shared.File,
    *,
    as_json: shared.Json = False,
    columns: shared.Columns,
    reading: shared.Reading,
) -> None:
    """Show how a file is read, and what will cause trouble."""
    from parsimon.cli.describe import describe

    describe(file, reading, columns, as_json)


@app.command(
    cls=Command,
    epilog="""
    parsimon compare hitters.csv Salary
    parsimon compare hitters.csv 'log(Salary) ~ .' --report report.html
    parsimon compare train.csv y --methods lasso,pls --test test.csv
    """,
)
@grouped
def compare(
    context: typer.Context,
    file: shared.File,
    target: shared.Target,
    *,
    as_json: shared.Json = False,
    scheduler: shared.Scheduler = None,
    comparing: shared.Comparing,
    files: shared.Files,
    columns: shared.Columns,
    roles: shared.Roles,
    fitting: shared.Fitting,
    reading: shared.Reading,
) -> None:
    """Find which method predicts best, on the same folds."""
    check_outputs([file, comparing.test], files.outputs)
    _check_folds(roles, fitting)
    from parsimon.cli.assess import compare
    from parsimon.cli.inputs import read_training
    from parsimon.cli.keeping import check_calibration
    from parsimon.cli.values import given_options

    check_calibration(files.calibrate, files.save, fitting.family)
    options = given_options(comparing, fitting)
    training = read_training(file, target, reading, columns, roles, _connect(context, scheduler))
    if training.folds is not None:
        options["cv"] = training.folds
    if comparing.test is not None:
        options["test"] = training.read_alike(comparing.test)
    compare(training, options, files, as_json, context.obj["command"])


@app.command(
    cls=Command,
    epilog="""
    parsimon fit hitters.csv Salary --select 1se --plot cv.png
    parsimon fit hitters.csv Salary --method best-subset --path
    parsimon fit loans.csv interest_rate --method backward --trace
    parsimon fit mtcars.csv 'log(mpg) ~ wt * hp' --method ols
    parsimon fit birthwt.csv low --family binomial --save model.json
    """,
)
@grouped
def fit(
    context: typer.Context,
    file: shared.File,
    target: shared.Target,
    *,
    method: shared.MethodName = "lasso",
    scheduler: shared.Scheduler = None,
    showing: shared.Showing,
    files: shared.Files,
    columns: shared.Columns,
    roles: shared.Roles,
    fitting: shared.Fitting,
    choosing: shared.Choosing,
    subsets: shared.Subsets,
    penalties: shared.Penalties,
    components: shared.Components,
    inferring: shared.Inferring,
    reading: shared.Reading,
) -> None:
    """Choose a model by one method, and print it."""
    check_outputs([file, showing.test], files.outputs)
    from parsimon.cli.fit import check_request, fit
    from parsimon.cli.keeping import check_calibration

    built = _method(method, roles, fitting, choosing, subsets, penalties, components)
    check_calibration(files.calibrate, files.save, fitting.family)
    check_request(built, showing, inferring, files)
    remote = _connect(context, scheduler)
    training = _training_for(built, file, target, reading, columns, roles, remote)
    fit(built, training, showing, inferring, files, context.obj["command"])


@app.command(
    cls=Command,
    epilog="""
    parsimon stability hitters.csv Salary
    parsimon stability hitters.csv Salary --method forward --plot terms.png
    """,
)
@grouped
def stability(
    file: shared.File,
    target: shared.Target,
    *,
    method: shared.MethodName = "lasso",
    as_json: shared.Json = False,
    plot: shared.Plot = None,
    resampling: shared.Resampling,
    columns: shared.Columns,
    roles: shared.Roles,
    fitting: shared.Fitting,
    choosing: shared.Choosing,
    subsets: shared.Subsets,
    penalties: shared.Penalties,
    reading: shared.Reading,
) -> None:
    """Show how often each term is selected in half the rows."""
    check_outputs([file], {"--plot": plot})
    from parsimon.cli.assess import stability
    from parsimon.cli.values import given_options

    built = _method(method, roles, fitting, choosing, subsets, penalties)
    options = given_options(resampling)
    training = _training_for(built, file, target, reading, columns, roles)
    stability(built, training, options, plot, as_json)


@app.command(
    cls=Command,
    epilog="""
    parsimon predict model.json new.csv
    parsimon predict model.json new.csv --carry id --interval 0.95 -o out.csv
    """,
)
@grouped
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A file that --save wrote.")],
    file: shared.File,
    *,
    predicting: shared.Predicting,
    reading: shared.Reading,
) -> None:
    """Predict each row of a file with a saved model."""
    check_outputs([model, file], {"--output": predicting.output})
    from parsimon.cli.predict import predict
    from parsimon.cli.values import given_options

    predict(model, file, predicting, given_options(reading))


def _connect(context: typer.Context, scheduler: str | None) -> bool:
    """Join a Dask cluster for the rest of the command, if one is named."""
    if scheduler is None:
        return False
    if find_spec("distributed") is None:
        raise OptionError("--scheduler needs Dask. Install parsimon with its extra, [dask].")
    from parsimon.streaming.cluster import connected

    context.with_resource(connected(scheduler))
    return True


def _check_folds(roles: shared.Roles, fitting: shared.Fitting) -> None:
    if roles.folds is not None and fitting.cv is not None:
        raise OptionError("--folds and --cv each set the folds. Give only one of them.")


def _method(name: str, roles: shared.Roles, fitting: shared.Fitting, *groups: Any) -> "Method":
    from parsimon.cli.values import build_method, given_options

    _check_folds(roles, fitting)
    return build_method(name, given_options(fitting, *groups), roles.folds)


def _training_for(method: "Method", *source: Any) -> "Training":
    """Read the table, and give the method what only the table can settle."""
    from parsimon.cli.inputs import read_training
    from parsimon.methods.base import SelectingMethod

    training = read_training(*source)
    method.formula = training.formula
    if training.folds is not None and isinstance(method, SelectingMethod):
        method.cv = training.folds
    return training
