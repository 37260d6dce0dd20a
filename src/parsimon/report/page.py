"""The HTML report: one self-contained page."""

import os
from typing import Any

from parsimon.assess.results import Comparison
from parsimon.model import Model
from parsimon.outputs import replacing
from parsimon.report.summary import summarize


def write_model_page(
    model: Model,
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    y: Any = None,
    command: str | None = None,
) -> None:
    """Write the report of one fit."""
    with replacing(path) as scratch:
        scratch.write_text(summarize(model)._repr_html_(), encoding="utf-8")


def write_comparison_page(
    result: Comparison, path: str | os.PathLike[str], *, command: str | None = None
) -> None:
    """Write the report of a comparison."""
    write_model_page(result.model, path, command=command)
