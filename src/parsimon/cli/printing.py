"""Results on standard output: for people, and as strict JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from parsimon.cli.messages import explained
from parsimon.report.account import Summary
from parsimon.report.text import Table


def reworded(summary: Summary, facts: Sequence[tuple[str, str]] = ()) -> Summary:
    """The summary with more facts, and with flags in place of Python's options."""
    return Summary(
        summary.heading,
        [(label, explained(fact)) for label, fact in (*summary.facts, *facts)],
        [Table(table.header, table.rows, explained(table.caption)) for table in summary.tables],
        [explained(note) for note in summary.notes],
    )


def print_json(result: Mapping[str, Any]) -> None:
    result = {**result, "notes": [explained(note) for note in result["notes"]]}
    print(json.dumps(_strict(result), indent=2, allow_nan=False))


def _strict(value: Any) -> Any:
    """Plain values, with null for a number that JSON cannot hold."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
