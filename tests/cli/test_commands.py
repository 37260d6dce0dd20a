"""The other commands, and what all have in common: help, files, messages and exit codes."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import parsimon
from parsimon.cli.messages import explained
from parsimon.cli.options import PLOT_KINDS
from parsimon.errors import OptionError
from tests.support import EXAMPLES, table

CARS = EXAMPLES / "mtcars.csv"
COMMANDS = ["describe", "compare", "fit", "stability", "predict"]


def test_describe(cli):
    assert cli("describe", CARS).out.startswith("32 rows")
    columns = cli("describe", CARS, "--drop", "mpg", "--json").json["columns"]
    assert (columns[0]["name"], columns[0]["median"]) == ("cyl", 6)


def test_compare_is_the_librarys_and_saves_the_best(cli):
    arguments = "compare", CARS, "mpg", "--methods", "forward,ridge", "--cv", 4
    result = cli(*arguments, "--json", "--save", "best.json").json
    expected = parsimon.compare("mpg ~ .", table("mtcars.csv"), methods=["forward", "ridge"], cv=4)
    assert [row["error"] for row in result["methods"]] == pytest.approx(expected.table["error"])
    assert parsimon.load("best.json").coef_ == pytest.approx(expected.best.coef_)
    assert len(cli("predict", "best.json", CARS, "--interval", 0.9).rows) == 32
    assert max(map(len, cli(*arguments).out.splitlines())) <= 80


def test_compare_on_a_test_file(cli):
    credit = table("credit.csv")
    credit[:300].assign(memo="a").to_csv("train.csv", index=False)
    credit[300:].assign(Region=credit["Region"].str.upper()).to_csv("test.csv", index=False)
    arguments = "--methods", "ridge", "--drop", "memo", "--test", "test.csv", "--json"
    result = cli("compare", "train.csv", "Balance", *arguments).json
    expected = parsimon.compare("Balance ~ .", credit[:300], methods=["ridge"], test=credit[300:])
    assert [row["error"] for row in result["methods"]] == pytest.approx(expected.table["error"])


def test_stability_is_the_librarys(cli):
    result = cli("stability", CARS, "mpg", "-m", "forward", "--pairs", 5, "--json").json
    selector = parsimon.Stepwise("mpg ~ .", direction="forward")
    expected = parsimon.stability(selector, table("mtcars.csv"), pairs=5)
    assert result["frequency"] == expected.frequency.to_dict()


@pytest.mark.parametrize(
    "arguments",
    [
        "fit -m pls --report page.html",
        "compare --methods ridge --cv 3 --report page.html",
        "stability --pairs 3",
    ],
)
def test_plots_and_pages_are_written(cli, arguments):
    command, *options = arguments.split()
    assert cli(command, CARS, "mpg ~ wt + hp", *options, "--plot", "plot.svg").code == 0
    assert "<svg" in Path("plot.svg").read_text(encoding="utf-8")
    assert Path("page.html").exists() == ("--report" in options)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_and_fits_a_terminal(cli, command):
    result = cli(*command.split(), "--help")
    assert ("Predicting:" in result.out) == (command == "predict")
    if command:
        assert cli(command, "file.csv", "-h").out == result.out
    assert f"Examples:\n  parsimon {command}" in result.out
    assert max(map(len, result.out.splitlines())) <= 80


def test_help_lists_every_kind_of_plot():
    from parsimon.report.plots.kinds import KINDS

    assert set(PLOT_KINDS) == set(KINDS)


def test_version(cli):
    assert cli("--version").out == f"parsimon {version('parsimon')}\n"


def test_usage_errors_point_to_the_help(cli):
    cli("fit", CARS).fails(2, "TARGET", "parsimon fit --help")
    cli("fot").fails(2, "'fit'")


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_never_overwritten(cli, link):
    shutil.copy(CARS, "data.csv")
    if link:
        link("data.csv", "other.csv")
    output = "other.csv" if link else "./data.csv"
    cli("fit", "data.csv", "mpg", "--save", output).fails(2, "overwrite the input")
    cli("fit", CARS, "mpg", "--test", "data.csv", "--report", output).fails(2, "overwrite")
    cli("predict", "data.csv", CARS, "--output", output).fails(2, "overwrite")
    assert Path("data.csv").read_bytes() == CARS.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--save a --report ./a", "the file of --report"),
        ("--save nowhere/a.json", "no folder"),
        ("--save .", "it is a folder"),
        ("--plot a.doc", ".png"),
        ("--plot a.png --kind paht", "--kind paht"),
    ],
)
def test_outputs_are_checked_before_the_file_is_read(cli, arguments, words):
    cli("fit", "absent.csv", "mpg", *arguments.split()).fails(2, words)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ('Use missing="impute".', "Use --missing impute."),
        ("with lam=0.5, or full_path=True.", "with --lam 0.5, or --full-path."),
        ("fit_intercept=False", "--no-intercept"),
        ("With n_samples=1,200, stop.", "With 1,200 rows, stop."),
        ("Raise max_size.", "Raise --max-size."),
        ("keep=['a', 'b']", "--keep a,b"),
        ("""leave it out with drop=["a b"] (--drop 'a b').""", "leave it out with --drop 'a b'."),
        ("The model's column 'size=3' or 'max_size'", "The model's column 'size=3' or 'max_size'"),
    ],
)
def test_options_are_respelt_as_flags(python, flags):
    assert explained(OptionError(python)) == flags


@pytest.mark.parametrize(
    ("failure", "code", "words"),
    [(KeyboardInterrupt, 130, "Interrupted"), (MemoryError, 1, "memory"), (KeyError, 70, "DEBUG")],
)
def test_no_failure_shows_a_traceback(cli, monkeypatch, failure, code, words):
    def fail(*_):
        raise failure

    monkeypatch.delenv("PARSIMON_DEBUG")
    monkeypatch.setattr("parsimon.fitting.fit", fail)
    result = cli("fit", CARS, "mpg")
    assert (result.code, result.err.count("\n")) == (code, 1)
    assert words in result.err


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "parsimon", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_nothing_heavy_is_imported_without_need():
    assert not imported_by("fit", "--help") & {"numpy", "pandas", "rich", "pydantic"}
    assert not imported_by("fit", CARS, "mpg") & {"sklearn", "matplotlib", "scipy.stats", "jinja2"}


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "parsimon", "describe", str(CARS)]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")
