"""The library's messages, reworded for someone who types flags."""

import re
import shlex
import sys
from dataclasses import fields

from parsimon.errors import OptionError, counted

_QUOTED = r"""'[^']*'|"[^"]*\""""
_VALUE = rf"{_QUOTED}|\[[^\]]*\]|\{{[^}}]*\}}|[\w+-]+(?:\.[\w+-]+)*"
_BOTH_SPELLINGS = re.compile(rf"\b\w+=(?:{_VALUE}) \((--[\w-]+ (?:{_QUOTED}|[^\s)]+))\)")
_BOTH_NAMES = re.compile(r"\b\w+ \((--[\w-]+)\)")
_ROW_COUNT = re.compile(r"\bn_samples=([0-9]+(?:,[0-9]{3})*)")
_PHRASES = {
    "coef_table_ and --json have": "--json has",
    "Call calibrate(data) first (--calibrate when fitting on the command line)": (
        "Fit and save it again with --calibrate"
    ),
    "path_.table": "--path",
    "Use None for all": "Leave it out for all",
    "cv has a missing fold label": "--folds has a missing label",
    "--direction forward": "--method forward",
    "--direction both": "--method stepwise",
    "a plain GLM": "--method ols",
    "infer()": "--infer",
    "Use stability ": "Use parsimon stability ",
    "use compare,": "use parsimon compare,",
    "pass --": "give --",
    "Pass --": "Give --",
}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def explained(message: Exception | str) -> str:
    """`missing="impute"` becomes `--missing impute`, and so on. Quoted names are left alone."""
    from parsimon.cli.options import METHOD_GROUPS, Comparing, Inferring, Resampling

    groups = (*METHOD_GROUPS, Comparing, Inferring, Resampling)
    options = [field.name for group in groups for field in fields(group)]
    valued = "|".join([*options, "kind"])
    # Bare, only an underscore tells an option from a word; in a note it may be a column's name.
    is_about_options = isinstance(message, OptionError)
    bare = "|".join(name for name in options if "_" in name) if is_about_options else "(?!)"
    pattern = rf"(?<!\w)(?:{_QUOTED})|(?<![\w.\[-])(?:({valued})=({_VALUE})|({bare})\b)"
    text = _BOTH_SPELLINGS.sub(r"\1", str(message))
    text = re.sub(pattern, _respelt, _BOTH_NAMES.sub(r"\1", text) if is_about_options else text)
    text = _ROW_COUNT.sub(lambda match: counted(int(match[1].replace(",", "")), "row"), text)
    for phrase, replacement in _PHRASES.items():
        text = text.replace(phrase, replacement)
    return text


def _respelt(match: re.Match[str]) -> str:
    option, value, bare = match.groups()
    if option is None:
        return flag(bare) if bare else match[0]
    if value in ("True", "False"):
        return flag(option if value == "True" else f"no_{option.removeprefix('fit_')}")
    word = ",".join(part.strip(" '\"") for part in value.strip("[]").split(","))
    return f"{flag(option)} {shlex.quote(word)}"


def tell(text: str, label: str = "") -> None:
    """Say something on standard error: wrapped for a terminal, and on one line for a log."""
    from parsimon.report.text import paragraph, printable

    if sys.stderr is not None:
        shown = paragraph(text, label, "  ") if sys.stderr.isatty() else label + printable(text)
        print(shown, file=sys.stderr, flush=True)
