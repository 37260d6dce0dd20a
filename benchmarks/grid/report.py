"""Cells as text, for the terminal and the page alike."""

import math

from benchmarks import wording
from benchmarks.exchange import Values
from benchmarks.grid.cell import Cell, Matrix

WORST = 10


def _figure(entry: Values) -> float:
    return entry["bytes"] if "bytes" in entry else entry["every_core"]["seconds"]


def _stopped(entry: Values) -> bool:
    return entry.get("every_core", {}).get("stopped", False)


def _amount(entry: Values) -> str:
    if "bytes" in entry:
        return f"{wording.number(entry['bytes'] / 1e6)} MB"
    return wording.duration(entry)


def excess(cell: Cell, entries: Values) -> float:
    """The cell's figure over the most that its rule allows; infinite if a call failed."""
    if any("error" in entry for entry in entries.values()):
        return math.inf
    if not (cell.rule and entries):
        return 0.0
    found = _figure(entries["call"]) / cell.rule.allowed(_figure(entries["beside"]))
    # A stopped call has not been shown to keep any rule.
    return max(found, math.nextafter(1, 2)) if _stopped(entries["call"]) else found


def _comparison(cell: Cell, entries: Values) -> str:
    if cell.beside in (None, cell.call) or "error" in entries["call"]:
        return ""
    if "error" in entries["beside"]:
        return f"{cell.beside.operation} failed"
    top, bottom = entries["call"], entries["beside"]
    if cell.rule.inverted:
        top, bottom = bottom, top
    if _stopped(top) and _stopped(bottom):
        return ""
    bound = "over " * _stopped(top) + "under " * _stopped(bottom)
    return bound + cell.rule.wording.format(wording.number(_figure(top) / _figure(bottom)))


def _parts(cell: Cell, entries: Values) -> list[str]:
    if not cell.call:
        return ["n/a", ""]
    return [_amount(entries["call"]), _comparison(cell, entries)] if entries else ["not run", ""]


def line(cell: Cell, entries: Values) -> str:
    amount, comparison = _parts(cell, entries)
    beside = ""
    if comparison:
        other = cell.beside.operation
        beside = (
            f"{'beside' if other == cell.call.operation else other} {_amount(entries['beside'])}"
        )
    over = excess(cell, entries)
    verdict = f"{wording.number(over)} times its allowance" * (1 < over < math.inf)
    return f"  {cell.name:<52}{amount:>11}  {comparison:<27}{beside:<30} {verdict}".rstrip()


def _ranked(results: dict[Cell, Values]) -> list[Cell]:
    """The measured cells that have a rule or failed, the worst first."""
    scores = {cell: excess(cell, entries) for cell, entries in results.items()}
    return sorted(filter(scores.get, scores), key=scores.get, reverse=True)


def worst(results: dict[Cell, Values]) -> str:
    lines = [line(cell, results[cell]) for cell in _ranked(results)[:WORST]]
    return "\n".join(["\n== The worst cells, by their figure over what is allowed", *lines])


def _marked(cell: Cell, entries: Values) -> str:
    text = "<br>".join(filter(None, _parts(cell, entries)))
    return f"**{text}**" if excess(cell, entries) > 1 else text


def layout(matrix: Matrix, cases: Values) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of the page's table."""
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for cell in matrix.cells:
        rows.setdefault(cell.row, {})[cell.column] = _marked(cell, cases.get(cell.name, {}))
    columns = list(dict.fromkeys(cell.column for cell in matrix.cells))
    lines = [[*labels, *(texts[column] for column in columns)] for labels, texts in rows.items()]
    return [*matrix.headings, *columns], lines


def summary_row(matrix: Matrix, cases: Values) -> list[str]:
    """For the table at the top of the page. A cell that was not run does not count as met."""
    judged = {c: cases.get(c.name, {}) for c in matrix.cells if c.call and c.rule}
    ranked = _ranked(judged)
    over = [cell.name for cell in ranked if excess(cell, judged[cell]) > 1]
    notes = over[:3] + [f"and {len(over) - 3} more"] * (len(over) > 3)
    notes += [f"{len(judged) - len(ranked)} not run"] * (len(judged) > len(ranked))
    return [matrix.title, f"{len(ranked) - len(over)} of {len(judged)}", "<br>".join(notes)]
