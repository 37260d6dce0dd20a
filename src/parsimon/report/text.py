"""Numbers and tables as plain text that fits a terminal."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

WIDTH = 80


def number(value: float, digits: int = 4) -> str:
    """About `digits` significant figures, without an exponent for numbers of everyday size."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits - 1}g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])  # Once rounded: 0.99996 is 1.000.
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def p_value(value: float) -> str:
    if math.isnan(value):
        return ""
    return "<1e-16" if value < 1e-16 else f"{value:.0e}" if value < 1e-4 else f"{value:.4f}"


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def paragraph(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


@dataclass(frozen=True)
class Table:
    """Cells that are already text. The first column is labels, and the others are numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""

    def __str__(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        widths[0] = min(widths[0], max(16, WIDTH - sum(widths[1:]) - 2 * len(widths[1:])))
        text = [paragraph(self.caption)] if self.caption else []
        for label, *cells in lines:
            if cell_len(label) > widths[0]:  # A name is never cut: it takes a line of its own.
                text.append(label)
                label = ""
            padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
            text.append("  ".join([set_cell_size(label, widths[0]), *padded]).rstrip())
        return "\n".join(text)
