"""The accounts of a comparison, a stability analysis and inference after selection."""

from collections.abc import Iterator, Sequence

from parsimon.assess.results import Comparison, Inference, Stability, Standing
from parsimon.errors import counted, listing
from parsimon.report.account import Summary
from parsimon.report.headings import heading
from parsimon.report.summary import Fact, coefficient_table
from parsimon.report.text import Table, number

MOST_TERMS = 20


def summarize_comparison(result: Comparison) -> Summary:
    facts = [
        ("Data", f"{counted(result.rows, 'row')}, {counted(result.columns, 'column')}"),
        ("Error", f"{result.error_name}, by {result.design}"),
        ("Verdict", result.verdict),
    ]
    ran = sorted((s for s in result.standings if not s.reason), key=lambda s: s.difference)
    header = ["", "Error", "SE", "R2", "Size", "Behind", "SE", "Seconds", ""]
    table = Table(header, [_standing_row(standing, result) for standing in ran])
    by_reason: dict[str, list[str]] = {}
    for standing in result.standings:
        if standing.reason:
            by_reason.setdefault(standing.reason, []).append(standing.method)
    notes = [
        "All are measured on rows that played no part in tuning or selection. Size counts "
        "columns. Behind is the error less the lowest; 'worse' marks a method that another beats "
        "by more than chance.",
        *(f"Not run: {listing(labels)}. {reason}" for reason, labels in by_reason.items()),
        *result.notes,
    ]
    return Summary(heading("Comparison", result.family, result.formula), facts, [table], notes)


def _standing_row(standing: Standing, result: Comparison) -> list[str]:
    lowest = standing.method == result.lowest_method
    mark = "best" if standing.method == result.best_method else "worse" * standing.clearly_worse
    return [
        standing.method,
        number(standing.error),
        number(standing.error_se, 2),
        f"{standing.r2:z.3f}" if standing.r2 > -10 else "<-10",
        f"{standing.size:,.1f}",
        "" if lowest else number(standing.difference, 2),
        "" if lowest else number(standing.difference_se, 2),
        f"{standing.seconds:.2f}",
        "<- use" if mark == "best" else mark,
    ]


def summarize_stability(result: Stability) -> Summary:
    stable, seen = result.stable, int((result.frequencies > 0).sum())
    shown = min(seen, max(MOST_TERMS, min(len(stable), 2 * MOST_TERMS)))
    rows = [
        [term, f"{frequency:.0%}", "stable" * (rank < len(stable))]
        for rank, (term, frequency) in enumerate(
            zip(result.terms[:shown], result.frequencies, strict=False)
        )
    ]
    caption = f"The {shown} most often selected of {len(result.terms):,} terms:"
    tables = [Table(["", "Selected", ""], rows, caption * (shown < len(result.terms)))] * bool(rows)
    if result.stand_ins:
        rows = [
            [" / ".join(p.terms), f"{p.correlation:.2f}", f"{p.either:.0%}", f"{p.both:.0%}"]
            for p in result.stand_ins
        ]
        caption = "Correlated terms that stand in for one another:"
        tables.append(Table(["", "Correlation", "Either", "Both"], rows, caption))
    notes = list(result.notes)
    if models := [model for model in result.models if model.frequency * result.halves > 1.5]:
        rows = [[_model_label(m.terms, stable), f"{m.frequency:.0%}"] for m in models]
        tables.append(Table(["", "Selected"], rows, "The most frequent models:"))
    else:
        notes.append("No two half-samples selected the same model.")
    title = heading(f"Stability of {_in_sentence(result.title)}", result.family, result.formula)
    return Summary(title, list(_stability_facts(result)), tables, notes)


def _model_label(terms: Sequence[str], stable: Sequence[str]) -> str:
    """By how it differs from the stable terms: long lists, cut short, would all look alike."""
    added = listing([term for term in terms if term not in stable], 6)
    lacking = listing([term for term in stable if term not in terms], 6)
    if not set(terms) & set(stable):
        return added or "(no terms)"
    changes = [
        f"{word} {names}" for word, names in (("with", added), ("without", lacking)) if names
    ]
    return f"The stable terms {'; '.join(changes) or 'alone'}"


def _in_sentence(title: str) -> str:
    return title[0].lower() + title[1:]


def _stability_facts(result: Stability) -> Iterator[Fact]:
    yield "Data", f"{counted(result.rows, 'row')}, {counted(len(result.terms), 'term')}"
    limit = "" if result.cap is None else f", with a cap of {result.cap:,}"
    halves = counted(result.halves, "half-sample")
    yield "Selected", f"{result.mean_size:,.1f} terms on average in {halves}{limit}"
    stable = listing(result.stable, MOST_TERMS) or "none"
    yield "Stable", f"{stable} (selected at least {result.threshold:.0%} of the time)"
    if result.bound is None:
        yield "Bound", "none on false selections; a lasso with false_selections=1 has one"
    else:
        yield (
            "Bound",
            (
                f"on average at most {number(result.bound, 2)} noise terms come out stable, if all "
                "are equally likely to be picked"
            ),
        )


def summarize_inference(result: Inference) -> Summary:
    rows = f"{result.selection_rows:,} select, and the other {result.inference_rows:,} test"
    if result.method == "conditional":
        rows = f"all {result.inference_rows:,} select and test, conditional on the selection"
    terms = counted(len(result.model.encoding.layout.terms), "term")
    facts = [
        ("Rows", rows),
        ("Selected", f"{len(result.selected):,} of {terms}"),
        ("Intervals", f"{100 * result.level:g}% for {result.covers}"),
    ]
    if (classes := result.model.encoding.classes) is not None:
        name = result.model.encoding.response_names[0]
        facts.insert(1, ("Event", f"{name} = {classes[1]} (against {classes[0]})"))
    tail = 50 * (1 - result.level)
    limits = {"conf_low": f"{tail:.3g}%", "conf_high": f"{100 - tail:.6g}%"}
    frame = result.table[int(not result.model.encoding.intercept) :].rename(columns=limits)
    notes = list(result.notes)
    if len(result.selected) > 1:
        notes.append("Each p-value holds for its own term; none is adjusted for testing several.")
    title = heading(
        f"Inference after {_in_sentence(result.model.title)}", result.family, result.formula
    )
    return Summary(title, facts, [coefficient_table(frame)], notes)
