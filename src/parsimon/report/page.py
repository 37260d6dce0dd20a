"""The HTML report: one self-contained page, with no scripts and nothing to fetch."""

import base64
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata, resources
from typing import Any

import jinja2
from matplotlib.axes import Axes

from parsimon.assess.results import Comparison
from parsimon.errors import counted, listing
from parsimon.model import Model
from parsimon.outputs import replacing
from parsimon.report.assessments import summarize_comparison
from parsimon.report.plots import detached_axes, kinds_for, plot_comparison
from parsimon.report.plots.canvas import DOTS_PER_INCH, styled
from parsimon.report.plots.coefficients import largest
from parsimon.report.plots.kinds import KINDS
from parsimon.report.reproduce import comparison_code, model_code
from parsimon.report.summary import Fact, summarize
from parsimon.report.text import printable

INCHES = (5.2, 4.5)
"""Two plots of this size fit side by side on paper, and one can still be read on a telephone."""
MOST_INPUTS = 40
_DATA_FACTS = ("Data", "Event")


@dataclass(frozen=True)
class Picture:
    source: str
    alt: str
    caption: str

    @classmethod
    def of(cls, ax: Axes, caption: str) -> "Picture":
        """SVG inside an `img`, where a browser runs nothing in it."""
        image = io.BytesIO()
        ax.figure.figure.savefig(image, format="svg", dpi=DOTS_PER_INCH, metadata={"Date": None})
        source = "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
        return cls(source, f"{' '.join(ax.get_title().split())}. {caption}", caption)


def write_model_page(
    model: Model,
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    y: Any = None,
    command: str | None = None,
) -> None:
    """Write the report of one fit. With `data` it shows fitted values and residuals too."""
    summary = summarize(model)
    _write(
        path,
        title=f"{model.title} for {listing(model.encoding.response_names)}",
        finding=" ".join(_finding(model)),
        headline=[fact for fact in summary.facts if fact[0] in ("Chosen by", "CV error", "Fit")],
        data=_data_facts(model, summary.facts),
        model_heading="Model",
        model=[fact for fact in summary.facts if fact[0] not in _DATA_FACTS],
        tables=summary.tables,
        pictures=list(_pictures(model, data, y)),
        shows_rows=data is not None,
        notes=summary.notes,
        command=command,
        code=model_code(model),
        unrecorded="weights and groups",
    )


def write_comparison_page(
    result: Comparison, path: str | os.PathLike[str], *, command: str | None = None
) -> None:
    """Write the report of a comparison, with the recommended model as fitted to all rows."""
    summary, best = summarize_comparison(result), summarize(result.model)
    caption = (
        f"Each method's {result.error_name} on held-out rows. It is lowest for "
        f"{result.lowest_method}; the recommended method is {result.best_method}."
    )
    ranking = Picture.of(plot_comparison(result, ax=detached_axes(INCHES)), caption)
    _write(
        path,
        title=f"Methods compared for {listing(result.model.encoding.response_names)}",
        finding=result.verdict,
        headline=[fact for fact in summary.facts if fact[0] == "Error"],
        standings=summary.tables,
        ranking=ranking,
        data=_data_facts(result.model, best.facts),
        model_heading=f"Recommended model: {result.best_method}, fitted to all rows",
        model=[fact for fact in best.facts if fact[0] not in _DATA_FACTS],
        tables=best.tables,
        pictures=list(_pictures(result.model, None, None)),
        notes=list(dict.fromkeys([*summary.notes, *best.notes])),
        command=command,
        code=comparison_code(result),
        unrecorded="methods, folds, test rows, weights and groups",
    )


def _finding(model: Model) -> Iterator[str]:
    names, held = model.encoding.layout.names, model.columns
    if not len(held):
        yield f"The model uses none of the {counted(len(names), 'column')}."
        return
    share = f"{len(held):,} of " if len(held) < len(names) else "all " * (len(names) > 1)
    components = model.tuning.get("n_components")
    through = f", through {counted(components, 'component')}" if components else ""
    yield f"The model uses {share}{counted(len(names), 'column')}{through}."
    if model.path.responses == 1:
        effects = model.standardized_coef[0, held]
        leading = [
            f"{names[held[j]]} ({'positive' if effects[j] > 0 else 'negative'})"
            for j in largest(effects, 3)
        ]
        yield f"Largest per standard deviation: {listing(leading)}."


def _data_facts(model: Model, facts: Sequence[Fact]) -> list[Fact]:
    encoding = model.encoding
    terms = encoding.layout.terms
    return [
        ("Formula", encoding.formula) if encoding.formula else ("Input", "X and y"),
        ("Family", model.family.name),
        *(("Size" if label == "Data" else label, t) for label, t in facts if label in _DATA_FACTS),
        ("Terms", listing(terms, MOST_INPUTS) or "none"),
    ]


def _pictures(model: Model, data: Any, y: Any) -> Iterator[Picture]:
    kinds = kinds_for(model, data is not None)
    # These repeat another plot, or play no part in a choice made by cross-validation.
    spare = {"norm", *["criteria"] * ("cv" in kinds), *["path"] * ("subsets" in kinds)}
    for kind in (kind for kind in kinds if kind == kinds[0] or kind not in spare):
        ax = styled(detached_axes(INCHES))
        yield Picture.of(ax, KINDS[kind].draw(ax, model, data, y))


def _write(path: str | os.PathLike[str], **parts: Any) -> None:
    source = resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_visible
    )
    page = environment.from_string(source).render(version=metadata.version("parsimon"), **parts)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _visible(value: Any) -> Any:
    """Control characters in users' text are spelled out. What a macro wrote is left alone."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return "\n".join(map(printable, value.split("\n")))
    return value
