"""docs/performance.md and its chart, from the stored results."""

from pathlib import Path

from benchmarks import chart, results, wording
from benchmarks.case import Case, Suite
from benchmarks.exchange import Values
from benchmarks.grid import report
from benchmarks.grid.tables import MATRICES
from benchmarks.peers import OURS
from benchmarks.suites import SUITES
from benchmarks.workers import ROOT

APART = "‡"
METHOD = Path(__file__).with_name("method.md")
GRID_METHOD = METHOD.parent / "grid" / "method.md"


def _table(header: list[str], rows: list[list[str]]) -> str:
    """In Markdown, without the columns that are empty."""
    kept = [j for j in range(len(header)) if any(row[j] for row in rows)]
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line[j] for j in kept) + " |" for line in lines)


def _measured(suite: Suite, cases: Values) -> list[tuple[Case, Values]]:
    return [(case, cases[case.name]) for case in suite.cases if cases.get(case.name)]


def _cell(entries: Values, name: str) -> str:
    """Time, with accuracy and the winning setting below it."""
    if name not in entries:
        return ""
    entry = entries[name]
    lines = wording.duration(entry), wording.accuracy(entries, name), wording.setting(entry)
    return "<br>".join(filter(None, [f"**{lines[0]}**", *lines[1:]]))


def _row(case: Case, entries: Values, names: list[str]) -> list[str]:
    apart = len({entry["run"] for entry in entries.values()}) > 1
    outcome = wording.outcome(case, entries)
    return [
        case.name + APART * apart,
        *(_cell(entries, name) for name in names),
        wording.ratio(results.ratio(entries)),
        wording.ratio(results.ratio(entries, "one_thread")),
        wording.targets(case),
        outcome if outcome.endswith("met") or not outcome else f"**{outcome}**",
    ]


def _section(name: str, suite: Suite, cases: Values) -> list[str]:
    measured = _measured(suite, cases)
    names = list(dict.fromkeys([OURS, *(peer for case, _ in measured for peer in case.peers)]))
    header = ["Case", *names, "Ratio", "At one thread", "Target", "Result"]
    return [
        f"## {suite.title}",
        f"`python -m benchmarks {name}`. {suite.description}",
        _table(header, [_row(case, entries, names) for case, entries in measured]),
        wording.means(suite, cases),
    ]


def _summary_row(suite: Suite, cases: Values) -> list[str]:
    verdicts = {
        case.name: results.verdict(case, cases.get(case.name, {}))
        for case in suite.cases
        if case.targets
    }
    if suite.mean_target:
        verdicts["geometric mean"] = results.mean_verdict(suite, cases)
    unmet = [f"{name}: {verdict}" for name, verdict in verdicts.items() if verdict != "met"]
    met = f"{len(verdicts) - len(unmet)} of {len(verdicts)}" if verdicts else ""
    return [suite.title, met, "<br>".join(unmet)]


def _setting(stored: Values) -> list[str]:
    entries = [
        (name, entry)
        for suite in stored.values()
        for case in suite["cases"].values()
        for name, entry in case.items()
    ]
    versions = sorted({f"{name} {e['version']}" for name, e in entries if "version" in e})
    dates = sorted({entry["run"][:10] for _, entry in entries})
    return [
        "## Hardware and versions",
        "; ".join(sorted({suite["hardware"] for suite in stored.values()})) + ".",
        f"Measured on {', '.join(dates)}, with {', '.join(versions)}.",
    ]


def write(stored: Values, docs: Path = ROOT / "docs") -> None:
    cases = {name: stored.get(name, {}).get("cases", {}) for name in (*SUITES, *MATRICES)}
    matrices = [(name, m) for name, group in MATRICES.items() if cases[name] for m in group]
    summary = [_summary_row(suite, cases[name]) for name, suite in SUITES.items()]
    summary += [report.summary_row(matrix, cases[name]) for name, matrix in matrices]
    parts = [
        "# Performance",
        "`python -m benchmarks --write` measures everything here and writes this page. A ratio is "
        "the fastest peer's time over parsimon's: below 1x, parsimon is slower.",
        "![Ratios to the fastest peer, by kind of work](images/speed.svg)",
        _table(["Suite", "Targets met", "Not met"], [row for row in summary if row[1]]),
        *_setting(stored),
        METHOD.read_text(encoding="utf-8").strip(),
    ]
    for name, suite in SUITES.items():
        if _measured(suite, cases[name]):
            parts += _section(name, suite, cases[name])
    if matrices:
        parts.append(GRID_METHOD.read_text(encoding="utf-8").strip())
    for name, matrix in matrices:
        parts += [
            f"### {matrix.title}",
            f"`python -m benchmarks {name}`. {matrix.description}",
            _table(*report.layout(matrix, cases[name])),
        ]
    (docs / "images").mkdir(parents=True, exist_ok=True)
    (docs / "performance.md").write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    chart.draw(cases, docs / "images" / "speed.svg")
