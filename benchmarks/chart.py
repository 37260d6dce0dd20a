"""One chart of every case that has a target ratio."""

from pathlib import Path

from benchmarks import results, wording
from benchmarks.exchange import Values
from benchmarks.results import Ratio
from benchmarks.suites import SUITES

FASTER, SLOWER = "#1f5fa8", "#c2410c"


def _rows(cases: Values) -> dict[str, list[Ratio | None]]:
    """The ratios by label: a row for each suite and its choice of peers."""
    return {
        f"{suite.title} ({peer})": ratios
        for name, suite in SUITES.items()
        for peer, ratios in results.ratios_by_peer(suite, cases[name]).items()
        if any(ratios)
    }


def draw(cases: Values, file: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = _rows(cases)
    figure = Figure(figsize=(9, 1.3 + 0.33 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for height, ratios in enumerate(rows.values()):
        for ratio in filter(None, ratios):
            colour = FASTER if ratio.value >= 1 else SLOWER
            axes.plot(ratio.value, height, ">" if ratio.at_least else "o", color=colour, alpha=0.75)
        mean = results.mean_ratio(ratios)
        place = axes.get_yaxis_transform()
        axes.text(1.01, height, wording.ratio(mean), transform=place, va="center", weight="bold")
    axes.axvline(1, color="0.3", linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(lambda value, _: f"{wording.number(value)}x")
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.invert_yaxis()
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("The peer's time over parsimon's, on every core", loc="left")
    axes.set_xlabel("A mark for each case; a triangle is a lower bound. Right: geometric means.")
    with rc_context({"svg.hashsalt": "speed"}):  # The same results give the same file.
        figure.savefig(file, metadata={"Date": None})
