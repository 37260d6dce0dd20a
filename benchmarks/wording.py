"""Results as text, for the terminal and the page alike."""

from benchmarks import results
from benchmarks.case import Case, Suite
from benchmarks.exchange import Values
from benchmarks.results import FIGURES, Ratio

SINGLE = "†"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(entry: Values, column: str = "every_core") -> str:
    if column not in entry:
        return "absent" if "absent" in entry else "failed" if "error" in entry else ""
    timing = entry[column]
    seconds = timing["seconds"]
    text = f"{number(1000 * seconds)} ms" if seconds < 1 else f"{number(seconds)} s"
    return f"over {text}" if timing["stopped"] else text + SINGLE * timing["single"]


def setting(entry: Values) -> str:
    timing = entry.get("every_core", {"setting": "default", "jobs": 1})
    parts = [timing["setting"]] * (timing["setting"] != "default")
    return ", ".join(parts + ["parallel folds"] * (timing["jobs"] > 1))


def ratio(value: Ratio | None) -> str:
    return f"{'over ' * value.at_least}{number(value.value)}x" if value else ""


def figure(name: str, value: float) -> str:
    formats = {"share no worse": f"{value:.0%}", "gap": f"{value:.0e}"}
    return FIGURES[name].wording.format(formats.get(name, number(value)))


def accuracy(entries: Values, name: str) -> str:
    parts = []
    for label, value in entries[name].get("accuracy", {}).items():
        if label == "rss":
            if (share := results.share_no_worse(entries, name)) is not None:
                parts.append(figure("share no worse", share))
        elif label in FIGURES:
            parts.append(figure(label, value))
        else:
            parts.append(f"{label} {value:{'.0e' if label.endswith('off by') else '.7g'}}")
    return ", ".join(parts)


def targets(case: Case) -> str:
    return ", ".join(figure(name, bound) for name, bound in case.targets.items())


def outcome(case: Case, entries: Values) -> str:
    """The verdict, after any figure with a target that no other column shows."""
    found = results.figures(entries)
    names = [name for name in ("cost", "copies", "gigabytes") if name in case.targets]
    shown = [figure(name, found[name]) for name in names if name in found]
    return ": ".join([*shown, results.verdict(case, entries)])


def means(suite: Suite, cases: Values) -> str:
    sentences, alone = [], results.ratios_by_peer(suite, cases, "one_thread")
    for peer, ratios in results.ratios_by_peer(suite, cases).items():
        if len(ratios) > 1 and (mean := results.mean_ratio(ratios)):
            sentences.append(
                f"Geometric mean against {peer}: {ratio(mean)}, "
                f"and {ratio(results.mean_ratio(alone[peer]))} at one thread."
            )
    if suite.mean_target:
        sentences.append(f"Target {suite.mean_target:g}x: {results.mean_verdict(suite, cases)}.")
    return " ".join(sentences)
