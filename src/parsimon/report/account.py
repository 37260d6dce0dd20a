"""The one shape of every printed result, as text and as HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any

from parsimon.report.text import Table, paragraph


class Summary(str):
    """A heading, labelled facts, tables and notes. It is its own text, and notebooks show HTML."""

    heading: str
    facts: Sequence[tuple[str, str]]
    tables: Sequence[Table]
    notes: Sequence[str]

    def __new__(
        cls,
        heading: str,
        facts: Sequence[tuple[str, str]],
        tables: Sequence[Table],
        notes: Sequence[str],
    ) -> "Summary":
        width = max((len(label) for label, _ in facts), default=0) + 2
        parts = [
            paragraph(heading),
            "\n".join(paragraph(fact, f"{label:<{width}}", " " * width) for label, fact in facts),
            *map(str, tables),
            "\n".join(["Notes", *(paragraph(note, "- ", "  ") for note in notes)]) if notes else "",
        ]
        summary = super().__new__(cls, "\n\n".join(part for part in parts if part))
        summary.heading, summary.facts, summary.tables, summary.notes = (
            heading,
            facts,
            tables,
            notes,
        )
        return summary

    def __getnewargs__(self) -> Any:
        return self.heading, self.facts, self.tables, self.notes

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        facts = "".join(
            f"<tr><th {_LEFT}>{escape(label)}</th><td {_LEFT}>{escape(fact)}</td></tr>"
            for label, fact in self.facts
        )
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        tables = "".join(map(table_html, self.tables))
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(self.heading)}</strong>'
            f"</p><table>{facts}</table>{tables}<ul>{notes}</ul></div>"
        )


_LEFT = 'style="text-align:left"'


def table_html(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        rest = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells[1:])
        return f"<tr><{tag} {_LEFT}>{escape(cells[0])}</{tag}>{rest}</tr>"

    caption = f"<p>{escape(table.caption)}</p>" if table.caption else ""
    body = "".join(row(cells, "td") for cells in table.rows)
    return f"{caption}<table><thead>{row(table.header, 'th')}</thead><tbody>{body}</tbody></table>"
