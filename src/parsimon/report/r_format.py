"""Numbers, tables and formulas laid out as R prints them."""

import math
import re
from collections.abc import Sequence

DIGITS = 5
LINE = 60


def number(value: float, digits: int = 7) -> str:
    """One number, as R's `format` gives it."""
    return column([value], digits)[0]


def column(values: Sequence[float], digits: int = DIGITS) -> list[str]:
    """With the fewest decimals that show every value to `digits`; scientific if that is shorter."""
    parts = [_scientific(value, digits) for value in values if math.isfinite(value)]
    significant = max((count for count, _ in parts), default=1)
    decimals = max([0, *(count - exponent - 1 for count, exponent in parts)])
    fixed, scientific = (
        [format(value + 0.0, style).replace("inf", "Inf") for value in values]
        for style in (f".{decimals}f", f".{significant - 1}e")
    )
    return min(fixed, scientific, key=lambda texts: max(map(len, texts), default=0))


def _scientific(value: float, digits: int) -> tuple[int, int]:
    """The significant digits that a value needs, at most `digits`, and its exponent."""
    mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
    return max(len(mantissa.replace(".", "").rstrip("0")), 1), int(exponent)


def zapped(values: Sequence[float], digits: int = DIGITS) -> list[float]:
    """Rounded to about `digits` of the largest, so that what is tiny beside it becomes zero."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    places = max(0, math.floor(digits - math.log10(largest) + 0.5)) if largest else digits
    return [round(value, places) for value in values]


def table(labels: Sequence[str], columns: dict[str, list[str]]) -> list[str]:
    """The lines of a table with labels on the left and cells set to the right."""
    label_width = max(map(len, labels))
    lines = [label.ljust(label_width) for label in ["", *labels]]
    for heading, cells in columns.items():
        width = max(map(len, [heading, *cells]))
        cells = [heading, *cells]
        lines = [f"{line} {cell:>{width}}" for line, cell in zip(lines, cells, strict=True)]
    return lines


def formula(text: str) -> list[str]:
    """The lines of a formula, broken after a plus or a star once a line is long."""
    lines = [""]
    for piece in re.split(r"(?<= [+*] )", text):
        if len(lines[-1].encode()) > LINE:
            lines.append("    ")
        lines[-1] += piece
    return lines
