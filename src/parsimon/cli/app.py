"""The commands and their help."""

from typing import Annotated

import typer

from parsimon.cli import options as shared
from parsimon.cli.declaring import Command, Group, grouped, option

app = typer.Typer(
    cls=Group,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"parsimon {version('parsimon')}")
        raise typer.Exit


@app.callback(epilog="parsimon fit hitters.csv Salary")
def parsimon(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    """Choose a linear model from a table."""


@app.command(cls=Command, epilog="parsimon fit hitters.csv Salary")
@grouped
def fit(
    file: shared.File,
    target: shared.Target,
    *,
    method: shared.MethodName = "lasso",
    as_json: shared.Json = False,
    columns: shared.Columns,
    roles: shared.Roles,
    fitting: shared.Fitting,
    choosing: shared.Choosing,
    subsets: shared.Subsets,
    penalties: shared.Penalties,
    components: shared.Components,
    reading: shared.Reading,
) -> None:
    """Choose a model by one method, and print it."""
    from parsimon.cli.fit import fit
    from parsimon.cli.inputs import read_training
    from parsimon.cli.values import build_method, given_options

    built = build_method(method, given_options(fitting, choosing, subsets, penalties, components))
    fit(built, read_training(file, target, reading, columns, roles), as_json)
